"""What the `hub` commands do."""
