"""What the scheduler knows of the fleet: clusters, their free capacity, placements and reservations."""
