"""What the stream adds to bare extraction: draining a backlog, a lone item, and memory.

python -m benchmarks.stream flashes.jsonl announcements.jsonl
"""

import json
import statistics
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial
from itertools import cycle, islice

import psutil
import psycopg2
from confluent_kafka import Consumer

from benchmarks import stream_rig
from benchmarks.measuring import bare_extraction, describe, load, new_extractor, parser, timed
from benchmarks.stream_rig import Rig, Workload
from finevents import Extractor, News

_LONE_ITEMS = 100
_PAUSE_SECONDS = 0.02


def median_ms(step: Callable[[News], object], items: Sequence[News]) -> float:
    """Every step starts from idle, the baselines too."""
    times = []
    for item in islice(cycle(items), _LONE_ITEMS):
        time.sleep(_PAUSE_SECONDS)
        times.append(timed(partial(step, item)).seconds)
    return 1000 * statistics.median(times)


def topic_to_topic(rig: Rig, source: str, consumer: Consumer, items: Sequence[News]) -> float:
    """From producing an item to consuming the first message that names it."""
    producer = rig.producer()

    def step(item: News) -> None:
        name, value = rig.renamed(item)
        producer.produce(source, value, partition=0)
        while message := consumer.poll(60):
            answer = json.loads(message.value() or b"")
            if answer.get("news_id", answer["id"]) == name:
                return
        raise SystemExit("no answer within a minute")

    with closing(consumer), producer:
        return median_ms(step, items)


def bare_relay(rig: Rig, items: Sequence[News]) -> float:
    """Topic to topic through a loop that only copies."""
    done = threading.Event()

    def copy() -> None:
        with closing(rig.consumer("before", 1)) as consumer, rig.producer() as producer:
            while not done.is_set():
                if message := consumer.poll(0.1):
                    producer.produce("after", message.value())

    copier = threading.Thread(target=copy)
    copier.start()
    try:
        return topic_to_topic(rig, "before", rig.consumer("after", 1), items)
    finally:
        done.set()
        copier.join()


def bare_commit(rig: Rig, items: Sequence[News]) -> float:
    with closing(psycopg2.connect(rig.fleet.database_url)) as connection:
        connection.autocommit = True
        cursor = connection.cursor()
        cursor.execute("CREATE TABLE bare (text text)")
        return median_ms(lambda n: cursor.execute("INSERT INTO bare VALUES (%s)", [n.text]), items)


def report_lone_item(rig: Rig, extractor: Extractor, items: Sequence[News]) -> None:
    for topic in ("before", "after", "direct"):
        rig.fleet.kafka.create_topic(topic)
    ours = topic_to_topic(rig, "news", rig.consumer("events"), items)
    extraction, commit = median_ms(extractor.extract, items), bare_commit(rig, items)
    print(f"  lone item: {ours:.2f} ms; bare extraction {extraction:.2f}, commit {commit:.2f}")
    passes = {
        "topic to topic": bare_relay(rig, items),
        "of one topic": topic_to_topic(rig, "direct", rig.consumer("direct", 1), items),
    }
    for name, broker in passes.items():
        ratio = ours / (extraction + commit + broker)
        print(f"    with a bare pass {name} ({broker:.2f} ms): {ratio:.2f} times their sum")


def main() -> None:
    wanted = parser(__doc__, characters=500_000).parse_args()
    with new_extractor() as extractor:
        for file in wanted.files:
            items = load(file, wanted.characters)
            workload = Workload.of(items, extractor)
            print(f"{describe(file, items)}, {sum(workload.events):,} events")
            bare = bare_extraction(extractor, items)
            with stream_rig.worker(workload) as rig:
                process = psutil.Process(rig.process.pid)
                before = sum(process.cpu_times()[:2])
                rate = rig.drain()
                cpu = sum(process.cpu_times()[:2]) - before
                share = rate * bare.seconds / len(items)
                print(f"  backlog: {rate:,.0f} items/s, {share:.0%} of bare extraction's rate")
                print(f"    CPU seconds: worker {cpu:.2f}, bare extraction {bare.cpu_seconds:.2f}")
                print(f"  resident memory after it: {process.memory_info().rss / 1e6:.0f} MB")
                report_lone_item(rig, extractor, workload.with_events())


if __name__ == "__main__":
    main()
