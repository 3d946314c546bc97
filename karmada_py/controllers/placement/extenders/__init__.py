"""Calls the HTTP services that the config names as extenders."""
