import pytest

from finevents.files.read_ahead import batches


def test_nothing_is_lost_and_little_is_read_ahead():
    produced = []
    source = (produced.append(number) or number for number in range(1000))
    seen = []
    for batch in batches(source, lambda _: 1, 10):
        seen += batch
        assert len(batch) <= 10 and len(produced) <= len(seen) + 10
    assert seen == list(range(1000))


def test_a_failure_comes_after_what_was_read_before_it():
    seen = []
    with pytest.raises(ZeroDivisionError):
        for batch in batches((6 // number for number in (3, 2, 0)), lambda _: 1, 10):
            seen += batch
    assert seen == [2, 3]
