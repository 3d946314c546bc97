"""Embeds kopf in the operator, on a thread of its own."""
