"""The caches that controllers read, each kept in step with the host or with a member by a watch."""
