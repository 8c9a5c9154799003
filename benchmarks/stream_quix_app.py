"""The rival: Quix Streams with our extractor, its PostgreSQL sink and an output topic.

It stores events only, where the worker also keeps the news, versions, stories and an outbox.
`benchmarks.stream_load` starts it, in an environment of its own because it pins older libraries.
"""

import json
import sys
import tempfile
from typing import Any

from psycopg2.extensions import parse_dsn
from quixstreams import Application
from quixstreams.models.topics import TopicAdmin, TopicConfig
from quixstreams.sinks.community.postgresql import PostgreSQLSink

from finevents import Extractor
from finevents.settings import load_settings

_COLUMNS = ("id", "news_id", "type", "status", "confidence")


def inspect_topics(admin: Any, topic_names: list[str], timeout: float = 30) -> dict[str, Any]:
    """The embedded broker cannot describe a topic's configuration, which Quix asks for at start."""
    topics = admin.list_topics(timeout=timeout)
    return {name: TopicConfig(len(topics[name].partitions), 1, {}) for name in topic_names}


def main(bootstrap: str, database_url: str, commit_interval: str, consumer: str) -> None:
    TopicAdmin.inspect_topics = inspect_topics
    extractor = Extractor.from_settings(load_settings())
    with tempfile.TemporaryDirectory() as state:
        app = Application(
            bootstrap,
            consumer_group="quix",
            auto_offset_reset="earliest",
            # Its sinks write at checkpoints, which it looks for between polls.
            commit_interval=float(commit_interval),
            consumer_poll_timeout=0.005,
            consumer_extra_config={**json.loads(consumer), "socket.nagle.disable": True},
            producer_extra_config={"linger.ms": 0, "socket.nagle.disable": True},
            state_dir=state,
            loglevel="ERROR",
        )
        sink = PostgreSQLSink(
            **parse_dsn(database_url),
            table_name="events",
            schema_auto_update=False,
            primary_key_columns="id",
            upsert_on_primary_key=True,
            include_metadata=False,
        )
        events = app.dataframe(app.topic("news")).apply(
            lambda item: [event.model_dump(mode="json") for event in extractor.extract(item)],
            expand=True,
        )
        events = events.to_topic(app.topic("events"), key=lambda event: event["id"])
        events.apply(lambda event: {**{c: event[c] for c in _COLUMNS}, "event": event}).sink(sink)
        app.run()


if __name__ == "__main__":
    main(*sys.argv[1:])
