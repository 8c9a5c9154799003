"""The CPU graph: large matrix products and embeddings in int8."""

import json
from collections.abc import Sequence

import numpy as np
from onnx import ModelProto, NodeProto, TensorProto, helper

from finevents_training.export.graphs import (
    Array,
    attribute,
    constants,
    rebuild,
)

RANGES = "activation_ranges"  # the key in a calibrated model's metadata
_LARGE = 1 << 15  # weights; smaller products, such as output heads, stay in float
# Without VNNI, x86 adds two products of 255 and a weight in 16 bits, which larger weights overflow.
_WEIGHT_LIMIT = 64
_EMBEDDING_LIMIT = 127


def quantise(model: ModelProto) -> None:
    """Rewrites a calibrated float32 graph."""
    ranges, values = _ranges(model), constants(model.graph)
    biases = _bias_additions(model.graph.node, values)
    nodes: list[NodeProto] = []
    written: set[str] = set()
    for node in model.graph.node:
        if node.output[0] in written:  # a bias that its product has already added
            continue
        if (weight := large_weight(node, values)) is not None:
            steps = _product(node, weight, biases.get(node.output[0]), values)
            if f"{node.input[0]}.u8" not in written:
                steps.insert(0, _to_bytes(node.input[0], ranges[node.input[0]], values))
        elif _is_embedding(node, values):
            steps = _embedding(node, values)
        else:
            steps = [node]
        nodes += steps
        written.update(step.output[0] for step in steps)
    rebuild(model.graph, nodes, values)
    model.opset_import.append(helper.make_opsetid("com.microsoft", 1))


def match_int8(model: ModelProto) -> None:
    """Gives a float graph its int8 twin's weights and bounds, so that both find the same events."""
    ranges, values = _ranges(model), constants(model.graph)
    rounded = dict(values)
    nodes = []
    for node in model.graph.node:
        if (weight := large_weight(node, values)) is not None:
            weight = np.multiply(*_round_columns(weight, _WEIGHT_LIMIT))
            rounded[node.input[1]] = weight.T if attribute(node, "transB", 0) else weight
            source = node.input[0]
            node.input[0], bounds = f"{source}.clipped", [f"{source}.low", f"{source}.high"]
            if bounds[0] not in rounded:
                for name, bound in zip(bounds, ranges[source], strict=True):
                    rounded[name] = np.array(bound, np.float32)
                nodes.append(helper.make_node("Clip", [source, *bounds], node.input[:1]))
        elif _is_embedding(node, values):
            columns = _round_columns(values[node.input[0]].T, _EMBEDDING_LIMIT)
            rounded[node.input[0]] = np.multiply(*columns).T
        nodes.append(node)
    rebuild(model.graph, nodes, rounded)


def _ranges(model: ModelProto) -> dict[str, list[float]]:
    metadata = {entry.key: entry.value for entry in model.metadata_props}
    ranges: dict[str, list[float]] = json.loads(metadata[RANGES])
    return ranges


def large_weight(node: NodeProto, values: dict[str, Array]) -> Array | None:
    """The `[inputs, outputs]` matrix of a product that is worth quantising."""
    if node.op_type not in ("MatMul", "Gemm") or not _is_large_matrix(node.input[1], values):
        return None
    plain = (("transA", 0), ("alpha", 1), ("beta", 1))
    if any(attribute(node, name, usual) != usual for name, usual in plain):
        return None
    if any(name not in values or values[name].ndim != 1 for name in node.input[2:]):
        return None
    return values[node.input[1]].T if attribute(node, "transB", 0) else values[node.input[1]]


def _is_large_matrix(name: str, values: dict[str, Array]) -> bool:
    value = values.get(name)
    return value is not None and value.dtype == "f4" and value.ndim == 2 and value.size >= _LARGE


def _bias_additions(nodes: Sequence[NodeProto], values: dict[str, Array]) -> dict[str, NodeProto]:
    return {
        operand: node
        for node in nodes
        if node.op_type == "Add"
        for operand, bias in (node.input, reversed(node.input))
        if bias in values and values[bias].ndim == 1
    }


def _to_bytes(name: str, bounds: list[float], values: dict[str, Array]) -> NodeProto:
    low, high = bounds
    scale = (high - low) / 255 or 1.0
    values[f"{name}.scale"] = np.array(scale, np.float32)
    values[f"{name}.zero"] = np.array(round(-low / scale), np.uint8)
    return helper.make_node(
        "QuantizeLinear", [name, f"{name}.scale", f"{name}.zero"], [f"{name}.u8"]
    )


def _product(
    node: NodeProto, weight: Array, addition: NodeProto | None, values: dict[str, Array]
) -> list[NodeProto]:
    """One kernel multiplies, scales back to float and adds the bias."""
    source, name = node.input[0], f"{node.input[1]}.{node.op_type}"
    values[f"{name}.i8"], values[f"{name}.scale"] = _round_columns(weight, _WEIGHT_LIMIT)
    inputs = [f"{source}.u8", f"{name}.i8", f"{source}.scale", f"{name}.scale", f"{source}.zero"]
    results = {node.output[0]: node.input[2:]}
    if addition and node.op_type == "MatMul":
        bias = next(each for each in addition.input if each in values)
        if values[bias].size == weight.shape[1]:
            # The product without its bias is dropped later, unless something else reads it.
            results[addition.output[0]] = [bias]
    return [
        helper.make_node(
            "MatMulIntegerToFloat",
            [*inputs, *(["", *bias] if bias else [])],
            [result],
            domain="com.microsoft",
        )
        for result, bias in results.items()
    ]


def _is_embedding(node: NodeProto, values: dict[str, Array]) -> bool:
    by_row = node.op_type == "Gather" and attribute(node, "axis", 0) == 0
    return by_row and _is_large_matrix(node.input[0], values)


def _embedding(node: NodeProto, values: dict[str, Array]) -> list[NodeProto]:
    """The table stays int8 in memory too: only the rows that are looked up become floats."""
    (table, ids), (result,) = node.input, node.output
    columns, scales = _round_columns(values[table].T, _EMBEDDING_LIMIT)
    values[f"{table}.i8"], values[f"{table}.scale"] = columns.T, scales[:, None]
    return [
        helper.make_node("Gather", [f"{table}.i8", ids], [f"{result}.i8"]),
        helper.make_node("Gather", [f"{table}.scale", ids], [f"{result}.steps"]),
        helper.make_node("Cast", [f"{result}.i8"], [f"{result}.whole"], to=TensorProto.FLOAT),
        helper.make_node("Mul", [f"{result}.whole", f"{result}.steps"], [result]),
    ]


def _round_columns(matrix: Array, limit: int) -> tuple[Array, Array]:
    scales = np.maximum(np.abs(matrix).max(axis=0), 1e-12) / limit
    return np.rint(matrix / scales).astype(np.int8), scales.astype(np.float32)
