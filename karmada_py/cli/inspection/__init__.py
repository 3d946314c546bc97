"""Looks at what runs on the members, for `get pods`, `logs`, `events` and `exec`. The operator takes no part."""
