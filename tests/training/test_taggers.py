"""Each head overfits a tiny set, and its exported graph finds the same spans."""

import onnxruntime
import pytest
import torch

from finevents.extraction.piee.reader import TaggingReader
from finevents.extraction.records import Passage
from finevents.inference.bundle import Bundle, Manifest, ModelSpec
from finevents.inference.local import LocalBackend
from finevents.resources import RECIPES
from finevents.text.document import Document
from finevents.text.windows import windows
from finevents_training.data.labelled import LabelledSet, Scope
from finevents_training.export.repository import served_graph
from finevents_training.loop import train
from finevents_training.recipe import load_recipe
from finevents_training.tagger import TaggerTask
from tests.support.training import CATALOGUE, labelled, tiny_set

TAGGERS = [
    path.stem
    for path in sorted(RECIPES.glob("*.toml"))
    if not path.stem.startswith(("default", "piee-detector"))
]


def small_task(name, tiny_bert, sets=None):
    small = {"hidden": 32, "embedding_width": 16, "batch_size": 8, "dropout": 0}
    small |= {"learning_rate": 5e-3 if name == "idcnn-crf" else 2e-2, "encoder_learning_rate": 3e-3}
    if load_recipe(name).encoder:
        small |= {"encoder": tiny_bert, "learning_rate": 1e-2}
    steps = 400 if name == "piee-mrc" else 150  # it has a row for each role
    recipe = load_recipe(name, small, {"training": {"steps": steps, "evaluations": 1}})
    return TaggerTask(recipe, sets or [tiny_set()], CATALOGUE), recipe.training


def spans(reader, texts):
    types = {"share_pledge": 1.0, "stake_decrease": 1.0}
    documents = [Document(text) for text in texts]
    found = reader.read([Passage(each, windows(each.text), types) for each in documents])
    return [
        [(r.type, {role: [m[:2] for m in ms] for role, ms in r.arguments.items()}) for r in records]
        for records in found
    ]


@pytest.mark.parametrize(
    "name", ["piee-crf", "piee-mrc", "piee-biaffine", "multicnn", "bilstm-crf", "idcnn-crf"]
)
def test_overfits_and_exports_the_same_spans(name, tiny_bert, tmp_path):
    task, schedule = small_task(name, tiny_bert)
    assert train(task, schedule).best == 1

    texts = [document.text for document in tiny_set().dev]
    expected = spans(task.reader(), texts)
    spec = task.export(tmp_path)
    unused = ModelSpec(name=spec.name, version=spec.version, types=())
    manifest = Manifest(name="tiny", min_confidence=0, detector=unused, extractors=(spec,))
    bundle = Bundle(tmp_path, manifest, CATALOGUE)
    bundle.graph(spec).parent.mkdir()
    bundle.graph(spec).write_bytes(served_graph(bundle, spec, "cpu").SerializeToString())
    reader = TaggingReader(bundle, spec, LocalBackend(bundle))
    assert spans(reader, texts) == expected
    assert spans(reader, ["涨" * 1200, *texts])[1:] == expected  # beside rows of the full length
    assert spans(reader, []) == []
    onnxruntime.InferenceSession(served_graph(bundle, spec, "gpu").SerializeToString())


@pytest.mark.parametrize("name", TAGGERS)
def test_every_recipe_learns_in_mixed_precision_whatever_the_padding(name, tiny_bert):
    task, _ = small_task(name, tiny_bert)
    batch = next(task.batches(0))
    wider = {
        key: torch.nn.functional.pad(value, (0, 9))
        if value.shape == batch["tokens"].shape
        else value
        for key, value in batch.items()
    }
    torch.testing.assert_close(task.loss(wider), task.loss(batch), rtol=1e-4, atol=1e-4)
    with torch.autocast("cpu", torch.bfloat16):
        loss = task.loss(batch)
    loss.backward()
    assert all(p.grad is not None and p.grad.isfinite().all() for p in task.module.parameters())


@pytest.mark.parametrize(("name", "layer"), [("piee-crf", "emit"), ("piee-biaffine", "linear")])
def test_a_role_that_a_set_does_not_label_is_not_taught_to_be_absent(name, layer, tiny_bert):
    documents = [labelled("林澈将9万股质押给青禾银行。", "share_pledge", pledgor="林澈")]
    narrow = LabelledSet("narrow", documents, [], Scope.of(documents, CATALOGUE))
    task, _ = small_task(name, tiny_bert, [tiny_set(), narrow])
    task.loss(task.batches.collate(task.batches.positive[-1:])).backward()
    taught = (getattr(task.module.head, layer).bias.grad != 0).tolist()
    by_role = taught[1::2] if name == "piee-crf" else taught[1:]
    assert dict(zip(["holder", "pledgee", "pledgor", "shares"], by_role, strict=True)) == {
        "holder": True,
        "pledgee": False,
        "pledgor": True,
        "shares": False,
    }


def test_the_unlabelled_rows_of_a_partial_document_are_not_negatives(tiny_bert):
    text = "林澈减持9万股。其后，远岫投资减持7万股。"
    document = labelled(text, "stake_decrease", holder="林澈").model_copy(update={"partial": True})
    partial = LabelledSet("partial", [document], [], Scope.of([document], CATALOGUE))
    task, _ = small_task("piee-crf-no-prior", tiny_bert, [partial])
    known = next(task.batches(0))["known"][0, 2:]
    assert known[text.index("林")] and not known[text.index("远")]
