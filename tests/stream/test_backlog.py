from concurrent.futures import ThreadPoolExecutor

from hypothesis import given
from hypothesis import strategies as st

from finevents.messages import News
from finevents.stream import backlog as limits
from finevents.stream.backlog import LONG_CHARACTERS, Backlog, Job
from finevents.stream.offsets import Ledger, Receipt


def job(name, characters=10, value=b""):
    return Job(Receipt(0, 0), None, value, news=News(id=name, text="字" * characters))


def filled(*jobs):
    backlog = Backlog()
    for each in jobs:
        backlog.add(each)
    return backlog


def test_a_flash_overtakes_a_long_document():
    long, flash = job("long", LONG_CHARACTERS + 1), job("flash")
    backlog = filled(long, flash)
    assert backlog.take("short", 1000) == [flash]
    assert backlog.take("long", 1000) == [long]


def test_a_correction_never_overtakes_the_version_before_it():
    long, correction, other = job("a", LONG_CHARACTERS + 1), job("a"), job("b")
    backlog = filled(long, correction, other)
    assert backlog.take("short", 1000) == [other]
    backlog.finish(backlog.take("long", 1000))
    assert backlog.take("short", 1000) == [correction]


def test_a_lane_keeps_its_order_when_a_later_batch_is_extracted_first():
    jobs = [job(name) for name in "abc"]
    backlog = filled(*jobs)
    first, given_up, last = (backlog.take("short", 1) for _ in jobs)
    with ThreadPoolExecutor() as threads:
        threads.submit(backlog.extracted, "short", last)
        assert backlog.take_extracted(0.1) == []
        backlog.extracted("short", first)
        backlog.abandon("short", given_up)
    assert backlog.take_extracted(0) == first + last


def test_a_batch_is_bounded_by_characters_and_by_count():
    backlog = filled(*(job(str(number), 400) for number in range(300)))
    assert len(backlog.take("short", 1000)) == 2
    assert len(backlog.take("short", 1)) == 1
    assert len(backlog.take("short", 10**6)) == limits.MAX_BATCH_JOBS


def test_it_is_full_by_count_or_by_bytes_until_jobs_finish():
    many = [job(str(number)) for number in range(limits.MAX_JOBS)]
    for jobs in (many, [job("heavy", value=bytes(limits.MAX_BYTES))]):
        backlog = filled(*jobs)
        batch = backlog.take("short", 10)
        assert not backlog.wait_for_room(0)
        backlog.finish(batch)
        assert backlog.wait_for_room(0)


def test_closing_hands_out_nothing_more_and_drains_when_the_rest_is_finished():
    backlog = filled(job("a"), job("b"))
    batch = backlog.take("short", 10)
    backlog.close()
    assert backlog.take("short", 10) == []
    backlog.extracted("short", batch)
    assert not backlog.drained
    backlog.finish(backlog.take_extracted(0))
    assert backlog.drained


@given(st.sets(st.integers(0, 60), min_size=1).flatmap(lambda s: st.permutations(sorted(s))))
def test_a_commit_never_passes_an_unfinished_message(finishing_order):
    ledger = Ledger(0, None)
    receipts = {offset: ledger.open(offset) for offset in sorted(finishing_order)}
    committed = 0
    for offset in finishing_order:
        receipts.pop(offset).done = True
        committed = ledger.advance() or committed
        assert all(committed <= unfinished for unfinished in receipts)
    assert committed == max(finishing_order) + 1
