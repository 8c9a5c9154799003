"""The JSON Schemas in docs/schemas, made from the models.

After changing a message, rewrite them with `python -m tests.support.schemas`.
"""

import json
from pathlib import Path

from finevents.messages import MAX_CHARACTERS, Event, News

FOLDER = Path(__file__).parents[2] / "docs" / "schemas"
_DIALECT = {"$schema": "https://json-schema.org/draft/2020-12/schema"}


def news_schema():
    """With what the model's validators add to its fields."""
    schema = News.model_json_schema()
    for name in ("id", "source"):
        schema["properties"][name]["type"] = ["string", "integer"]
    for name in ("title", "text"):
        schema["properties"][name]["maxLength"] = MAX_CHARACTERS
    words = {"type": "string", "minLength": 1}
    enough = {"title": words, "text": words, "withdrawn": {"const": True}}
    schema["anyOf"] = [{"required": [n], "properties": {n: rule}} for n, rule in enough.items()]
    return _DIALECT | schema


def event_schema():
    """A published event has every field, those with defaults too."""
    schema = Event.model_json_schema(mode="serialization")
    for part in (schema, *schema["$defs"].values()):
        part["required"] = list(part["properties"])
    return _DIALECT | schema


SCHEMAS = {"news": news_schema, "event": event_schema}

if __name__ == "__main__":
    for name, make in SCHEMAS.items():
        (FOLDER / f"{name}.schema.json").write_text(json.dumps(make(), indent=2) + "\n")
