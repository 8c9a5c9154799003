"""What the page asks for. Every answer is JSON, and no request writes."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, ValidationError
from pydantic_core import to_json
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from finevents.catalogue import Catalogue
from finevents.errors import BadInputError, FineventsError
from finevents.messages import Status, describe
from finevents.store.database import Database
from finevents.store.queries import Filter, Queries

ROWS = 300  # that the page shows
_LONGEST_CATCH_UP = 5000  # positions; a page that is further behind starts afresh

_STRIP = """
    SELECT count(*) AS events_per_minute,
           extract(epoch FROM percentile_cont(0.5) WITHIN GROUP (ORDER BY stored_at - received_at)
                   FILTER (WHERE cause <> 'reprocess'))::float AS delay_seconds,
           (SELECT count(*) FROM finevents.dead_letters) AS dead_letters
    FROM finevents.event_feed WHERE stored_at > now() - interval '1 minute'
"""
_WORKERS = """
    SELECT count(*) FILTER (WHERE state = 'running') AS workers, sum(lag)::bigint AS waiting
    FROM finevents.feed_status WHERE state <> 'stopped' AND silent_for < interval '30 seconds'
"""


class _Request(BaseModel):
    type: str | None = None
    symbol: str | None = None
    status: Status | None = None
    confidence: float | None = Field(default=None, ge=0, le=1)
    novel: bool = False
    after: int | None = Field(default=None, ge=0)

    def filter(self) -> Filter:
        return Filter(
            types=[self.type] if self.type else [],
            symbols=(self.symbol or "").upper().replace(",", " ").split(),
            statuses=[self.status] if self.status else [],
            min_confidence=self.confidence,
            novel=self.novel,
        )


def create_app(database: Database, catalogue: Catalogue, timezone: str) -> Starlette:
    queries = Queries(database)

    def setup(_: Request) -> Response:
        labels = {name: event_type.label for name, event_type in catalogue.types.items()}
        return _json({"types": labels, "timezone": timezone, "rows": ROWS})

    def events(request: Request) -> Response:
        """The revisions after a position or, without a usable one, the standing events."""
        asked = _Request.model_validate({k: v for k, v in request.query_params.items() if v})
        head = queries.head()  # first, so that nothing falls between this answer and the next
        if asked.after is None or not 0 <= head - asked.after <= _LONGEST_CATCH_UP:
            found, is_snapshot = queries.events(asked.filter(), limit=ROWS), True
        else:
            found, is_snapshot = queries.between(asked.filter(), asked.after, head), False
        return _json({"position": head, "snapshot": is_snapshot, "events": found})

    def event(request: Request) -> Response:
        event_id = request.path_params["id"]
        if not (history := queries.history(event_id)):
            return _json({"error": "no such event"}, 404)
        news = queries.news_of(event_id, history[-1].revision)
        return _json({"revisions": history, "news": news})

    def strip(_: Request) -> Response:
        return _json(database.run(_STRIP)[0]._asdict() | database.run(_WORKERS)[0]._asdict())

    return Starlette(
        routes=[
            Route("/api/setup", setup),
            Route("/api/events", events),
            Route("/api/events/{id}", event),
            Route("/api/strip", strip),
            Mount("/", StaticFiles(directory=Path(__file__).with_name("page"), html=True)),
        ],
        exception_handlers={FineventsError: _explain, ValidationError: _explain},
    )


def _json(content: Any, status: int = 200) -> Response:
    return Response(to_json(content), status, media_type="application/json")


def _explain(_: Request, error: Exception) -> Response:
    if isinstance(error, ValidationError):
        return _json({"error": describe(error)}, 400)
    return _json({"error": str(error)}, 400 if isinstance(error, BadInputError) else 503)
