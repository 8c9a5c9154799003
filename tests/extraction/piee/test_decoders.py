import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from finevents.extraction.piee import layout
from finevents.extraction.piee.decoders import decode_biaffine, decode_mrc
from finevents.inference.vocabulary import Vocabulary
from finevents.text.windows import MAX_VALUE, windows


def test_an_mrc_span_has_no_other_boundary_inside():
    boundaries = np.zeros((12, 2))
    boundaries[[1, 3, 8, 11], 0] = boundaries[[4, 6, 8, 11], 1] = 0.9
    spans = decode_mrc({"boundaries": boundaries}, length=10)
    assert [span[:2] for span in spans] == [(3, 5), (8, 9)]


def test_biaffine_spans_that_cross_hold_or_sit_inside_a_better_one_are_dropped():
    spans = [(4, 8), (6, 10), (3, 9), (5, 6), (8, 10), (0, 2)]
    output = {
        "spans": np.array([start * MAX_VALUE + end - start - 1 for start, end in spans]),
        "labels": np.arange(1, 7),
        "scores": np.array([0.9, 0.8, 0.7, 0.6, 0.5, 0]),
    }
    assert [span[:3] for span in decode_biaffine(output, 12)] == [(4, 8, 1), (8, 10, 5)]


@given(st.integers(1, 1200), st.integers(0, 128))
def test_rows_fit_the_encoder_and_answer_for_every_character_once(length, prompt_length):
    text, prompt = "涨" * length, "问" * prompt_length
    parts = [part for window in windows(text) for part in layout.fitted(window, prompt)]
    assert [offset for part in parts for offset in part.own] == list(range(length))
    rows = [layout.row(Vocabulary("涨"), prompt, text, part)[0] for part in parts]
    assert max(map(len, rows)) <= layout.MAX_ROW
