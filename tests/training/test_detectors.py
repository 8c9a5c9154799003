import numpy as np
import onnxruntime
import pytest
import torch

from finevents.errors import BadInputError
from finevents.inference.padding import pad_to
from finevents_training.detector import DetectorTask
from finevents_training.loop import train
from finevents_training.networks.embeddings import character_embedding
from finevents_training.networks.pretrained import vocabulary_of
from finevents_training.recipe import load_recipe
from tests.support.training import CATALOGUE, labelled, tiny_set


def small_task(name, tiny_bert, documents=None):
    small = {"embeddings": tiny_bert, "embedding_width": 16, "hidden": 16, "batch_size": 6}
    changes = {"learning_rate": 5e-2, "training": {"steps": 60, "evaluations": 1}}
    recipe = load_recipe(f"piee-detector-{name}", small, changes)
    return DetectorTask(recipe, [tiny_set()], CATALOGUE, documents), recipe.training


@pytest.mark.parametrize("encoder", ["cnn", "bilstm"])
@pytest.mark.parametrize("pooling", ["one", "att", "max"])
def test_overfits_and_exports_the_same_scores_whatever_the_padding(
    encoder, pooling, tiny_bert, tmp_path
):
    task, schedule = small_task(f"{encoder}-{pooling}", tiny_bert)
    assert train(task, schedule).best == 1
    for document, scores in zip(tiny_set().dev, task.predict(tiny_set().dev), strict=True):
        assert all(scores[event.type] > 0.5 for event in document.events)

    long = labelled("今日两市高开。" * 90 + "股东林澈减持9万股。")
    (expected,), (row,) = task.predict([long]), task.batches.rows(long)
    task.export(tmp_path)
    session = onnxruntime.InferenceSession(tmp_path / "detector" / "weights.onnx")
    for shape in (row.shape, (4, 512)):
        (scores,) = session.run(None, {"tokens": pad_to(row, shape)[None]})
        np.testing.assert_allclose(scores[0], list(expected.values()), atol=5e-3)


def test_types_outside_a_documents_scope_are_not_taught(tiny_bert):
    tiny = tiny_set()
    task, _ = small_task("cnn-max", tiny_bert, lambda _: ((d, tiny.scope) for d in tiny.train))
    task.loss(next(task.batches(0))).backward()
    taught = zip(task.spec.types, task.module.classify.bias.grad, strict=True)
    assert {name for name, gradient in taught if gradient} == {"share_pledge", "stake_decrease"}


def test_word2vec_characters_keep_their_likeness(tmp_path):
    path = tmp_path / "vectors.txt"
    path.write_text("4 3\r\n增 1 0 0\r\n增持 5 5 5\r\n買 1 0.1 0\r\n跌 0 0 1\r\n", "utf-8-sig")
    vocabulary = vocabulary_of(["增买跌"])
    rise, buy, fall = character_embedding(str(path), vocabulary, 2)(
        torch.from_numpy(vocabulary.encode("增买跌"))
    )
    assert (rise - buy).norm() < (rise - fall).norm() / 5

    path.write_text("增 1 0 0\n跌 0 1\n", "utf-8")
    with pytest.raises(BadInputError, match=r"vectors\.txt:2"):
        character_embedding(str(path), vocabulary, 2)
