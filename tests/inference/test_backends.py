"""One suite for both backends."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from finevents.inference.local import Graph, LocalBackend
from tests.support.tiny_bundle import random_rows


@pytest.fixture(params=["local", "triton"])
def backend(request, tiny, connect):
    if request.param == "local":
        return LocalBackend(tiny)
    return connect(tiny, request.getfixturevalue("tiny_server").url, triton_timeout=120)


@pytest.fixture(scope="module")
def assert_right(tiny):
    """Compares the encoder's results with those of its graph on each row alone."""
    graph = Graph(tiny.graph(tiny.manifest.extractors[0]))

    def check(rows, results):
        for row, result in zip(rows, results, strict=True):
            expected = graph({"tokens": row[np.newaxis]})["states"][0]
            assert result["length"].item() == len(row)
            assert np.allclose(result["states"][: len(row)], expected, atol=1e-5)

    return check


def test_it_is_ready_and_takes_no_rows(backend, tiny):
    backend.check()
    assert backend.run(tiny.manifest.detector, []) == []


def test_rows_of_any_length_come_back_in_order(backend, tiny, assert_right):
    rows = random_rows(1, [500, 1, 33, 32, 500, 7, 129, 512] + [20] * 150)
    assert_right(rows, backend.run(tiny.manifest.extractors[0], rows))


def test_bags_of_windows_are_padded_on_both_axes(backend, tiny):
    detector = tiny.manifest.detector
    bags = [random_rows(count, [count * 11], [count])[0] for count in (1, 5, 7, 2)]
    graph = Graph(tiny.graph(detector))
    for bag, result in zip(bags, backend.run(detector, bags), strict=True):
        assert np.allclose(result["scores"], graph({"tokens": bag[np.newaxis]})["scores"][0])


def test_every_thread_gets_its_own_answers(backend, tiny, assert_right):
    calls = [random_rows(seed, range(1 + seed, 200, 37)) for seed in range(32)]
    with ThreadPoolExecutor(16) as pool:
        answers = list(pool.map(lambda rows: backend.run(tiny.manifest.extractors[0], rows), calls))
    for rows, results in zip(calls, answers, strict=True):
        assert_right(rows, results)


def test_answers_beyond_the_default_size_limit_of_grpc(backend, tiny, assert_right):
    rows = random_rows(2, [500] * 40)
    results = backend.run(tiny.manifest.extractors[0], rows)
    assert sum(result["states"].nbytes for result in results) > 34_000_000
    assert_right(rows, results)
