"""How the hub's code says that it cannot go on."""


class HubError(Exception):
    """Something about the hub is missing or damaged. The message says what, in one line."""
