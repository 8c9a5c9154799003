"""Model-made labels for texts that finevents cannot distribute, kept as ids and offsets."""

import json
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from finevents.catalogue import TRIGGER, Catalogue
from finevents.messages import News
from finevents_training.data.labelled import LabelledDocument, LabelledEvent, LabelledSet, Scope

LABELS = Path(__file__).parent / "labels"


def own_sets(news: Sequence[News], catalogue: Catalogue) -> Iterator[LabelledSet]:
    """A set for each file of labels, of those texts that are at hand and unchanged."""
    texts = {(item.id, zlib.crc32(item.text.encode())): item.text for item in news if item.text}
    for path in sorted(LABELS.glob("*.jsonl")):
        documents = [
            LabelledDocument(
                id=line["id"], text=text, events=[_event(each, text) for each in line["events"]]
            )
            for line in map(json.loads, path.read_text("utf-8").splitlines())
            if (text := texts.get((line["id"], line["crc32"])))
            and all(event["type"] in catalogue.types for event in line["events"])
        ]
        yield LabelledSet(f"own.{path.stem}", documents, [], Scope.of(documents, catalogue))


def _event(fields: dict[str, Any], text: str) -> LabelledEvent:
    """An offset pair spells a value, which is then right wherever it stands."""
    values = {role: [text[slice(*at)] for at in spans] for role, spans in fields["values"].items()}
    trigger = values.pop(TRIGGER, [None])[0]
    return LabelledEvent.model_validate(fields | {"trigger": trigger, "arguments": values})
