import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from finevents.inference.padding import MAX_BATCH_ROWS, batches, bucket, unbatch


def test_windows_fall_into_a_few_lengths_that_fit_bert():
    rows = [np.ones(length, np.int32) for length in range(1, 513)]
    lengths = {batch.tokens.shape[1] for batch in batches(rows, 4096)}
    assert lengths == {32, 48, 64, 96, 128, 192, 256, 384, 512}


@given(st.integers(1, 10**6))
def test_padding_is_less_than_a_third(length):
    assert length <= bucket(length) < 1.5 * length


@given(
    shapes=st.lists(st.tuples(st.integers(1, 9), st.integers(1, 70)), max_size=90),
    max_tokens=st.integers(1, 5000),
)
def test_every_row_comes_back_in_its_place_padded_as_if_alone(shapes, max_tokens):
    rows = [np.full(shape, place + 1, np.int32) for place, shape in enumerate(shapes)]
    results = {}
    for batch in batches(rows, max_tokens):
        assert len(batch.places) == 1 or batch.tokens.size <= max_tokens
        assert len(batch.places) <= MAX_BATCH_ROWS
        results |= unbatch(batch, {"echo": batch.tokens})
    assert len(results) == len(rows)
    for place, row in enumerate(rows):
        (alone,) = batches([row], max_tokens)
        echo = results[place]["echo"]
        assert np.array_equal(echo, alone.tokens[0])
        assert np.array_equal(echo[: row.shape[0], : row.shape[1]], row)
        assert echo.sum() == row.sum()
