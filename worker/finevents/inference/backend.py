"""What the pipeline needs from whatever runs the models."""

from collections.abc import Sequence
from typing import Any, Protocol

from numpy.typing import NDArray

from finevents.inference.bundle import ModelSpec
from finevents.inference.vocabulary import Tokens

Outputs = dict[str, NDArray[Any]]


class Backend(Protocol):
    """May be called from several threads. Every call ends within a deadline."""

    def run(self, model: ModelSpec, rows: Sequence[Tokens]) -> list[Outputs]:
        """Blocks and gives each row's outputs, in order; neither has a batch axis.

        A row may be padded with zeros, so an output with one entry per token may be longer than
        its row. A row's result never depends on the other rows. Raises `UnavailableError` in an
        outage, which is never the fault of a row.
        """
        ...

    def check(self) -> None:
        """Raises `UnavailableError` or `SetupError` unless the bundle's own models can be run."""
        ...

    def close(self) -> None: ...
