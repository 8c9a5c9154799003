"""Makes a batch durable: look up, plan, and write if what was looked up still holds.

The write is a single statement, so no lock is held while this process thinks or is frozen. Only
after losing a race to another worker is the lock taken first, and the server then limits how long
it can be kept.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from finevents.catalogue import Catalogue
from finevents.errors import BadInputError, SetupError, UnavailableError
from finevents.store.database import Cursor, Database
from finevents.store.outbox import outgoing
from finevents.store.plan import NOTHING_KNOWN, Entry, Plan, question
from finevents.store.records import DeadLetter, Item, Written

WRITE_LOCK = 0x66696E65_00000002  # an advisory lock; the first half spells "fine"

# A batch gets a second more for each this many characters, so that size alone never times out.
_CHARACTERS_A_SECOND = 200_000


@dataclass(frozen=True)
class _Batch:
    entries: Sequence[Entry]
    dead_letters: Sequence[DeadLetter]
    lease: float
    reprocess: bool


class Writer:
    def __init__(self, database: Database, catalogue: Catalogue, max_event_bytes: int) -> None:
        self._database = database
        self._catalogue = catalogue
        self._max_event_bytes = max_event_bytes

    def write(
        self,
        items: Sequence[Item],
        dead_letters: Sequence[DeadLetter],
        lease: float,
        *,
        reprocess: bool = False,
    ) -> Written:
        entries = [Entry(item, self._catalogue) for item in items]
        return self._write_what_can_be(_Batch(entries, dead_letters, lease, reprocess))

    def _write_what_can_be(self, batch: _Batch) -> Written:
        """When PostgreSQL rejects a row, halves the batch until the item at fault is alone."""
        try:
            return self._commit(batch)
        except BadInputError as error:
            cause = str(error)
        if not batch.entries:
            raise SetupError(f"a dead letter cannot be stored: {cause}")
        if len(batch.entries) == 1:
            rejected = [(batch.entries[0].item, cause)]
            letters = [*batch.dead_letters, *_letters(rejected)]
            rest = replace(batch, entries=(), dead_letters=letters)
            return Written(rejected=rejected) + self._write_what_can_be(rest)
        middle = len(batch.entries) // 2
        first = replace(batch, entries=batch.entries[:middle], dead_letters=())
        second = replace(batch, entries=batch.entries[middle:])
        return self._write_what_can_be(first) + self._write_what_can_be(second)

    def _commit(self, batch: _Batch) -> Written:
        asked = question(batch.entries)
        with self._database.cursor() as cursor:
            outcome: Written | str | None = None
            if len(batch.entries) <= 1 and not batch.reprocess:
                # A lone flash is most often fresh news: assuming so saves a round trip.
                outcome = self._attempt(cursor, batch, asked, NOTHING_KNOWN)
            if not isinstance(outcome, Written):
                outcome = self._attempt(cursor, batch, asked, outcome)
            if not isinstance(outcome, Written):
                cursor.execute(f"BEGIN; SELECT pg_advisory_xact_lock({WRITE_LOCK})")
                outcome = self._attempt(cursor, batch, asked, None)
                cursor.execute("COMMIT")
        if not isinstance(outcome, Written):
            raise UnavailableError("the batch's rows in PostgreSQL kept changing")
        return outcome

    def _attempt(
        self, cursor: Cursor, batch: _Batch, asked: str, answer: str | None
    ) -> Written | str | None:
        """If the answer proves out of date, nothing is written, and a newer one may come back."""
        known: str = answer or _call(cursor, "look_up(%s)", asked)[0]
        plan = self._plan(batch, known)
        if plan.is_empty:
            return Written(rejected=plan.rejected)
        last_position, stored_at, dead_letters, answer = _call(
            cursor,
            f"write_batch({WRITE_LOCK}, %s, decode(%s, 'hex'), %s)",
            asked,
            hashlib.sha256(known.encode()).hexdigest(),
            plan.to_json(batch.lease),
        )
        if last_position is None:
            return str(answer) if answer else None
        leased = [
            outgoing(position, event.id, message, stored_at)
            for position, (event, message) in enumerate(plan.revisions, last_position + 1)
            if batch.lease and event.revision == 1
        ]
        types = [event.type for event, _ in plan.revisions]
        return Written(types, leased, plan.rejected, dead_letters)

    def _plan(self, batch: _Batch, answer: str) -> Plan:
        plan = Plan(answer, self._catalogue, self._max_event_bytes)
        for entry in batch.entries:
            (plan.redo if batch.reprocess else plan.add)(entry)
        for letter in (*batch.dead_letters, *_letters(plan.rejected)):
            plan.add_dead_letter(letter)
        return plan


def _call(cursor: Cursor, function: str, *arguments: str) -> Any:
    extra = sum(map(len, arguments)) // _CHARACTERS_A_SECOND
    cursor.execute(f"SELECT * FROM finevents.{function}", arguments, extra_seconds=extra)
    return cursor.fetchone()


def _letters(rejected: Sequence[tuple[Item, str]]) -> list[DeadLetter]:
    return [DeadLetter(i.origin, cause, i.received_at) for i, cause in rejected if i.origin]
