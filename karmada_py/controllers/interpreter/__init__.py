"""Reports on the scripts of ResourceInterpreterCustomizations."""
