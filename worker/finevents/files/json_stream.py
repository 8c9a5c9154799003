"""JSON values one at a time, from JSON Lines, an array or pretty-printed objects.

Memory holds one value however long the file or its lines, a value is given as soon as a pipe has
delivered it, and reading goes on after a broken one.
"""

import json
import re
from collections.abc import Iterator
from typing import Any

from finevents.errors import BadInputError
from finevents.files.encoding import check_decoded
from finevents.intake import JSON_DECODER, explain_json_error

_LONGEST_VALUE = 1 << 26  # characters; the largest item fits several times, even fully escaped
_EAGER_TRIES = 8
_BETWEEN = re.compile(r"[\s,\ufeff\x1a\x1e]*")
_PRETTY_START = re.compile(r"\{[ \t]*\n")
_INDENT = re.compile(r"[ \t]*")


def read_values(pieces: Iterator[str]) -> Iterator[tuple[int, Any]]:
    """Each value, or a BadInputError in its place, with its line. Pieces are lines or parts."""
    return _Scanner(pieces).values()


class _Scanner:
    def __init__(self, pieces: Iterator[str]) -> None:
        self.pieces = pieces
        self.text = ""
        self.position = 0
        self.line = 1
        self.indent = 0  # of the line on which the current value starts

    def values(self) -> Iterator[tuple[int, Any]]:
        array_line = None
        while first := self._next_character():
            line = self.line
            if first == "]" or (first == "[" and array_line is None):
                array_line = line if first == "[" else None
                self._advance(self.position + 1)
                continue
            try:
                value, end = self._decode()
                if array_line is None and not isinstance(value, dict):
                    raise BadInputError("not a JSON object")
            except BadInputError as error:
                if array_line == line:
                    error, array_line = BadInputError(f"{error}; the line's rest is skipped"), None
                yield line, error
                self._skip_value()
                continue
            try:
                check_decoded(self.text[self.position : end])
            except BadInputError as error:
                value = error
            self._advance(end)
            yield line, value
        if array_line:
            yield array_line, BadInputError("this array is never closed: is the file cut short?")

    def _next_character(self) -> str:
        while self._fill():
            start, end = _BETWEEN.match(self.text, self.position).span()  # type: ignore[union-attr]
            if (line_break := self.text.rfind("\n", start, end)) >= 0:
                self.indent = end - line_break - 1
            elif start == 0:
                self.indent = end
            self._advance(end)
            if end < len(self.text):
                return self.text[end]
        return ""

    def _decode(self) -> tuple[Any, int]:
        tries = 0
        while True:
            tries += 1
            try:
                return JSON_DECODER.raw_decode(self.text, self.position)
            except (ValueError, RecursionError) as error:
                fault = explain_json_error(error, self.position)
                if not (self._ran_out(error) and self._extend(eager=tries <= _EAGER_TRIES)):
                    raise fault from None

    def _ran_out(self, error: Exception) -> bool:
        # A piece can end inside a word such as `false`, or inside an escape.
        slack = 0 if self.text.endswith("\n") else 12
        return isinstance(error, json.JSONDecodeError) and (
            error.pos >= len(self.text) - slack or error.msg.startswith("Unterminated")
        )

    def _extend(self, *, eager: bool) -> bool:
        """Read on until the text has doubled or, if eager, until a line that may end the value."""
        parts = [self.text[self.position :]]
        size = len(parts[0])
        if size > _LONGEST_VALUE:
            raise BadInputError(f"a JSON value of more than {_LONGEST_VALUE:,} characters")
        enough = 2 * size
        for piece in self.pieces:
            parts.append(piece)
            size += len(piece)
            closes = piece.endswith("\n") and piece.rstrip(", \n").endswith("}")
            if size >= enough or (eager and closes):
                break
        self.text, self.position = "".join(parts), 0
        return len(parts) > 1

    def _skip_value(self) -> None:
        """Past this line, and the following ones that are the same pretty-printed value."""
        goes_on = _PRETTY_START.match(self.text, self.position)
        while self._fill():
            line_break = self.text.find("\n", self.position)
            self._advance(line_break + 1 if line_break >= 0 else len(self.text))
            if line_break >= 0:
                if not (goes_on and self._fill()):
                    return
                end = _INDENT.match(self.text, self.position).end()  # type: ignore[union-attr]
                first, deeper = self.text[end : end + 1], end - self.position > self.indent
                if first != "}" and not deeper:
                    return

    def _fill(self) -> bool:
        if self.position == len(self.text):
            self.text, self.position = next(self.pieces, ""), 0
        return bool(self.text)

    def _advance(self, position: int) -> None:
        self.line += self.text.count("\n", self.position, position)
        self.position = position
