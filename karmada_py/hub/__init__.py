"""The hub controller, which keeps the API server that the chart installs with `hub.enabled` certified and set up."""
