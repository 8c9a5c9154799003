"""`launcher.py FAULT worker ...` runs the real command with one fault wrapped around its code."""

import os
import signal
import sys
import time
from functools import partial
from itertools import count
from pathlib import Path

from psycopg2.extensions import TRANSACTION_STATUS_IDLE

from finevents.__main__ import main
from finevents.errors import SetupError, UnavailableError
from finevents.extraction.pipeline import Extractor
from finevents.inference.local import LocalBackend
from finevents.store import Store
from finevents.store import writer as store_writer
from finevents.store.outbox import Outbox
from finevents.stream import backlog, relay, worker
from finevents.stream.producing import Sender
from finevents.stream.writer import Writer

SWITCH = Path("switch")
MAX_JOBS = 60
MARK = "〔标记〕"


def wrap(owner, name, before=None, after=None):
    original = getattr(owner, name)

    def wrapped(self, *arguments, **named):
        if before:
            before(*arguments)
        result = original(self, *arguments, **named)
        if after:
            after(*arguments)
        return result

    setattr(owner, name, wrapped)


def kill(linger=0.4):
    """Kills once this worker has stored something new, so that it does not die in a mere replay.

    It lingers, so that an offset that was released too early has the time to be committed.
    """
    write, stored = Store.write, []

    def noting(*arguments):
        written = write(*arguments)
        stored.extend(written.outgoing)
        return written

    def check(*_):
        if stored:
            time.sleep(linger)
            signal.raise_signal(signal.SIGKILL)

    Store.write = noting
    return check


def once(number):
    calls = count()
    return lambda *_: next(calls) or signal.raise_signal(number)


def raise_while_switched(error):
    def check(*_):
        if SWITCH.exists():
            raise error

    return check


def hold(*_):
    if SWITCH.exists():
        Path("holding").touch()
    while SWITCH.exists():
        time.sleep(0.02)


def on_marked(action):
    return lambda batch: any(MARK in (news.text or "") for news in batch) and action(batch)


def choke(batch):
    raise KeyError(batch[0].text)


def choke_on_storing(items, _dead_letters):
    on_marked(choke)([item.news for item in items])


def shrink_limits():
    """So that a few items make several batches and a full backlog, and calls time out soon."""
    backlog.MAX_JOBS, backlog.MAX_BATCH_JOBS = MAX_JOBS, 8
    worker.Store = partial(Store, timeout=2, lease=1)
    relay.DELIVERY_SECONDS = 1


def model_outage():
    for name in ("run", "check"):
        wrap(LocalBackend, name, raise_while_switched(UnavailableError("the models are away")))


def freeze_holding_the_lock():
    """The first write loses its races, so it takes the lock, and freezes just before COMMIT."""
    attempt = store_writer.Writer._attempt

    def losing(self, connection, *arguments):
        if connection.connection.info.transaction_status == TRANSACTION_STATUS_IDLE:
            return None
        store_writer.Writer._attempt = attempt
        written = attempt(self, connection, *arguments)
        signal.raise_signal(signal.SIGSTOP)
        return written

    store_writer.Writer._attempt = losing


FAULTS = {
    "kill after poll": lambda: wrap(Extractor, "extract_batch", before=kill()),
    "kill before store": lambda: wrap(Store, "write", before=kill()),
    "kill after store": lambda: wrap(Store, "write", after=kill()),
    "kill while publishing": lambda: wrap(Sender, "send", after=kill()),
    "kill after publish": lambda: wrap(Outbox, "acknowledge", before=kill()),
    "kill before commit": lambda: wrap(Writer, "settle", after=kill(linger=0)),
    "freeze after store": lambda: wrap(Store, "write", after=once(signal.SIGSTOP)),
    "freeze holding the lock": freeze_holding_the_lock,
    "terminate before store": lambda: wrap(Store, "write", before=once(signal.SIGTERM)),
    "hold extraction": lambda: wrap(Extractor, "extract_batch", hold),
    "hold marked items": lambda: wrap(Extractor, "extract_batch", on_marked(hold)),
    "hold publishing": lambda: wrap(relay.Relay, "deliver", hold),
    "raise in the store": lambda: wrap(Store, "write", choke_on_storing),
    "raise in extraction": lambda: wrap(Extractor, "extract_batch", on_marked(choke)),
    "raise on all": lambda: wrap(LocalBackend, "run", raise_while_switched(MemoryError())),
    "wrong models": lambda: wrap(LocalBackend, "run", raise_while_switched(SetupError("other"))),
    "model outage": model_outage,
    "none": lambda: None,
}

if __name__ == "__main__":
    shrink_limits()
    worker.FINISH_SECONDS = float(os.environ.get("FINISH_SECONDS", worker.FINISH_SECONDS))
    FAULTS[sys.argv.pop(1)]()
    main()
