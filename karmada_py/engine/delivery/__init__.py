"""Decides what each cluster must hold of a template, and what the binding says about it."""
