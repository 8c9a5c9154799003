"""`finevents securities`."""

from pathlib import Path
from typing import Annotated

import typer

from finevents.cli import options
from finevents.cli.output import print_table
from finevents.settings import load_settings
from finevents.store import Store, schema
from finevents.values.securities import Securities

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    help="The list by which workers link names to stock symbols.",
)


@app.command()
def load(
    file: Annotated[Path, typer.Argument(help="A CSV with code,exchange,short_name,full_name.")],
    database_url: options.DatabaseUrl = None,
) -> None:
    """Replace the list. Running workers take it up by themselves."""
    url = load_settings(database_url=database_url).require_database_url()
    securities = Securities.load(file)
    with Store(url) as store:
        schema.check(store.database)
        store.securities.replace(securities)
    print(f"loaded {len(securities):,} securities")


@app.command()
def show(
    search: Annotated[str, typer.Argument(help="Part of a symbol or a name.")] = "",
    database_url: options.DatabaseUrl = None,
) -> None:
    """Print the list, or the part of it that matches."""
    with Store(load_settings(database_url=database_url).require_database_url()) as store:
        schema.check(store.database)
        listings = store.securities.load().listings
    rows = [(each.symbol, each.short_name, each.full_name) for each in listings]
    print_table(
        ("symbol", "short name", "full name"),
        [row for row in rows if any(search.upper() in cell.upper() for cell in row)],
    )
