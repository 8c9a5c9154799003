"""finevents demo"""

import time
from collections import defaultdict
from collections.abc import Sequence
from typing import Annotated, NoReturn

import typer

from finevents.cli import options
from finevents.cli.event_output import EventPrinter, FormatOption
from finevents.cli.output import Skipped, console, print_table, progress
from finevents.demo import service as embedded
from finevents.files.news import read_news_batches
from finevents.messages import Event, News
from finevents.resources import SAMPLE_NEWS
from finevents.settings import load_settings
from finevents.stream import logs

_SAMPLE_QUESTION = """\
SELECT symbols[1] AS symbol, pledgor, shares, pledgee
FROM finevents.share_pledge_events
WHERE status = 'occurred' AND novel ORDER BY shares DESC"""
_ANY_QUESTION = """\
SELECT type, count(*) AS events, count(*) FILTER (WHERE novel) AS novel
FROM finevents.events GROUP BY type ORDER BY events DESC, type"""

app = typer.Typer(add_completion=False)


@app.command()
def demo(
    files: options.Files = None,
    serve: Annotated[
        bool, typer.Option("--serve", help="Stay up, with the monitor, and say how to connect.")
    ] = False,
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="The monitor's port; 0 takes a free one.")
    ] = 0,
    format: FormatOption = None,
    models: options.Models = None,
    securities: options.Securities = None,
    min_confidence: options.MinConfidence = None,
    timezone: options.Timezone = None,
    input_fields: options.InputFields = None,
    triton_url: options.TritonUrl = None,
) -> None:
    """Run the real worker between an embedded broker and an embedded PostgreSQL.

    Sends the files, or fictional sample news, and shows the events that come out of the output
    topic and one SQL answer. Leaves no process or file behind.
    """
    settings = load_settings(
        models=models,
        securities=securities,
        min_confidence=min_confidence,
        timezone=timezone,
        input_fields=input_fields if files else {},
        triton_url=triton_url,
    )
    logs.configure("ERROR")
    skipped, printer, count = Skipped(), EventPrinter(format), 0
    _say("Starting a Kafka-protocol broker, PostgreSQL and a worker, all temporary.\n")
    with embedded.start(settings) as service:
        with progress("Items") as advance:
            for batch in read_news_batches(files or [SAMPLE_NEWS], settings):
                items = list(skipped.sift(batch))
                _show(printer, items, service.process(items), quiet_too=not files)
                for fault in service.take_faults():
                    skipped.report(fault)
                count += len(items)
                advance(len(batch))
        _say(f"News items in: {count:,}. Events out: {printer.count:,}. They are in SQL too:\n")
        _ask(service, _ANY_QUESTION if files or settings.models else _SAMPLE_QUESTION)
        if serve:
            _serve(service, printer, skipped, port)
    if not files:
        _say("The samples are fictional. Next: finevents demo --serve, or finevents extract FILE")
    raise typer.Exit(skipped.status)


def _say(text: str, style: str = "") -> None:
    console(stderr=True).print(text, style=style, soft_wrap=True)


def _show(
    printer: EventPrinter, items: Sequence[News], events: Sequence[Event], *, quiet_too: bool
) -> None:
    """In the order of the items, although the worker lets short ones overtake long ones."""
    by_item = defaultdict(list)
    for event in events:
        by_item[event.source, event.news_id].append(event)
    for news in items:
        if (own := by_item.pop((news.source, news.id), [])) or quiet_too:
            printer.write(own, news)
    for late in by_item.values():
        printer.write(late)


def _ask(service: embedded.Service, question: str) -> None:
    _say(question, "cyan")
    if rows := service.store.database.run(question):
        print_table(rows[0]._fields, rows, stderr=True)
    else:
        _say("(no rows)")


def _serve(
    service: embedded.Service, printer: EventPrinter, skipped: Skipped, port: int
) -> NoReturn:
    from finevents.monitor.server import serve  # only --serve pays for the web server

    settings = service.settings
    with serve(settings, port=port) as address:
        _say(f"Monitor: {address}", "bold")
        _say(
            f"Topics: {settings.input_topic} (in), {settings.output_topic} (out). In another"
            " terminal:\n\n"
            f"  export FINEVENTS_KAFKA_BOOTSTRAP_SERVERS={settings.kafka_bootstrap_servers}\n"
            f"  export FINEVENTS_DATABASE_URL={settings.require_database_url()}\n"
            "  echo '汀兰食品(609924)公告，股东白榆实业已增持80万股。' | finevents publish\n"
            "  finevents events --symbol 609924.SH\n\n"
            "The broker keeps only the last 5 MB of news, so publish less than that at a time.\n"
            "Ctrl-C stops it all."
        )
        while True:
            printer.write(service.read_events())
            for fault in service.take_faults():
                skipped.report(fault)
            time.sleep(0.2)
