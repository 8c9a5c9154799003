"""Structured events from Chinese financial news."""

import os
from typing import TYPE_CHECKING

from finevents.errors import BadInputError, FineventsError, UnavailableError
from finevents.messages import Event, News

if TYPE_CHECKING:
    from finevents.extraction.pipeline import Extractor

__all__ = ["BadInputError", "Event", "Extractor", "FineventsError", "News", "UnavailableError"]

# Unless this is set before it loads, ONNX Runtime keeps a device id and reports to its maker.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")


def __getattr__(name: str) -> object:
    # Loaded on first use, so that commands without models do not pay for ONNX Runtime.
    if name == "Extractor":
        from finevents.extraction.pipeline import Extractor

        return Extractor
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
