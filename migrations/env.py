"""Alembic's entry point. `finevents migrate` supplies the connection and its transaction."""

from alembic import context

context.configure(
    connection=context.config.attributes["connection"], version_table_schema="finevents"
)
context.run_migrations()
