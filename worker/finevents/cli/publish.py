"""finevents publish"""

import typer

from finevents.cli import options
from finevents.cli.output import progress, warn
from finevents.files.news import BadItem, read_news
from finevents.settings import load_settings
from finevents.stream.sending import NewsSender

app = typer.Typer(add_completion=False)


@app.command()
def publish(
    files: options.Files = None,
    kafka_bootstrap_servers: options.BootstrapServers = None,
    input_topic: options.InputTopic = None,
    input_fields: options.InputFields = None,
    timezone: options.Timezone = None,
) -> None:
    """Send news files to the input topic. Sending an item twice is harmless."""
    settings = load_settings(
        kafka_bootstrap_servers=kafka_bootstrap_servers,
        input_topic=input_topic,
        input_fields=input_fields,
        timezone=timezone,
    )
    left_out = 0

    def leave_out(cause: object) -> None:
        nonlocal left_out
        left_out += 1
        warn(str(cause))

    sender = NewsSender(settings, leave_out)
    try:
        with progress("Sending") as advance:
            for item in read_news(files or [], settings):
                if isinstance(item, BadItem):
                    leave_out(item)
                else:
                    sender.send(item)
                    advance(1)
    finally:
        sender.flush()
    summary = f"sent {sender.delivered:,} to the topic {settings.input_topic}"
    warn(f"{summary}; left out {left_out:,}" if left_out else summary)
    raise typer.Exit(1 if left_out else 0)
