"""The default recipe, in miniature: it learns a tiny set, and its bundle gives those records."""

import torch

from finevents import Extractor
from finevents.inference.vocabulary import PAD, RESERVED
from finevents_training.bundling import Workshop
from finevents_training.data.labelled import LabelledDocument, write_documents
from finevents_training.linked.encoder import CompactEncoder
from finevents_training.linked.finder import MentionFinder
from finevents_training.linked.network import Network
from finevents_training.recipe import load_recipe
from tests.support.training import tiny_set

TWO_SALES = LabelledDocument(
    id="two",
    text="股东北辰证券减持52万股，股东林澈减持300万股。",
    events=[
        {"type": "stake_decrease", "arguments": {"holder": [holder], "shares": [shares]}}
        for holder, shares in [("北辰证券", "52万"), ("林澈", "300万")]
    ],
)
DOCUMENTS = [*tiny_set().train, TWO_SALES]


def train_bundle(folder, encoder):
    quick = {"evaluations": 1, "steps": 300, "warm_up": 0.05, "mixed_precision": False}
    small = {
        "encoder": encoder,
        "shares": dict.fromkeys(load_recipe("default").shares, 0),
        "extractor": {"layers": "cac", "width": 32, "hidden": 64, "heads": 1}
        | {"batch_tokens": 400, "linker_width": 48, "linker_layers": 1}
        | {"encoder_rate": 4e-3, "head_rate": 4e-3},
        "imitation": {"batch_tokens": 64, "weight": 1},
        "training": quick,
        "detector": {"embeddings": None, "hidden": 32, "batch_size": 8, "training": quick},
    }
    for part in ("train", "dev"):
        write_documents(folder / f"tiny.{part}.jsonl", DOCUMENTS)
    Workshop(load_recipe("default", small), folder, folder / "bundle").train("tiny")
    return folder / "bundle"


def test_the_exported_extractor_gives_the_records_that_it_learned(tmp_path, tiny_bert):
    with Extractor(train_bundle(tmp_path, tiny_bert)) as extractor:
        for document in DOCUMENTS:
            found = [
                (
                    event.type,
                    {role: [a.text for a in each] for role, each in event.arguments.items()},
                )
                for event in extractor.extract(document.text)
            ]
            assert found == [(event.type, event.arguments) for event in document.events]


def test_a_row_reads_the_same_beside_rows_of_other_lengths():
    torch.manual_seed(0)
    encoder = CompactEncoder(torch.nn.Embedding(50, 32), "cac", 64, 1, 0)
    torch.nn.init.normal_(encoder.pairs.table.weight)
    network = Network(MentionFinder(encoder, 32, 12), torch.nn.Identity()).eval()
    lengths = torch.tensor([20, 160, 75, 150, 9])
    real = torch.arange(160) < lengths[:, None]
    tokens = torch.randint(RESERVED, 50, real.shape).masked_fill(~real, PAD)
    states, _ = network.find(tokens, real)
    for row, found, length in zip(tokens, states, lengths, strict=True):
        assert torch.allclose(found[:length], encoder(row[None, :length])[0], atol=1e-4)
