"""The rules of the scheduling queue, which the operator and `plan` share: who goes first, and who is held."""
