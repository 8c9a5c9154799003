"""A bundle of untrained models, small enough to export and serve in a moment."""

import shutil
from importlib.resources import files

import numpy as np
import torch
from torch import nn

from finevents.inference.bundle import (
    CATALOGUE,
    MANIFEST,
    Bundle,
    ExtractorSpec,
    Manifest,
    ModelSpec,
)
from finevents.inference.vocabulary import Vocabulary
from finevents_training.export import write_model, write_repository

VOCABULARY = Vocabulary("".join(map(chr, range(0x4E00, 0x4F00))))
WIDTH = 512


class Encoder(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed = nn.Embedding(len(VOCABULARY), 128)
        self.mix = nn.Linear(128, WIDTH)

    def forward(self, tokens):
        states = self.mix(self.embed(tokens)) * (tokens != 0)[..., None]
        return states, (tokens != 0).sum(1, keepdim=True)


class Detector(Encoder):
    def forward(self, tokens):
        return (super().forward(tokens)[0][..., :2].relu().amax((1, 2)).tanh(),)


def random_rows(seed, lengths, windows=()):
    random = np.random.default_rng(seed)
    return [random.integers(1, len(VOCABULARY), (*windows, n), np.int32) for n in lengths]


def write_tiny_bundle(folder, seed=0):
    torch.manual_seed(seed)
    windows, rows = random_rows(0, [20, 90], [3]), random_rows(0, [20, 900])
    detector = write_model(folder, "detector", Detector(), windows, ["scores"], VOCABULARY)
    encoder = write_model(folder, "encoder", Encoder(), rows, ["states", "length"], VOCABULARY)
    types = ("share_pledge", "stake_decrease")
    extractor = ExtractorSpec(name="encoder", version=encoder, types=types, decoder="mentions")
    manifest = Manifest(
        name=f"tiny-{seed}",
        min_confidence=0.5,
        detector=ModelSpec(name="detector", version=detector, types=types),
        extractors=(extractor,),
    )
    (folder / MANIFEST).write_text(manifest.model_dump_json())
    shutil.copy(files("finevents") / CATALOGUE, folder)
    bundle = Bundle.load(folder)
    write_repository(bundle, "cpu", folder, instances=1)
    return bundle
