"""finevents monitor"""

import threading
from typing import Annotated

import typer

from finevents.cli import options
from finevents.cli.output import warn
from finevents.monitor.server import serve
from finevents.settings import load_settings

app = typer.Typer(add_completion=False)


@app.command()
def monitor(
    host: Annotated[
        str, typer.Option(help="Any address but loopback needs FINEVENTS_MONITOR_TOKEN.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free one.")] = 8780,
    database_url: options.DatabaseUrl = None,
    models: options.Models = None,
    timezone: options.Timezone = None,
) -> None:
    """Serve a live, read-only page of the stored events."""
    settings = load_settings(database_url=database_url, models=models, timezone=timezone)
    with serve(settings, host, port) as address:
        warn(f"the monitor is at {address} until Ctrl-C")
        threading.Event().wait()
