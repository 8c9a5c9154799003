"""Teaches a new encoder the language, by having it predict what BERT's lower layers make of a text.

BERT reads each text once and is never trained, which a CPU can afford.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random

import torch
from pydantic import BaseModel, Field
from rich.console import Console
from rich.progress import track
from torch import Tensor, nn
from torch.nn import functional

from finevents.extraction.mentions import window_tokens
from finevents.inference.vocabulary import PAD, Vocabulary
from finevents.text.windows import sentences, windows
from finevents_training.loop import Schedule
from finevents_training.networks.pretrained import PretrainedEncoder

_COMPONENTS = 256  # of BERT's vectors, which keeps two million of them within a gigabyte
_FITTED_ON = 24  # batches

Lesson = tuple[Tensor, Tensor]  # tokens, and a vector for each that is not padding


class Imitation(BaseModel, frozen=True, extra="forbid"):
    """A recipe's `[imitation]` table."""

    layers: int = Field(ge=1)  # of BERT
    characters: int = Field(ge=1)  # that BERT reads
    batch_tokens: int = Field(ge=1)  # added to each training step
    weight: float = Field(gt=0)

    def lessons(
        self,
        encoder: str,
        vocabulary: Vocabulary,
        texts: Sequence[str],
        schedule: Schedule,
        saved: Path,
    ) -> list[Lesson]:
        """Kept in `saved`, so that a resumed run does not read everything again."""
        if not saved.exists():
            batches = list(self._batches(vocabulary, texts))
            Random(0).shuffle(batches)
            bert = PretrainedEncoder(encoder, vocabulary, self.layers).eval()
            saved.parent.mkdir(parents=True, exist_ok=True)
            torch.save(_read(bert, batches, schedule), unfinished := saved.with_suffix(".tmp"))
            unfinished.replace(saved)
        lessons: list[Lesson] = torch.load(saved, weights_only=True, mmap=True)
        return lessons

    def _batches(self, vocabulary: Vocabulary, texts: Sequence[str]) -> Iterator[Tensor]:
        rows, left = [], self.characters
        for sentence in _most_novel_first(texts):
            rows += [window_tokens(vocabulary, sentence, window) for window in windows(sentence)]
            if (left := left - len(sentence)) <= 0:
                break
        rows.sort(key=len, reverse=True)
        while rows:
            count = max(self.batch_tokens // len(rows[0]), 1)
            batch, rows = [torch.from_numpy(row) for row in rows[:count]], rows[count:]
            yield nn.utils.rnn.pad_sequence(batch, batch_first=True, padding_value=PAD)


def _most_novel_first(texts: Sequence[str]) -> list[str]:
    """Sentences, by their share of character triples that no earlier one has: boilerplate last."""
    every = [text[start:end] for text in texts for start, end in sentences(text)]
    Random(0).shuffle(every)
    seen: set[str] = set()
    novelty: dict[str, float] = {}
    for sentence in every:
        triples = (sentence[at : at + 3] for at in range(len(sentence) - 2))
        new = {triple for triple in triples if triple.isalpha()} - seen
        novelty.setdefault(sentence, len(new) / (len(sentence) + 10))
        seen |= new
    return sorted(novelty, key=novelty.__getitem__, reverse=True)


@torch.no_grad()
def _read(bert: PretrainedEncoder, batches: list[Tensor], schedule: Schedule) -> list[Lesson]:
    device = schedule.torch_device()
    bert.to(device)

    def vectors(tokens: Tensor) -> Tensor:
        tokens = tokens.to(device)
        found: Tensor = bert(tokens)[tokens != PAD]
        return found

    console = Console(stderr=True)
    with schedule.autocast():
        sample = torch.cat([vectors(tokens) for tokens in batches[:_FITTED_ON]]).float()
    mean = sample.mean(0)
    _, spread, axes = torch.linalg.svd(sample - mean, full_matrices=False)
    # Half whitened, or a few wide components would be all that is learned.
    basis = axes[:_COMPONENTS].T * (spread[0] / spread[:_COMPONENTS].clamp(min=1e-3)).sqrt()
    shown = track(batches, "BERT", console=console, transient=True, disable=not console.is_terminal)
    with schedule.autocast():
        return [(t, ((vectors(t) - mean) @ basis).bfloat16().cpu()) for t in shown]


class Imitator(nn.Module):
    def __init__(self, width: int, lessons: list[Lesson], weight: float) -> None:
        super().__init__()
        self._lessons, self._weight = lessons, weight
        self.predict = nn.Sequential(
            nn.Linear(width, 2 * width), nn.ReLU(), nn.Linear(2 * width, lessons[0][1].shape[1])
        )

    def loss(self, encoder: nn.Module, device: torch.device) -> Tensor:
        lesson = self._lessons[int(torch.randint(len(self._lessons), ()))]
        tokens, wanted = (part.to(device) for part in lesson)
        predicted = self.predict(encoder(tokens)[tokens != PAD])
        likeness = functional.cosine_similarity(predicted.float(), wanted.float())
        return self._weight * (1 - likeness).mean()
