"""Read the log: as text, in other tools' formats, and beside another run's."""
