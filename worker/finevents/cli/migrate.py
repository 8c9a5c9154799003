"""`finevents migrate`."""

import typer

from finevents.cli import options
from finevents.inference.bundle import Bundle
from finevents.settings import load_settings
from finevents.store import schema

app = typer.Typer(add_completion=False)


@app.command()
def migrate(database_url: options.DatabaseUrl = None, models: options.Models = None) -> None:
    """Create or upgrade the database, with a view for each of the models' event types.

    Safe to run again, or from two places at once.
    """
    settings = load_settings(database_url=database_url, models=models)
    changes = schema.migrate(
        settings.require_database_url(), Bundle.load(settings.models).catalogue
    )
    print("\n".join(f"migrated: {change}" for change in changes) or "the database is up to date")
