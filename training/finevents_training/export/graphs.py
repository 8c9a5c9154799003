"""Small edits of an ONNX graph, and weights kept in half precision on disk."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime as ort
from numpy.typing import NDArray
from onnx import GraphProto, ModelProto, NodeProto, TensorProto, helper, numpy_helper

from finevents.inference.local import usable_cores

Array = NDArray[Any]
_HALVED = ".stored_as_half"
_LARGE = 1024  # elements; smaller constants cost little and may be masks or epsilons


def constants(graph: GraphProto) -> dict[str, Array]:
    return {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}


def attribute(node: NodeProto, name: str, default: Any) -> Any:
    found = (helper.get_attribute_value(each) for each in node.attribute if each.name == name)
    return next(found, default)


def rebuild(graph: GraphProto, nodes: Iterable[NodeProto], values: dict[str, Array]) -> None:
    """Replaces the graph's nodes and constants, and drops those that no output needs."""
    needed = {output.name for output in graph.output}
    kept = []
    for node in reversed(list(nodes)):
        if needed.intersection(node.output):
            kept.append(NodeProto.FromString(node.SerializeToString()))
            needed.update(_reads(node))
    del graph.node[:], graph.initializer[:], graph.value_info[:]
    graph.node.extend(reversed(kept))
    graph.initializer.extend(
        numpy_helper.from_array(value, name) for name, value in values.items() if name in needed
    )


def _reads(node: NodeProto) -> set[str]:
    inner = (step for each in node.attribute for step in each.g.node)
    return {name for name in node.input if name}.union(*map(_reads, inner))


def inline_constants(graph: GraphProto) -> None:
    """Turns every constant into an initializer, the one form that the rewrites look for."""
    values, nodes = constants(graph), []
    for node in graph.node:
        if node.op_type == "Constant" and node.attribute[0].name == "value":
            values[node.output[0]] = numpy_helper.to_array(node.attribute[0].t)
        elif node.op_type == "Identity" and node.input[0] in values:
            values[node.output[0]] = values[node.input[0]]
        elif node.op_type == "Cast" and node.input[0].endswith(_HALVED):
            values[node.output[0]] = values[node.input[0]].astype(np.float32)
        else:
            nodes.append(node)
    rebuild(graph, nodes, values)


def halve_on_disk(graph: GraphProto) -> None:
    """Stores large float weights as fp16. ONNX Runtime casts them back once, as it loads."""
    values, casts = constants(graph), []
    for name, value in list(values.items()):
        if value.dtype == np.float32 and value.size >= _LARGE and _fits_half(value):
            values[name + _HALVED] = values.pop(name).astype(np.float16)
            casts.append(helper.make_node("Cast", [name + _HALVED], [name], to=TensorProto.FLOAT))
    rebuild(graph, [*casts, *graph.node], values)


def _fits_half(value: Array) -> bool:
    return bool(np.abs(value).max() <= np.finfo(np.float16).max)


def load_weights(path: Path) -> ModelProto:
    """The float32 graph that `halve_on_disk` stored."""
    model = onnx.load(path)
    inline_constants(model.graph)
    return model


def open_session(model: ModelProto) -> Any:
    options = ort.SessionOptions()
    options.intra_op_num_threads = usable_cores()
    options.log_severity_level = 3
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return ort.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])
