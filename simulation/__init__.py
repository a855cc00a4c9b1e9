"""`Simulation`, the one door to a world, with its recording, replay and importing."""
