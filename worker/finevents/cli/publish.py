"""finevents publish"""

import typer

from finevents.cli import options
from finevents.cli.output import Skipped, progress, warn
from finevents.files.news import read_news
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
    skipped = Skipped()
    sender = NewsSender(settings, skipped.report)
    try:
        with progress("Sending") as advance:
            for news in skipped.sift(read_news(files, settings)):
                sender.send(news)
                advance(1)
    finally:
        sender.flush()
    summary = f"sent {sender.delivered:,} to the topic {settings.input_topic}"
    warn(f"{summary}; left out {skipped.count:,}" if skipped.count else summary)
    raise typer.Exit(skipped.status)
