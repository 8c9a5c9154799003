"""Prepares a float graph for int8: evens out its channels, and notes its activations' ranges.

The ranges are fixed here because dynamic quantisation takes them from the whole batch, so that an
item's events would depend on the items beside it.
"""

import json
import math
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
from onnx import ModelProto, NodeProto, helper

from finevents.inference.vocabulary import Tokens
from finevents_training.export.graphs import Array, attribute, constants, open_session, rebuild
from finevents_training.export.int8 import RANGES, large_weight


def calibrate(model: ModelProto, rows: Sequence[Tokens], range_share: float = 1) -> None:
    """The graph computes the same afterwards.

    A tensor has one range, so its widest channel would leave the others few of the 256 steps. Wide
    channels are therefore shrunk to the average, and the weights that read them grow to match.
    A `range_share` below 1 clips the rare extremes, and so makes the steps finer for the rest.
    """
    graph = model.graph
    values = constants(graph)
    products = defaultdict(list)
    for node in graph.node:
        if large_weight(node, values) is not None:
            products[node.input[0]].append(node)
    readers = Counter(name for node in graph.node for name in node.input)
    readers.update(output.name for output in graph.output)
    makers = {node.output[0]: node for node in graph.node}
    ranges, shrinking = {}, {}
    for name, (lows, highs) in _extremes(model, list(products), rows).items():
        low, high = float(lows.mean()), float(highs.mean())
        excess = np.maximum(1, np.maximum(lows / (low or 1), highs / (high or 1)))
        low, high = low * range_share, high * range_share
        for node in products[name]:
            _scale(node, 1, excess if attribute(node, "transB", 0) else excess[:, None], values)
        private = readers[name] == len(products[name])
        if private and (sources := _sources(name, makers, readers, values)):
            for node, index in sources:
                _scale(node, index, 1 / excess, values)
            ranges[name] = low, high
            continue
        even, factor = f"{name}.even", f"{name}.shrink"
        values[factor], ranges[even] = 1 / excess, (low, high)
        shrinking[products[name][0].output[0]] = [helper.make_node("Mul", [name, factor], [even])]
        for node in products[name]:
            node.input[0] = even
    nodes = [step for node in graph.node for step in (*shrinking.get(node.output[0], ()), node)]
    rebuild(graph, nodes, values)
    helper.set_model_props(model, {RANGES: json.dumps(ranges)})


def _extremes(
    model: ModelProto, names: list[str], rows: Sequence[Tokens]
) -> dict[str, tuple[Array, Array]]:
    """Each channel's bounds in the named tensors; 0 lies between them."""
    probe = ModelProto.FromString(model.SerializeToString())
    outputs = {output.name for output in probe.graph.output}
    probe.graph.output.extend(
        helper.make_empty_tensor_value_info(name) for name in names if name not in outputs
    )
    session = open_session(probe)
    found = dict.fromkeys(names, (np.zeros(1, np.float32),) * 2)
    counts = Counter[str]()
    for row in rows if names else ():
        for name, seen in zip(names, session.run(names, {"tokens": row[None]}), strict=True):
            lows, highs = found[name]
            seen = seen.reshape(-1, seen.shape[-1])
            found[name] = np.minimum(lows, seen.min(0)), np.maximum(highs, seen.max(0))
            counts[name] += len(seen)
    return {
        name: (lows * _headroom(counts[name]), highs * _headroom(counts[name]))
        for name, (lows, highs) in found.items()
    }


def _headroom(samples: int) -> float:
    """The greatest of n normal values grows as the root of log n; a million are to fit."""
    return max(1.0, math.log(1e6, samples + 1) ** 0.5)


def _sources(
    name: str, makers: dict[str, NodeProto], readers: Counter[str], values: dict[str, Array]
) -> list[tuple[NodeProto, int]]:
    """The constant inputs through which a tensor's channels can be scaled at no cost, if any."""
    node = makers.get(name)
    if node is None:
        return []
    fixed = [(node, index) for index, each in enumerate(node.input) if each in values]
    computed = [each for each in node.input if each not in values]
    if node.op_type in ("LayerNormalization", "MatMul"):
        return fixed if computed == node.input[:1] else []
    if node.op_type in ("Relu", "Add") and len(computed) == 1 and readers[computed[0]] == 1:
        earlier = _sources(computed[0], makers, readers, values)
        return earlier and fixed + earlier
    return []


def _scale(node: NodeProto, index: int, factor: Array, values: dict[str, Array]) -> None:
    """Gives the node a scaled copy of a constant, which other nodes may share."""
    name = f"{node.output[0]}.{index}.scaled"
    values[name] = values[node.input[index]] * factor
    node.input[index] = name
