"""`finevents reprocess`."""

import hashlib
from functools import partial
from typing import Annotated

import typer

from finevents.cli import options, periods
from finevents.cli.output import Skipped, progress, warn
from finevents.extraction.isolation import extract_each
from finevents.extraction.pipeline import Extractor
from finevents.settings import Settings, load_settings
from finevents.store.reprocess import Reprocessing, Scope
from finevents.stream.standalone import extractor_and_store

app = typer.Typer(add_completion=False)


@app.command()
def reprocess(
    since: periods.Since = None,
    until: periods.Until = None,
    source: Annotated[str | None, typer.Option(help="Only this source's news.")] = None,
    restart: Annotated[
        bool, typer.Option("--restart", help="Do not resume an interrupted run.")
    ] = False,
    models: options.Models = None,
    securities: options.Securities = None,
    min_confidence: options.MinConfidence = None,
    timezone: options.Timezone = None,
    triton_url: options.TritonUrl = None,
    database_url: options.DatabaseUrl = None,
) -> None:
    """Extract stored news again, and store only what changed, with the cause `reprocess`.

    The workers publish the new revisions. Run it again to resume after an interruption.
    """
    settings = load_settings(
        models=models,
        securities=securities,
        min_confidence=min_confidence,
        timezone=timezone,
        triton_url=triton_url,
        database_url=database_url,
    )
    scope = Scope(*periods.period(since, until, settings.zone), source)
    skipped, items, revisions = Skipped(), 0, 0
    with extractor_and_store(settings) as (extractor, store):
        # The flags as they were typed: `--since 7d` is another moment at every start.
        name = _name(extractor, settings, since, until, source)
        job = Reprocessing(store, name, scope, restart=restart)
        if job.resumed:
            warn("resuming an interrupted run")
        with progress("Reprocessing", job.remaining()) as advance:
            for count, written in job.run(partial(extract_each, extractor)):
                for item, cause in written.rejected:
                    skipped.report(f"{item.news.source}/{item.news.id} is unchanged: {cause}")
                items += count
                revisions += len(written.types)
                advance(count)
    print(f"reprocessed {items:,} items: {revisions:,} new revisions for the workers to publish")
    raise typer.Exit(skipped.status)


def _name(extractor: Extractor, settings: Settings, *flags: str | None) -> str:
    """Equal for two runs only if they give the same events for the same news."""
    bundle, listings = extractor.bundle, extractor.securities.listings
    parts = bundle.manifest, bundle.catalogue, listings, extractor.min_confidence, settings.timezone
    return hashlib.sha256(repr((parts, flags)).encode()).hexdigest()
