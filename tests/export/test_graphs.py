"""Every kind of network survives tracing, int8 and fp16, whatever its batch holds."""

import numpy as np
import onnx
import pytest
import torch
from torch import nn

from finevents.inference.bundle import Bundle, ModelSpec
from finevents.inference.padding import pad_to
from finevents.inference.vocabulary import Vocabulary
from finevents_training.export import write_model, write_module
from finevents_training.export.graphs import constants, load_weights, open_session
from finevents_training.export.repository import served_graph

VOCABULARY = Vocabulary("".join(map(chr, range(0x4E00, 0x4F00))))
WIDTH = 192


class Convolutions(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed = nn.Embedding(len(VOCABULARY), WIDTH)
        self.depthwise = nn.Conv1d(WIDTH, WIDTH, 5, padding=4, dilation=2, groups=WIDTH)
        self.ordinary = nn.Conv1d(WIDTH, WIDTH, 3, padding=1)
        self.mix = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, WIDTH), nn.GELU())
        self.pooled = nn.Linear(WIDTH, WIDTH)

    def forward(self, tokens):
        real = (tokens != 0)[..., None]
        states = self.embed(tokens) * real
        states = self.depthwise(states.transpose(1, 2)).transpose(1, 2) * real
        states = self.mix(self.ordinary(states.transpose(1, 2)).transpose(1, 2)) * real
        scores = (states @ states.transpose(1, 2)).masked_fill(~real.transpose(1, 2), -1e9)
        states = ((scores / WIDTH).softmax(-1) @ states + states) * real
        best = tokens.float().topk(2).indices[..., None].expand(-1, -1, WIDTH)
        return states, self.pooled(states.gather(1, best).sum(1))


