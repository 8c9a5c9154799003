"""Turn what a feed sent into a news item, or say why it is none."""

import hashlib
import json
from collections.abc import Mapping
from datetime import tzinfo
from typing import Any
from zoneinfo import ZoneInfo

from pydantic import ValidationError

from finevents.errors import BadInputError
from finevents.messages import News, describe
from finevents.timestamps import read_time

DEFAULT_TIMEZONE = "Asia/Shanghai"
MAPPING_HINT = "FINEVENTS_INPUT_FIELDS maps a feed's own names"

Fields = Mapping[str, str]  # our name -> the feed's; a dot reaches into a nested object

_NAMES = tuple(News.model_fields)
_TIMES = ("published_at", "updated_at")
JSON_DECODER = json.JSONDecoder(strict=False)  # a raw line break or tab in a string is harmless


def read_message(
    raw: bytes | None, *, fields: Fields | None = None, timezone: str | tzinfo = DEFAULT_TIMEZONE
) -> News:
    """Read a Kafka message's value. Whatever the bytes, only BadInputError is raised."""
    if raw is None:
        raise BadInputError('a tombstone (no value); to withdraw an item send "withdrawn": true')
    if not raw.strip():
        raise BadInputError("an empty message")
    try:
        item = JSON_DECODER.decode(raw.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise BadInputError(f"not UTF-8 (at byte {error.start})") from None
    except (ValueError, RecursionError) as error:
        raise explain_json_error(error) from None
    return read_item(item, fields=fields, timezone=timezone)


def write_message(news: News, *, fields: Fields | None = None) -> bytes:
    """The value that `read_message` with the same `fields` reads back as `news`."""
    item = news.model_dump(mode="json", exclude_none=True)
    names = feed_names(fields or {})
    renamed = {names[name]: value for name, value in item.items() if name in names}
    return json.dumps(renamed, ensure_ascii=False).encode()


def explain_json_error(error: ValueError | RecursionError, start: int = 0) -> BadInputError:
    if isinstance(error, RecursionError):
        return BadInputError("JSON that is nested too deeply")
    if not isinstance(error, json.JSONDecodeError):
        return BadInputError("JSON with a number of thousands of digits")
    cause = error.msg.removesuffix(" at")
    return BadInputError(f"not JSON: {cause} at character {error.pos - start + 1}")


def read_item(
    item: object,
    *,
    fields: Fields | None = None,
    timezone: str | tzinfo = DEFAULT_TIMEZONE,
    hash_missing_id: bool = False,
) -> News:
    """Read a decoded item. A null or an empty string is the same as a missing field."""
    if not isinstance(item, Mapping):
        raise BadInputError("not a JSON object")
    values = {}
    for name, feed_name in feed_names(fields or {}).items():
        value = _look_up(item, feed_name)
        if value is not None and value != "":
            values[name] = value
    label = f"item {str(values['id'])[:80]!r}: " if isinstance(values.get("id"), str | int) else ""

    zone = ZoneInfo(timezone) if isinstance(timezone, str) else timezone
    for name in _TIMES:
        try:
            values[name] = read_time(values.get(name), zone)
        except (ValueError, RecursionError) as error:
            raise BadInputError(f"{label}{name}: {error}") from None

    needs_id = hash_missing_id and "id" not in values
    try:
        news = News.model_validate({"id": "-", **values} if needs_id else values)
    except ValidationError as error:
        raise BadInputError(label + describe(error) + _hint(item, values)) from None
    return news.model_copy(update={"id": _content_hash(news)}) if needs_id else news


def feed_names(fields: Fields) -> dict[str, str]:
    """A feed's name that stands for one of our fields does not also stand for its namesake."""
    return {name: name for name in _NAMES if name not in fields.values()} | dict(fields)


def _look_up(item: Mapping[Any, Any], name: str) -> Any:
    if name in item:
        return item[name]
    outer, dot, rest = name.partition(".")
    inner = item.get(outer) if dot else None
    return _look_up(inner, rest) if isinstance(inner, Mapping) else None


def _hint(item: Mapping[Any, Any], values: Mapping[str, Any]) -> str:
    """When the item seems to use other names, say which it has and how to map them."""
    others = [repr(str(key)[:30]) for key in item if key not in _NAMES][:8]
    if not others or ("title" in values or "text" in values):
        return ""
    return f" (it has {', '.join(others)}; {MAPPING_HINT})"


def _content_hash(news: News) -> str:
    published = news.published_at and news.published_at.timestamp()
    words = [(part or "").split() for part in (news.title, news.text)]  # whatever the spacing
    content = json.dumps([*words, published], ensure_ascii=False)
    return hashlib.sha256(content.encode()).hexdigest()[:16]
