"""Bytes to text, for every file that users hand us."""

import io
import re
from pathlib import Path
from typing import TextIO

import chardet

from finevents.errors import BadInputError

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030", "big5")
_SAMPLE_BYTES = 1 << 17
_LONG_ASCII = re.compile(rb"([ -~\s]{16})[ -~\s]{48,}")  # a page's scripts would drown its words
_UNDECODED = re.compile(r"[\udc80-\udcff]")


def open_text(file: Path | int) -> TextIO:
    """Open a path or a descriptor. Every line break reads as a line feed.

    Bytes that do not decode are kept as surrogates, so that one bad line does not cost the
    rest of the file: pass what you use through `check_decoded`.
    """
    raw = io.BufferedReader(io.FileIO(file, closefd=isinstance(file, Path)), _SAMPLE_BYTES)
    # `peek` returns what a pipe holds now and does not wait for more.
    sample = _LONG_ASCII.sub(rb"\1", raw.peek())
    found = chardet.detect(sample, include_encodings=_ENCODINGS, no_match_encoding="utf-8")
    return io.TextIOWrapper(raw, found["encoding"] or "utf-8", errors="surrogateescape")


def check_decoded(text: str) -> str:
    if _UNDECODED.search(text):
        raise BadInputError("bytes that are not text in the file's encoding; save it as UTF-8")
    return text