class Recurrent(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed = nn.Embedding(len(VOCABULARY), WIDTH)
        self.lstm = nn.LSTM(WIDTH, WIDTH // 2, batch_first=True, bidirectional=True)
        self.mix = nn.Linear(WIDTH, WIDTH)

    def forward(self, tokens):
        lengths = (tokens != 0).sum(1).clamp(min=1)
        packed = nn.utils.rnn.pack_padded_sequence(self.embed(tokens), lengths, True, False)
        states = self.mix(nn.utils.rnn.pad_packed_sequence(self.lstm(packed)[0], True)[0])
        return states, states[:, 0]


class Bert(nn.Module):
    def __init__(self):
        from transformers import BertConfig, BertModel

        super().__init__()
        sizes = {"hidden_size": WIDTH, "intermediate_size": WIDTH, "num_hidden_layers": 2}
        self.bert = BertModel(BertConfig(vocab_size=len(VOCABULARY), **sizes))

    def forward(self, tokens):
        result = self.bert(input_ids=tokens.long(), attention_mask=tokens != 0)
        return result.last_hidden_state, result.pooler_output


def random_rows(seed, count):
    random = np.random.default_rng(seed)
    ids = np.arange(1, len(VOCABULARY), dtype=np.int32)
    return [random.permutation(ids)[: random.integers(5, 60)] for _ in range(count)]


@pytest.fixture(scope="module", params=[Convolutions, Recurrent, Bert])
def exported(request, tmp_path_factory):
    torch.manual_seed(0)
    module, folder = request.param(), tmp_path_factory.mktemp("export")
    version = write_model(folder, "net", module, random_rows(0, 60), ["each", "all"], VOCABULARY)
    spec, bundle = ModelSpec(name="net", version=version, types=()), Bundle(folder, None, None)
    graphs = {target: served_graph(bundle, spec, target) for target in ("cpu", "gpu")}
    return module, {"float": load_weights(bundle.weights(spec)), **graphs}


def relative_error(found, expected):
    return np.linalg.norm(found - expected) / np.linalg.norm(expected)


@pytest.mark.parametrize(("target", "tolerance"), [("float", 0.002), ("gpu", 0.03), ("cpu", 0.05)])
def test_a_padded_batch_gives_what_torch_gives_for_each_row(exported, target, tolerance):
    module, graphs = exported
    rows = random_rows(1, 5)
    batch = np.stack([pad_to(row, (96,)) for row in rows])
    each, whole = open_session(graphs[target]).run(None, {"tokens": batch})
    assert each.dtype == whole.dtype == np.float32
    for index, row in enumerate(rows):
        expected = [part[0].detach().numpy() for part in module(torch.from_numpy(row[None]))]
        assert relative_error(each[index, : len(row)], expected[0]) < tolerance
        assert relative_error(whole[index], expected[1]) < tolerance


def test_the_gpu_graph_shares_the_rounding_of_the_int8_weights(exported):
    feed = {"tokens": random_rows(3, 1)[0][None]}
    found = {
        name: open_session(graph).run(["each"], feed)[0] for name, graph in exported[1].items()
    }
    assert relative_error(found["gpu"], found["cpu"]) < relative_error(found["float"], found["cpu"])


def test_a_narrower_range_brings_the_gpu_and_the_cpu_graph_closer(tmp_path):
    torch.manual_seed(0)
    module, gaps = Convolutions(), []
    spec, bundle = ModelSpec(name="net", version=0, types=()), Bundle(tmp_path, None, None)
    for share in (1, 0.4):
        write_model(tmp_path, "net", module, random_rows(0, 60), ["each", "all"], VOCABULARY, share)
        sessions = (open_session(served_graph(bundle, spec, target)) for target in ("gpu", "cpu"))
        feed = {"tokens": random_rows(3, 1)[0][None]}
        gaps.append(relative_error(*(session.run(["each"], feed)[0] for session in sessions)))
    assert gaps[1] < 0.6 * gaps[0]


def test_one_wide_channel_does_not_blur_the_others(tmp_path):
    class Outlier(nn.Sequential):
        def forward(self, tokens):
            return (super().forward(tokens),)

    torch.manual_seed(0)
    norm, linear = nn.LayerNorm(WIDTH), nn.Linear(WIDTH, WIDTH)
    norm.weight.data[0] *= 100
    linear.weight.data[:, 0] /= 100
    module, rows = Outlier(nn.Embedding(len(VOCABULARY), WIDTH), norm, linear), random_rows(0, 60)
    version = write_model(tmp_path, "net", module, rows[1:], ["each"], VOCABULARY)
    spec = ModelSpec(name="net", version=version, types=())
    session = open_session(served_graph(Bundle(tmp_path, None, None), spec, "cpu"))
    (found,) = session.run(None, {"tokens": rows[0][None]})
    assert relative_error(found, module(torch.from_numpy(rows[0][None]))[0].detach().numpy()) < 0.03


def test_int8_results_do_not_depend_on_the_other_rows(exported):
    session = open_session(exported[1]["cpu"])
    batch = np.stack([pad_to(row, (64,)) for row in random_rows(2, 6)])
    together = session.run(["all"], {"tokens": batch})[0]
    alone = [session.run(["all"], {"tokens": row[None]})[0][0] for row in batch]
    np.testing.assert_allclose(together, alone, atol=1e-5)


def test_large_products_are_int8_and_cannot_overflow_without_vnni(exported):
    graph = exported[1]["cpu"].graph
    values = constants(graph)
    weights = [values[n.input[1]] for n in graph.node if n.op_type == "MatMulIntegerToFloat"]
    assert weights
    assert all(2 * 255 * int(np.abs(weight).max()) < 2**15 for weight in weights)
    assert not [node for node in graph.node if node.op_type.startswith("DynamicQuantize")]


def test_the_gpu_graph_is_plain_onnx_in_half_precision(exported):
    model = exported[1]["gpu"]
    onnx.checker.check_model(model)
    assert {node.domain for node in model.graph.node} == {""}
    large = {value.dtype for value in constants(model.graph).values() if value.size > 10_000}
    assert large == {np.dtype("f2")}


def test_the_version_follows_the_weights_and_the_vocabulary(tmp_path):
    def version(seed, vocabulary):
        torch.manual_seed(seed)
        return write_model(tmp_path, "n", Convolutions(), random_rows(0, 3), ["a", "b"], vocabulary)

    reordered = Vocabulary(VOCABULARY.characters[::-1])
    first = version(0, VOCABULARY)
    assert version(0, VOCABULARY) == first
    assert len({first, version(1, VOCABULARY), version(0, reordered)}) == 3


def test_a_module_with_several_inputs_takes_any_lengths(tmp_path):
    class Pairs(nn.Module):
        def __init__(self):
            super().__init__()
            self.project = nn.Linear(64, 64)

        def forward(self, vectors, kinds):
            return self.project(vectors) @ vectors.T + (kinds[:, None] == kinds)

    module, path = Pairs(), tmp_path / "linker.onnx"
    write_module(path, module, {"vectors": torch.randn(3, 64), "kinds": torch.arange(3)}, ["pairs"])
    vectors, kinds = torch.randn(7, 64), torch.arange(7) % 2
    feed = {"vectors": vectors.numpy(), "kinds": kinds.numpy()}
    (found,) = open_session(onnx.load(path)).run(None, feed)
    assert relative_error(found, module(vectors, kinds).detach().numpy()) < 0.002
    assert path.stat().st_size < 3 * 64 * 64
