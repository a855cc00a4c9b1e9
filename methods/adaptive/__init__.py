"""`adaptive`: the same agents and conversation, with estimators that learn from the data."""
