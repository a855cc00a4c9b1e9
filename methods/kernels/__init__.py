"""The compiled loops behind the equations."""
