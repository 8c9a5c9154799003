import pytest
import torch
from transformers import AutoModel, AutoTokenizer

from finevents.catalogue import DEFAULT_CATALOGUE
from finevents.cli import train
from finevents.cli.main import run
from finevents.errors import SetupError
from finevents.inference.vocabulary import PAD, SEPARATOR, START
from finevents_training.data.labelled import write_documents
from finevents_training.networks.pretrained import PretrainedEncoder, pretrained_vocabulary
from finevents_training.recipe import load_recipe
from tests.support.training import tiny_set


def test_a_recipe_changes_only_what_it_names(tmp_path):
    (tmp_path / "mine.toml").write_text('extends = "piee-crf"\nlayers = 4\ntraining.seed = 7')
    recipe = load_recipe(tmp_path / "mine.toml").limited_to(9)
    assert (recipe.head, recipe.layers, recipe.training.seed) == ("crf", 4, 7)
    assert (recipe.training.steps, recipe.learning_rate) == (9, 2e-4)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('extends = "piee-crf"\nlayer = 4', "layer: Extra inputs"),
        ('extends = "multicnn"\nhead = "mrc"', "a joint model has the head"),
        ('extends = "nothing"', "no recipe nothing"),
        ('kind = "oracle"', "kind must be one of"),
        ("kind = ", "mine.toml: Invalid value"),
    ],
)
def test_a_wrong_recipe_is_explained(text, cause, tmp_path):
    (tmp_path / "mine.toml").write_text(text)
    with pytest.raises(SetupError, match=cause):
        load_recipe(tmp_path / "mine.toml")


def test_a_cut_encoder_reads_our_tokens_as_the_original_reads_its_own(tiny_bert):
    text, vocabulary = "股东减持", pretrained_vocabulary(tiny_bert)
    tokens = torch.tensor([[START, *vocabulary.encode(text), SEPARATOR, PAD, PAD]])
    theirs = AutoTokenizer.from_pretrained(tiny_bert)(text, return_tensors="pt")
    expected = AutoModel.from_pretrained(tiny_bert)(**theirs, output_hidden_states=True)
    ours = PretrainedEncoder(tiny_bert, vocabulary, layers=1).eval()(tokens)
    torch.testing.assert_close(ours[:, :6], expected.hidden_states[1])


@pytest.fixture
def refusal(tmp_path, capsys):
    write_documents(tmp_path / "data" / "tiny.train.jsonl", tiny_set().train)

    def refuse(*more, out="out"):
        paths = ["--data", str(tmp_path / "data"), "--out", str(tmp_path / out)]
        assert run(["train", "bilstm-crf", *paths, "--max-steps", "1", *more]) in (1, 2)
        return capsys.readouterr().err

    return refuse


def test_train_says_what_is_wrong_before_it_starts(refusal, tmp_path, monkeypatch):
    assert "neither empty nor a bundle" in refusal(out="data")
    assert "no other.train.jsonl" in refusal("--set", "other")
    assert "cannot load the encoder" in refusal("--with", f"encoder={tmp_path / 'data'}")
    wider = DEFAULT_CATALOGUE.read_text("utf-8") + 'roles.term = { kind = "text", label = "期限" }'
    (tmp_path / "data" / "catalogue.toml").write_text(wider, "utf-8")
    assert "guarantee has a new role" in refusal()
    monkeypatch.setattr(train, "find_spec", lambda name: None)
    assert "'.[train]'" in refusal()
