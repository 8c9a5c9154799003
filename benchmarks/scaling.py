"""One worker against two, each held to a core of its own, and what an item costs PostgreSQL.

python -m benchmarks.scaling [FILE...] --items 6000 --rounds 3

Linux only. The broker and PostgreSQL use the cores that are left, if there are any.
"""

import argparse
import os
import statistics
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path

import psutil

from benchmarks.flashes import flashes
from benchmarks.fleet import COMMAND, embedded_fleet
from finevents.files.news import read_news
from finevents.messages import News
from finevents.settings import load_settings

PARTITIONS = 24  # of about 5 MB each, which is all that the embedded broker keeps


@dataclass
class Run:
    items_per_second: float
    worker_ms: float  # CPU time for an item
    database_ms: float  # likewise
    lock_ms: float  # for an item: time in the one function that holds the writers' lock


def drain(items: list[News], cores: list[int]) -> Run:
    with embedded_fleet(PARTITIONS) as (fleet, _):
        fleet.sql("ALTER SYSTEM SET track_functions = 'pl'")
        fleet.sql("SELECT pg_reload_conf()")
        patient = {"session.timeout.ms": 6000}  # they are held still while the topic fills
        workers = [
            fleet.start(["taskset", "-c", str(core), *COMMAND], kafka_config=patient)
            for core in cores
        ]
        share = [PARTITIONS // len(workers)] * len(workers)
        fleet.wait_for(lambda: [w.metric("finevents_partitions") for w in workers] == share)
        [(backend,)] = fleet.sql("SELECT pg_backend_pid()")
        server = psutil.Process(backend).parent()
        assert server
        processes = [psutil.Process(worker.pid) for worker in workers]

        with _held(processes):  # so that the clock starts on a full topic
            for number, news in enumerate(items):
                fleet.send([news], number % PARTITIONS)
            fleet.flush()
        before = _cpu_seconds(processes), _cpu_seconds([server, *server.children()])
        started = time.perf_counter()
        fleet.wait_for(lambda: fleet.count("news") == len(items), 3600)
        seconds = time.perf_counter() - started
        worker_cpu = _cpu_seconds(processes) - before[0]
        database_cpu = _cpu_seconds([server, *server.children()]) - before[1]

        for worker in workers:  # a session reports its statistics when it ends
            worker.terminate()
            worker.wait()
        [(lock_ms,)] = fleet.wait_for(
            lambda: fleet.sql(
                "SELECT total_time FROM pg_stat_user_functions WHERE funcname = 'write_batch'"
            )
        )
    count = len(items)
    return Run(
        count / seconds, 1e3 * worker_cpu / count, 1e3 * database_cpu / count, lock_ms / count
    )


@contextmanager
def _held(processes: list[psutil.Process]) -> Iterator[None]:
    for process in processes:
        process.suspend()
    yield
    for process in processes:
        process.resume()


def _cpu_seconds(processes: list[psutil.Process]) -> float:
    total = 0.0
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])  # children that have ended count too
    return total


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="news; generated flashes by default")
    parser.add_argument("--items", type=int, default=6000)
    parser.add_argument("--rounds", type=int, default=3)
    wanted = parser.parse_args()
    items = flashes(wanted.items)
    if wanted.files:
        read = [item for item in read_news(wanted.files, load_settings()) if isinstance(item, News)]
        repeated = enumerate(islice(cycle(read), wanted.items))
        items = [news.model_copy(update={"id": str(number)}) for number, news in repeated]

    cores = sorted(os.sched_getaffinity(0))
    if len(cores) < 2:
        raise SystemExit("two workers need two cores")
    if cores[2:]:
        os.sched_setaffinity(0, cores[2:])
    runs: dict[int, list[Run]] = {1: [], 2: []}
    for _ in range(wanted.rounds):
        for workers, results in runs.items():
            results.append(drain(items, cores[:workers]))

    size = statistics.mean(news.size for news in items)
    print(f"{len(items):,} items of {size:,.0f} characters on average, {len(cores)} cores")
    print("workers  items/s  worker CPU ms/item  PostgreSQL CPU ms/item  lock ms/item")
    middle = {}
    for workers, results in runs.items():
        middle[workers] = run = sorted(results, key=lambda r: r.items_per_second)[len(results) // 2]
        print(
            f"{workers:7}  {run.items_per_second:7.0f}  {run.worker_ms:18.2f}"
            f"  {run.database_ms:22.2f}  {run.lock_ms:12.2f}"
        )
    one = middle[1]
    print(f"two workers against one: {middle[2].items_per_second / one.items_per_second:.2f} times")
    print(f"busy one-core workers for each PostgreSQL core: {one.worker_ms / one.database_ms:.1f}")
    print(f"busy one-core workers that fill the writers' lock: {one.worker_ms / one.lock_ms:.1f}")


if __name__ == "__main__":
    main()
