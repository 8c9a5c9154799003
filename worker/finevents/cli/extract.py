"""finevents extract"""

import sys

import typer

from finevents.cli import options
from finevents.cli.event_output import EventPrinter, Format, FormatOption
from finevents.cli.output import Skipped, progress, warn
from finevents.extraction.isolation import extract_each
from finevents.extraction.pipeline import Extractor
from finevents.files.news import read_news_batches
from finevents.settings import load_settings

app = typer.Typer(add_completion=False)


@app.command()
def extract(
    files: options.Files = None,
    format: FormatOption = None,
    models: options.Models = None,
    securities: options.Securities = None,
    min_confidence: options.MinConfidence = None,
    timezone: options.Timezone = None,
    input_fields: options.InputFields = None,
    triton_url: options.TritonUrl = None,
) -> None:
    """Print the events in news files, or in standard input. Needs no services.

    A bad item is named on standard error, the rest go on, and the exit status is 1.
    """
    settings = load_settings(
        models=models,
        securities=securities,
        min_confidence=min_confidence,
        timezone=timezone,
        input_fields=input_fields,
        triton_url=triton_url,
    )
    if not files and sys.stdin.isatty():
        warn("reading news from the keyboard; end it with Ctrl-D")
    skipped, count = Skipped(), 0
    with (
        Extractor.from_settings(settings) as extractor,
        progress("Items", shown=bool(files) or not sys.stdin.isatty()) as advance,
    ):
        printer = EventPrinter(format)
        for batch in read_news_batches(files, settings):
            items = list(skipped.sift(batch))
            for news, outcome in zip(items, extract_each(extractor, items), strict=True):
                if isinstance(outcome, str):
                    skipped.report(f"item {news.id!r}: {outcome}")
                elif outcome:
                    printer.write(outcome, news)
            count += len(items)
            advance(len(batch))
    if printer.format is Format.table:
        warn(f"items: {count:,}, events: {printer.count:,}")
    raise typer.Exit(skipped.status)
