"""Objects that stay on members although their templates are gone: `doctor` reports them, and `prune` removes them."""
