"""Candidate sentences for annotation, found by keywords that word2vec has widened."""

import random
import re
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from finevents.errors import BadInputError
from finevents.messages import News
from finevents.text.document import Document
from finevents.text.folding import fold
from finevents.text.windows import WINDOW, sentences
from finevents.values.patterns import any_of
from finevents_training.data.word2vec import Vectors

_SHORTEST_SENTENCE = 8
_WORD = re.compile(r"[一-鿿]{2,}")  # single characters and numbers would match nearly everywhere
_WORDS_TO_TRAIN_ON = 2_000_000  # a smaller corpus is read more often


def sentences_of(items: Iterable[News]) -> list[str]:
    """Each distinct sentence that a model can read whole, free of markup."""
    found = {}
    for item in items:
        document = Document(item.text, item.title)
        for start, end in sentences(document.text):
            if _SHORTEST_SENTENCE <= end - start <= WINDOW:
                found[document.text[start:end].strip()] = document.plain[start:end].strip()
    return [" ".join(sentence.split()) for sentence in found.values()]


def train_vectors(corpus: Sequence[str], seeds: Iterable[str], seed: int) -> Vectors:
    """word2vec on the corpus, cut into words so that each seed keyword stays whole."""
    import rjieba
    from gensim.models import Word2Vec

    keyword = re.compile(f"({any_of(seeds)})")
    cut = [
        [
            word
            for i, part in enumerate(keyword.split(fold(sentence)))
            for word in ([part] if i % 2 else rjieba.cut(part))
        ]
        for sentence in corpus
    ]
    epochs = min(max(_WORDS_TO_TRAIN_ON // (sum(map(len, cut)) + 1), 5), 30)
    model = Word2Vec(sg=1, min_count=3, seed=seed, workers=1)  # more would not be repeatable
    model.build_vocab(cut)
    if not len(model.wv):
        raise BadInputError(
            "too little text to train word vectors on; give --vectors, or --widen 0"
        )
    model.train(cut, total_examples=len(cut), epochs=epochs)
    return {word: model.wv[word] for word in model.wv.index_to_key}


def widen(seeds: Sequence[str], vectors: Vectors, count: int) -> list[str]:
    """The seeds, and the `count` words nearest to each that the seeds would not find anyway."""
    words = [w for w in vectors if _WORD.fullmatch(w) and not any(seed in w for seed in seeds)]
    keywords = list(seeds)
    if words:
        matrix = np.stack([vectors[word] for word in words])
        matrix /= np.linalg.norm(matrix, axis=1, keepdims=True).clip(min=1e-9)
        for seed in (seed for seed in seeds if seed in vectors):
            keywords += [words[i] for i in np.argsort(-(matrix @ vectors[seed]))[:count]]
    return list(dict.fromkeys(keywords))


def candidates(
    corpus: Sequence[str], keywords: Mapping[str, Sequence[str]], limit: int, seed: int
) -> list[str]:
    """For each type, a sample of at most `limit` sentences with one of its keywords."""
    rng, folded, chosen = random.Random(seed), list(map(fold, corpus)), []
    for words in keywords.values():
        pattern = re.compile(any_of(words))
        matching = [corpus[i] for i, sentence in enumerate(folded) if pattern.search(sentence)]
        chosen += rng.sample(matching, min(limit, len(matching)))
    return list(dict.fromkeys(chosen))
