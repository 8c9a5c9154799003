"""The meaning of a span, before it becomes part of a message."""

from typing import NamedTuple

from finevents.messages import Bound


class Value(NamedTuple):
    value: str | None = None
    value_max: str | None = None
    unit: str | None = None
    bound: Bound | None = None


UNSETTLED = Value()


def role_says(role: str, *words: str) -> bool:
    """Whether a role's name has one of the words, as `end_date` has `end`."""
    return not set(words).isdisjoint(role.split("_"))
