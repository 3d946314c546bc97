"""What each kind means: its replicas, health, dependencies and status, and what a member keeps of it."""
