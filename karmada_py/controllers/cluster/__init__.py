"""The member clusters: their status, and their life from joining to leaving."""
