"""Structured events from Chinese financial news."""

import os
from importlib import import_module
from typing import TYPE_CHECKING

from finevents.errors import BadInputError, FineventsError, UnavailableError

if TYPE_CHECKING:
    from finevents.extraction.pipeline import Extractor
    from finevents.messages import Event, News

__all__ = ["BadInputError", "Event", "Extractor", "FineventsError", "News", "UnavailableError"]

# Unless this is set before it loads, ONNX Runtime keeps a device id and reports to its maker.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

# Loaded on first use: the command takes charge of Ctrl-C before any slow import, and pays for
# ONNX Runtime only if it runs models.
_LAZY = {"Event": "messages", "News": "messages", "Extractor": "extraction.pipeline"}


def __getattr__(name: str) -> object:
    if name in _LAZY:
        return getattr(import_module(f"{__name__}.{_LAZY[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
