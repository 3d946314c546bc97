"""Runs controllers: the connection to the host, leader election, probes and the life of the process."""
