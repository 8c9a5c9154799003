"""The default recipe, in miniature: it learns a tiny set, and its bundle gives those records."""

import pytest

from finevents import Extractor
from finevents_training.bundling import Workshop
from finevents_training.data.labelled import LabelledDocument, write_documents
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


def train_bundle(folder, encoder, recipe):
    shares = dict.fromkeys(load_recipe("default-distilled").student.shares, 0)
    stage = {"shares": shares, "batch_tokens": 512, "linker_width": 48, "linker_layers": 1}
    stage |= {"encoder_rate": 4e-3, "head_rate": 4e-3, "dropout": 0}
    quick = {
        "workers": 0,
        "evaluations": 1,
        "steps": 250,
        "warm_up": 0.05,
        "mixed_precision": False,
    }
    small = {
        "encoder": encoder,
        "student": stage | {"layers": "cac", "width": 32, "hidden": 64, "heads": 1},
        "training": quick,
        "detector": {"embeddings": None, "hidden": 32, "batch_size": 8, "training": quick},
    }
    if load_recipe(recipe).teacher:
        small |= {"teacher": stage, "teacher_training": quick}
    for part in ("train", "dev"):
        write_documents(folder / f"tiny.{part}.jsonl", DOCUMENTS)
    Workshop(load_recipe(recipe, small), folder, folder / "bundle").train("tiny")
    return folder / "bundle"


@pytest.mark.parametrize("recipe", ["default", "default-distilled"])
def test_the_exported_student_gives_the_records_that_it_learned(tmp_path, tiny_bert, recipe):
    with Extractor(train_bundle(tmp_path, tiny_bert, recipe)) as extractor:
        for document in DOCUMENTS:
            found = [
                (
                    event.type,
                    {role: [a.text for a in each] for role, each in event.arguments.items()},
                )
                for event in extractor.extract(document.text)
            ]
            assert found == [(event.type, event.arguments) for event in document.events]
