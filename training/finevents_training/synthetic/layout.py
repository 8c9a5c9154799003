"""The ways in which sources spell a filing's tables and line breaks."""

import re
from functools import cache
from random import Random
from typing import NamedTuple, Self

_TAG = re.compile(r"<(/?\w+)[^<>]*>")
_FLAT = {"/td": " ", "/th": " ", "/tr": "\n"}


class Layout(NamedTuple):
    flat_tables: bool = False
    line_break: str = "\n"

    @classmethod
    def draw(cls, rng: Random) -> Self:
        return cls(rng.random() < 0.3, rng.choices(("\n", "<br>", ""), (65, 20, 15))[0])

    def apply(self, text: str) -> str:
        return _apply(self, text)


@cache
def _apply(layout: Layout, text: str) -> str:
    if layout.flat_tables:
        text = _TAG.sub(lambda tag: _FLAT.get(tag[1], ""), text)
    return text.replace("\n", layout.line_break)
