"""Turns each binding into a Work for each of its clusters, and what the Works report into its status.

Works have no finalizer. A member's object is deleted only for a Work that the binding controller has retired, so a
Work that merely vanishes takes nothing with it, and nothing is stuck when the operator is gone.
"""
