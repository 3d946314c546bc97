"""The operator as a whole: what is wired to what, its kopf handlers, and the permissions that it needs."""
