"""The CRF against brute force over every path."""

from itertools import pairwise, product

import numpy as np
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from finevents.extraction.piee.decoders import marginals, viterbi
from finevents_training.networks.crf import log_partition, negative_log_likelihood

TAGS = 3
cases = given(st.integers(0, 10**6), st.integers(1, 6))
quick = settings(max_examples=30)


def random_crf(seed, length):
    rng = np.random.default_rng(seed)
    emissions, transitions = rng.normal(0, 4, (length, TAGS)), rng.normal(0, 2, (TAGS, TAGS))
    scores = {
        path: emissions[range(length), path].sum() + sum(transitions[m] for m in pairwise(path))
        for path in product(range(TAGS), repeat=length)
    }
    return emissions, transitions, scores


@quick
@cases
def test_viterbi_finds_the_best_path(seed, length):
    emissions, transitions, scores = random_crf(seed, length)
    tags = np.argsort(-emissions)
    path = viterbi(tags[None], np.take_along_axis(emissions, tags, 1)[None], transitions)[0]
    assert tuple(tags[range(length), path]) == max(scores, key=scores.get)


@quick
@cases
def test_a_tags_confidence_is_the_share_of_the_paths_through_it(seed, length):
    emissions, transitions, scores = random_crf(seed, length)
    expected = np.zeros_like(emissions)
    for path, score in scores.items():
        expected[range(length), path] += np.exp(score)
    tags = np.tile(np.arange(TAGS), (1, length, 1))
    found = marginals(tags, emissions[None], transitions)[0]
    np.testing.assert_allclose(found, expected / expected.sum(1, keepdims=True))


@quick
@cases
def test_the_likelihood_is_the_path_against_all_paths(seed, length):
    emissions, transitions, scores = random_crf(seed, length)
    path = list(scores)[seed % len(scores)]
    loss = negative_log_likelihood(
        torch.tensor(emissions[None]).float(),
        torch.tensor([path]),
        torch.tensor(transitions).float(),
    )
    expected = np.logaddexp.reduce(list(scores.values())) - scores[path]
    np.testing.assert_allclose(loss, [expected], atol=1e-3)


def test_long_confident_rows_neither_overflow_nor_underflow():
    emissions, transitions = torch.randn(2, 511, 9) * 60, torch.randn(9, 9) * 5
    alpha = emissions[:, 0]
    for step in emissions.unbind(1)[1:]:
        alpha = (alpha[:, :, None] + transitions).logsumexp(1) + step
    torch.testing.assert_close(
        log_partition(emissions, transitions), alpha.logsumexp(1), rtol=1e-5, atol=0
    )
