"""Selects clusters from those that passed the filters, and divides the replicas among them."""
