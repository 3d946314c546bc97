"""Applies Works to their members, reports how they stand there, and deletes what is retired."""
