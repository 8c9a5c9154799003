from hypothesis import given
from hypothesis import strategies as st

from finevents.text.windows import MAX_VALUE, PASSAGE, WINDOW, passages, sentences, windows

runs = st.tuples(st.integers(0, 700), st.sampled_from(["。", "\n", ",", ""]))
texts = st.lists(runs, max_size=30).map(lambda found: "".join("字" * n + end for n, end in found))


@given(texts)
def test_each_position_belongs_to_one_window_of_bounded_length(text):
    found = windows(text)
    assert [position for window in found for position in window.own] == list(range(len(text)))
    assert all(w.start <= w.own.start < w.own.stop <= w.end <= w.start + WINDOW for w in found)


@given(texts)
def test_a_value_is_whole_in_the_window_where_it_begins(text):
    for window in windows(text):
        value = text[window.own.stop - 1 :][:MAX_VALUE].split("。")[0]
        assert window.own.stop - 1 + len(value) <= window.end


@given(texts)
def test_neighbouring_windows_share_a_passage_that_has_the_opening(text):
    every, found = windows(text), passages(text)
    assert all(len(passage) <= PASSAGE and passage[0] == every[0] for passage in found)
    for index in range(len(every)):
        assert any(set(every[index : index + 2]) <= set(passage) for passage in found)


@given(texts)
def test_sentences_cover_the_text(text):
    assert "".join(text[start:end] for start, end in sentences(text)) == text
