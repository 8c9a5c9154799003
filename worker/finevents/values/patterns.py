"""Patterns that are compiled when first used: all at once would add 0.1 s to every start."""

import re
from collections.abc import Iterable
from typing import cast


class _Lazy:
    def __init__(self, source: str, flags: int) -> None:
        self._source, self._flags = source, flags

    def __getattr__(self, name: str) -> object:
        found: object = getattr(re.compile(self._source, self._flags), name)
        setattr(self, name, found)
        return found


def pattern(source: str, flags: int = 0) -> re.Pattern[str]:
    return cast("re.Pattern[str]", _Lazy(source, flags))


def any_of(words: Iterable[str]) -> str:
    """A pattern for the longest of the words."""
    return "|".join(map(re.escape, sorted(words, key=len, reverse=True)))
