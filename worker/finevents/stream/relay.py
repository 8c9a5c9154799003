"""From the outbox to the output topic."""

from collections.abc import Sequence
from functools import partial

from confluent_kafka import KafkaError

from finevents.errors import UnavailableError
from finevents.settings import Settings
from finevents.store import Outgoing
from finevents.stream.producing import Sender, blames_message, explain_refusal

DELIVERY_SECONDS = 10


class Relay:
    def __init__(self, settings: Settings) -> None:
        self._topic = settings.output_topic
        defaults = {"message.timeout.ms": 1000 * DELIVERY_SECONDS}
        self._sender = Sender(settings, self._topic, **defaults)

    def tend(self) -> None:
        """Call it often: an idle producer's errors and log lines pile up until they are fetched."""
        self._sender.flush()

    def deliver(self, rows: Sequence[Outgoing], delivered: set[int]) -> dict[Outgoing, str]:
        """Blocks, and adds to `delivered` the positions that the broker acknowledged.

        Raises `UnavailableError` in an outage; called again, it sends only the rest. Returns
        the rows that the broker turns down even when they come alone, with the causes.
        """
        rows = [row for row in rows if row.position not in delivered]
        refusals: dict[Outgoing, str] = {}
        outages: list[KafkaError] = []

        def report(row: Outgoing, error: KafkaError | None) -> None:
            if error is None:
                delivered.add(row.position)
            elif blames_message(error):
                refusals[row] = explain_refusal(error, len(row.value))
            else:
                outages.append(error)

        for row in rows:
            self._sender.send(row.key, row.value, partial(report, row))
            if outages:
                break
        self._sender.flush()

        if outages:
            raise UnavailableError(f"cannot publish to {self._topic!r}: {outages[0].str()}")
        if len(rows) == 1:
            return refusals
        # A broker turns down a whole batch for the sake of one record.
        return {row: cause for row in refusals for cause in self.deliver([row], delivered).values()}
