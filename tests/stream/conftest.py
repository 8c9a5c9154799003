import sys
from pathlib import Path

import pytest

from benchmarks.audit import audit
from benchmarks.fleet import Fleet

LAUNCHER = Path(__file__).with_name("launcher.py")


class CheckedFleet(Fleet):
    def __init__(self, kafka, database_url, folder, extractor):
        super().__init__(kafka, database_url, folder)
        self.extractor = extractor
        # The launcher's lasting faults last while this file exists.
        self.switch = folder / "switch"

    def start_with(self, fault, **settings):
        """A worker whose code the launcher has wrapped with one of its faults."""
        return self.start([sys.executable, str(LAUNCHER), fault], **settings)

    def start_ready(self, **settings):
        worker = self.start(**settings)
        self.wait_for(worker.is_ready)
        return worker

    def verify(self, dead_letters=0, group="finevents"):
        """In the end, the rows and the topic hold exactly the events of `extract`."""
        self.settle(group=group)
        result = audit(self, self.extractor)
        assert result.faults == {}
        assert self.count("dead_letters") == dead_letters
        return result


@pytest.fixture
def fleet(kafka, database_url, tmp_path, extractor):
    with CheckedFleet(kafka, database_url, tmp_path, extractor) as fleet:
        yield fleet
