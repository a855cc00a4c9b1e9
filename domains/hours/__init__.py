"""Opening hours: reading them as people write them, and telling when a place is open."""
