"""Flags that several commands share. Each defaults to None and goes to `load_settings`."""

from pathlib import Path
from typing import Annotated, Any

import typer


def _setting(name: str, summary: str, metavar: str) -> Any:
    variable = "FINEVENTS_" + name.upper().replace("-", "_")
    return typer.Option(
        f"--{name}", help=f"{summary} Overrides {variable}.", metavar=metavar, show_default=False
    )


Files = Annotated[
    list[Path] | None,
    typer.Argument(
        help="JSON Lines, JSON, CSV, text or HTML files, or folders of them; - is standard input.",
        metavar="[FILE]...",
        show_default=False,
    ),
]

Models = Annotated[Path | None, _setting("models", "A bundle that `train` wrote.", "DIR")]
Securities = Annotated[
    Path | None, _setting("securities", "A CSV that links names to stock symbols.", "FILE")
]
MinConfidence = Annotated[
    float | None, _setting("min-confidence", "Leave out less confident events.", "0..1")
]
Timezone = Annotated[str | None, _setting("timezone", "For times that carry no zone.", "ZONE")]
TritonUrl = Annotated[str | None, _setting("triton-url", "Run the models on Triton.", "HOST:PORT")]
InputFields = Annotated[
    str | None, _setting("input-fields", 'A feed\'s own names: {"text": "content"}.', "JSON")
]
DatabaseUrl = Annotated[str | None, _setting("database-url", "The PostgreSQL database.", "URL")]
BootstrapServers = Annotated[
    str | None, _setting("kafka-bootstrap-servers", "The Kafka brokers.", "HOST:PORT")
]
InputTopic = Annotated[str | None, _setting("input-topic", "The topic of news.", "NAME")]
OutputTopic = Annotated[str | None, _setting("output-topic", "The topic of events.", "NAME")]
GroupId = Annotated[str | None, _setting("group-id", "The workers' consumer group.", "NAME")]
MetricsPort = Annotated[
    int | None, _setting("metrics-port", "Serve /metrics, /healthz and /readyz.", "PORT")
]
