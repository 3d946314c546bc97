"""The scheduling cycle: from one binding and a snapshot of the fleet to a decision."""
