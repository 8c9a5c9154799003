"""Which version of a news item counts."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime


@dataclass(slots=True)
class Version:
    item: str
    version: str
    is_current: bool
    withdrawn: bool
    updated_at: datetime | None
    received_at: datetime


def supersedes(new: Version, seen: Sequence[Version], *, retried: bool) -> bool:
    """Whether a version that was not seen before becomes the current one.

    The order of storing is the order of arrival, except for a dead letter that is retried.
    """
    current = next((version for version in seen if version.is_current), None)
    if current is None:
        return True
    if new.updated_at and current.updated_at and new.updated_at != current.updated_at:
        return new.updated_at > current.updated_at
    if not new.withdrawn and all(version.withdrawn for version in seen):
        return False  # the withdrawal overtook the item that it withdraws
    return not retried or new.received_at >= current.received_at
