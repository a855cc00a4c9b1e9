"""Alembic migrations. `storage.database` runs them when it opens an older file."""
