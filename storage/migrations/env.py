"""Alembic's entry point. It runs inside the caller's transaction, so it is all or nothing."""

from alembic import context

context.configure(connection=context.config.attributes["connection"], transactional_ddl=True)
context.run_migrations()
