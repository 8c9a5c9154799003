"""How far a partition may be committed, when its messages finish out of order."""

from collections import deque
from dataclasses import dataclass


@dataclass(slots=True)
class Receipt:
    """Other threads only set `done` and read `revoked`."""

    partition: int
    offset: int
    done: bool = False
    revoked: bool = False


class Ledger:
    """One partition, from its assignment to its revocation. Only the reader's thread writes it."""

    def __init__(self, partition: int, committed: int | None) -> None:
        self._partition = partition
        self._open: deque[Receipt] = deque()
        self.finished = committed  # every offset below it is durable
        self.expected = committed  # the offset that should be read next

    def open(self, offset: int) -> Receipt:
        if self.finished is None:
            self.finished = offset
        self.expected = offset + 1
        self._open.append(Receipt(self._partition, offset))
        return self._open[-1]

    def advance(self) -> int | None:
        """The offset to commit, if it has moved. It never passes an unfinished message."""
        moved = None
        while self._open and self._open[0].done:
            self.finished = moved = self._open.popleft().offset + 1
        return moved

    def revoke(self) -> None:
        # Newest first: no thread may see a version revoked and its correction still wanted.
        for receipt in reversed(self._open):
            receipt.revoked = True
