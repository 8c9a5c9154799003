"""The service: starts the threads, keeps them going, and ends them within a deadline.

reader --> backlog --> two extraction lanes --> writer --> PostgreSQL, output topic
"""

import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial

from finevents.errors import FineventsError
from finevents.extraction.isolation import locate
from finevents.extraction.pipeline import Extractor
from finevents.settings import Settings
from finevents.store import Store
from finevents.stream import clients, endpoints, metrics
from finevents.stream.backlog import Backlog
from finevents.stream.chores import Chores
from finevents.stream.extracting import Lanes
from finevents.stream.health import CALL_SECONDS, Health, Stopped
from finevents.stream.logs import log
from finevents.stream.reader import TURN_SECONDS, Reader
from finevents.stream.writer import Writer

# Together under the 30 seconds that Kubernetes allows between SIGTERM and SIGKILL.
FINISH_SECONDS = 20.0
LEAVE_SECONDS = 4.0


class Worker:
    """Runs once. It sets up neither signal handlers nor logging, so any thread may run it."""

    def __init__(self, settings: Settings, extractor: Extractor | None = None) -> None:
        clients.check_properties(settings)
        self._settings = settings
        self._extractor = extractor
        self._backlog = Backlog()
        self._health = Health(patience=clients.poll_interval_seconds(settings))
        self._failures: list[FineventsError] = []
        self._threads: list[threading.Thread] = []
        self._stop_asked = False

    def run(self) -> None:
        """Blocks until `stop`. Outages are waited out; `SetupError` needs an operator."""
        settings, health = self._settings, self._health
        url = settings.require_database_url()
        with ExitStack() as cleanup:
            reader = Reader(settings, self._backlog, health)
            metrics.READY.set_function(lambda: not health.problems())
            if settings.metrics_port is not None:
                address = (settings.metrics_host, settings.metrics_port)
                cleanup.enter_context(endpoints.serve(*address, health))
            extractor = self._extractor or Extractor.from_settings(settings)
            limit = clients.max_event_bytes(settings)
            store = Store(url, extractor.bundle.catalogue, max_event_bytes=limit)
            cleanup.callback(store.close)
            chores = Chores(settings, extractor, health, reader.finished)
            cleanup.callback(chores.close)
            writer = Writer(settings, store, self._backlog, health)
            if self._wait_for_dependencies(store, extractor, chores):
                self._serve(reader, extractor, writer, chores)
            if self._extractor is None and not self.has_threads_left():
                extractor.close()
        if self._failures:
            raise self._failures[0]

    def stop(self) -> None:
        """Returns at once. Takes no lock, so a signal handler may call it too."""
        self._stop_asked = True

    def has_threads_left(self) -> bool:
        """After `run`: whether a call that missed the deadline is still going."""
        return any(thread.is_alive() for thread in self._threads)

    def _wait_for_dependencies(self, store: Store, extractor: Extractor, chores: Chores) -> bool:
        topics = (self._settings.input_topic, self._settings.output_topic)

        def check(part: str, *calls: Callable[[], None]) -> None:
            for call in calls:
                self._health.insist(part, call, CALL_SECONDS)

        # Side by side, so that one that is down does not hide another that is set up wrong.
        checks = [
            self._start(partial(check, "database", store.check, chores.refresh_securities)),
            self._start(partial(check, "kafka", partial(chores.cluster.require_topics, *topics))),
            self._start(partial(check, "models", extractor.backend.check)),
        ]
        for thread in checks:
            while thread.is_alive() and not self._ending():
                thread.join(TURN_SECONDS)
        return not self._ending()

    def _serve(self, reader: Reader, extractor: Extractor, writer: Writer, chores: Chores) -> None:
        health = self._health
        lanes = Lanes(self._settings, extractor, self._backlog, health)
        log.info("started", worker=chores.name, model=extractor.bundle.manifest.name)
        working = [
            # Two, so that a flash is read at once while another core reads the one before it.
            *(self._start(partial(lanes.run, "short")) for _ in range(2)),
            self._start(partial(lanes.run, "long")),
            self._start(writer.run),
        ]
        self._start(partial(chores.repeat, "kafka", chores.measure_lag))
        self._start(partial(chores.repeat, "models", extractor.backend.check))
        heartbeat = self._start(partial(chores.repeat, "database", chores.beat))
        try:
            self._guard(partial(self._read, reader))
        finally:
            health.stopping.set()
            self._backlog.close()
            if not _join(working, FINISH_SECONDS):
                log.warning("out of time; unfinished messages will be read again")
            _join([heartbeat], 1)  # or its last beat could follow the sign-off
            _join([self._start(reader.close), self._start(chores.sign_off)], LEAVE_SECONDS)
            log.info("stopped")

    def _read(self, reader: Reader) -> None:
        reader.subscribe()
        stalled = False
        while not self._ending():
            stalls = self._health.stalls()
            if stalls and not stalled:
                log.error("stuck; reading stops, so that others get the partitions", parts=stalls)
            stalled = bool(stalls)
            if stalled:
                time.sleep(TURN_SECONDS)
                continue
            with self._health.watch("reader"):
                reader.turn()

    def _ending(self) -> bool:
        if self._stop_asked or self._failures:
            self._health.stopping.set()
        return self._health.stopping.is_set()

    def _start(self, work: Callable[[], None]) -> threading.Thread:
        # A daemon: a call that hangs must not keep the process from ending.
        thread = threading.Thread(target=self._guard, args=(work,), daemon=True)
        thread.start()
        self._threads.append(thread)
        return thread

    def _guard(self, work: Callable[[], None]) -> None:
        try:
            work()
        except Stopped:
            pass
        except FineventsError as error:
            self._failures.append(error)
        except Exception as error:
            self._failures.append(FineventsError(f"the worker failed: {locate(error)}"))


def _join(threads: list[threading.Thread], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    for thread in threads:
        thread.join(max(0, deadline - time.monotonic()))
    return not any(thread.is_alive() for thread in threads)
