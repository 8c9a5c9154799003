"""Character embeddings: from a word2vec text file, from an encoder's own, or random."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor, nn

from finevents.errors import BadInputError
from finevents.inference.vocabulary import PAD, UNKNOWN, Vocabulary
from finevents.text.folding import fold
from finevents_training.data.labelled import LabelledSet
from finevents_training.data.word2vec import read_vectors
from finevents_training.networks.pretrained import (
    pretrained_embeddings,
    pretrained_vocabulary,
    vocabulary_of,
)


def training_vocabulary(
    sets: Sequence[LabelledSet], source: str | None, more: str = ""
) -> Vocabulary:
    """The characters of the training texts, and those that a pretrained encoder knows."""
    texts = [f"{doc.title or ''}{doc.text}" for labelled in sets for doc in labelled.train]
    texts.append(more)
    if source and not Path(source).is_file():
        return pretrained_vocabulary(source, texts)
    return vocabulary_of(texts)


def character_embedding(source: str | None, vocabulary: Vocabulary, width: int) -> nn.Embedding:
    """`source` is a file of vectors, or an encoder's name or folder.

    Wider vectors are cut to their principal components, and what is missing starts at random.
    """
    embedding = nn.Embedding(len(vocabulary), width)
    table = embedding.weight.detach()
    if source:
        if Path(source).is_file():
            ids, vectors = _from_file(Path(source), vocabulary)
        else:
            ids, vectors = torch.arange(len(vocabulary)), pretrained_embeddings(source, vocabulary)
        centred = vectors - vectors.mean(0)
        directions = torch.linalg.eigh(centred.T @ centred).eigenvectors.flip(1)
        reduced = centred @ directions[:, :width]
        table[ids, : reduced.shape[1]] = reduced / reduced.std().clamp(min=1e-6)
    table[PAD] = 0
    return embedding


def _from_file(path: Path, vocabulary: Vocabulary) -> tuple[Tensor, Tensor]:
    by_id = {}
    for character, vector in read_vectors(path, keep=lambda word: len(word) == 1).items():
        token = int(vocabulary.encode(fold(character))[0])
        if token != UNKNOWN and (token not in by_id or fold(character) == character):
            by_id[token] = torch.from_numpy(vector)
    if len(by_id) < 2:
        raise BadInputError(f"{path} has no vectors for the characters of the training data")
    return torch.tensor(list(by_id)), torch.stack(list(by_id.values()))
