"""Step through a run, at a prompt or from Python."""
