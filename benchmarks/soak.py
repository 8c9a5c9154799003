"""Workers under load and random faults: is anything lost or doubled, and does memory grow?

python -m benchmarks.soak --items 50000 --workers 3 --faults 100 --seed 1
"""

import argparse
import random
import signal
import statistics
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import psutil

from benchmarks.audit import Audit, audit
from benchmarks.flashes import corrected, endless_flashes, withdrawn
from benchmarks.fleet import Fleet, WorkerProcess, embedded_fleet
from finevents import Extractor

MOST_AHEAD = 3000  # messages: more, and the embedded broker might drop unread ones


class Postgres(Protocol):
    def crash(self) -> None: ...
    def start(self) -> None: ...


@dataclass
class Outcome:
    audit: Audit
    faults: Counter[str]
    megabytes: list[float]  # of the worker that is never killed, after each fault


class Soak:
    def __init__(self, fleet: Fleet, postgres: Postgres, workers: int, seed: int) -> None:
        self._fleet = fleet
        self._postgres = postgres
        self._draw = random.Random(seed)
        self._flashes = endless_flashes(seed)
        self._workers = [fleet.start() for _ in range(workers)]
        self._messages = self._bad_messages = 0

    def run(self, items: int, faults: int, extractor: Extractor) -> Outcome:
        fleet = self._fleet
        kinds = [self.kill, self.terminate, self.freeze, self.crash_postgres, self.stop_broker]
        plan = [kinds[number % len(kinds)] for number in range(faults)]
        self._draw.shuffle(plan)
        fleet.wait_for(lambda: all(worker.is_ready() for worker in self._workers))
        megabytes = []
        for number, fault in enumerate(plan):
            self._feed(items * (number + 1) // faults - items * number // faults, fault)
            megabytes.append(psutil.Process(self._workers[0].pid).memory_info().rss / 1e6)
        fleet.settle(600)
        result = audit(fleet, extractor)
        result.faults += Counter(
            {
                "dead letters too many or few": abs(
                    fleet.count("dead_letters") - self._bad_messages
                ),
                "workers that died unasked": sum(w.poll() is not None for w in self._workers),
            }
        )
        return Outcome(result, Counter(fault.__name__ for fault in plan), megabytes)

    def _feed(self, items: int, fault: Callable[[], None]) -> None:
        """A burst of news, and the fault while the workers are in the middle of it."""
        fleet = self._fleet
        fleet.wait_for(lambda: self._messages - fleet.committed() < MOST_AHEAD, 300)
        stored = fleet.wait_for(lambda: [fleet.count("news")])[0]
        burst = [next(self._flashes) for _ in range(items)]
        self._draw.shuffle(burst)
        again = self._draw.choices(burst, k=items // 10)
        burst += [self._draw.choice([corrected(news), withdrawn(news), news]) for news in again]
        fleet.send(burst)
        fleet.send_bytes(b'{"id": "cut short', partition=self._draw.randrange(fleet.partitions))
        self._messages += len(burst) + 1
        self._bad_messages += 1
        fleet.wait_for(lambda: fleet.count("news") > stored, 300)
        time.sleep(self._draw.uniform(0, 0.2))
        fault()

    def kill(self) -> None:
        self._replace(WorkerProcess.kill)

    def terminate(self) -> None:
        self._replace(WorkerProcess.terminate)

    def freeze(self) -> None:
        """For less or more than the group's timeout."""
        worker = self._draw.choice(self._workers)
        worker.send_signal(signal.SIGSTOP)
        time.sleep(self._draw.uniform(0.5, 5))
        worker.send_signal(signal.SIGCONT)

    def crash_postgres(self) -> None:
        self._postgres.crash()
        time.sleep(self._draw.uniform(0, 2))
        self._postgres.start()

    def stop_broker(self) -> None:
        self._fleet.kafka.down()
        time.sleep(self._draw.uniform(0.2, 4))
        self._fleet.kafka.up()

    def _replace(self, end: Callable[[WorkerProcess], None]) -> None:
        # The first worker is spared, so that its memory can be watched from start to end.
        number = self._draw.randrange(1, len(self._workers))
        worker = self._workers[number]
        self._fleet.wait_for(lambda: worker.logged("started"))
        end(worker)
        if (status := worker.wait(60)) not in (0, -signal.SIGKILL):
            raise RuntimeError(f"status {status}: {worker.log.read_text()[-2000:]}")
        self._workers[number] = self._fleet.start()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in {"items": 50_000, "workers": 3, "faults": 100, "seed": 1}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    wanted = parser.parse_args()
    started = time.monotonic()
    with embedded_fleet(partitions=6) as (fleet, postgres):
        soak = Soak(fleet, postgres, wanted.workers, wanted.seed)
        outcome = soak.run(wanted.items, wanted.faults, Extractor())
        print(f"{len(fleet.sent):,} news messages in {time.monotonic() - started:.0f} s")
    print("faults injected:", dict(outcome.faults))
    print(f"{outcome.audit.events:,} events, {outcome.audit.repeats:,} repeats on the topic")
    fifth = max(1, len(outcome.megabytes) // 5)
    parts = [outcome.megabytes[at : at + fifth] for at in range(0, len(outcome.megabytes), fifth)]
    print("resident MB, by fifth of the run:", *(round(statistics.median(p)) for p in parts))
    print("lost, doubled or wrong:", dict(outcome.audit.faults) or "nothing")
    raise SystemExit(1 if outcome.audit.faults else 0)


if __name__ == "__main__":
    main()
