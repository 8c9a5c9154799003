"""Traces torch modules into ONNX."""

import hashlib
import io
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING
from unittest.mock import patch

import numpy as np
import onnx
from onnx import ModelProto

from finevents.inference.padding import pad_to
from finevents.inference.vocabulary import Tokens, Vocabulary
from finevents_training.export.calibration import calibrate
from finevents_training.export.graphs import halve_on_disk, inline_constants, open_session

if TYPE_CHECKING:
    import torch

_OPSET = 20  # the first with Gelu; Triton has run it since 24.03


def write_model(
    folder: Path,
    name: str,
    module: "torch.nn.Module",
    example_tokens: Sequence[Tokens],
    output_names: Sequence[str],
    vocabulary: Vocabulary,
    range_share: float = 1,
) -> int:
    """Writes `<folder>/<name>/{weights.onnx,vocabulary.json}` and returns the model's version.

    `module(tokens)` gives a tuple of tensors whose first axis is the batch. `example_tokens` are
    real rows without a batch axis, a few hundred of every kind: the int8 graph clips activations
    to `range_share` of the range that they have on these.
    """
    import torch

    rows = [np.asarray(row, np.int32) for row in example_tokens]
    # Rows of two lengths, because a network may skip its mask when it sees no padding.
    pair = [max(rows, key=np.size), min(rows, key=np.size)]
    shape = tuple(np.max([row.shape for row in pair], axis=0))
    batch = torch.from_numpy(np.stack([pad_to(row, shape) for row in pair]))
    model = _trace(module, {"tokens": batch}, output_names)
    calibrate(model, rows, range_share)
    _declare_output_shapes(model, pair[0])
    halve_on_disk(model.graph)

    weights = model.SerializeToString()
    (folder / name).mkdir(parents=True, exist_ok=True)
    (folder / name / "weights.onnx").write_bytes(weights)
    vocabulary.save(folder / name / "vocabulary.json")
    digest = hashlib.sha256(weights + vocabulary.characters.encode()).digest()
    return int.from_bytes(digest[:6]) + 1  # exact in JSON's doubles, and never 0


def write_module(
    path: Path,
    module: "torch.nn.Module",
    inputs: Mapping[str, "torch.Tensor"],
    output_names: Sequence[str],
) -> None:
    """Writes a float32 graph of `module(*inputs.values())`, with every axis of any length."""
    model = _trace(module, inputs, output_names)
    halve_on_disk(model.graph)
    path.parent.mkdir(parents=True, exist_ok=True)
    onnx.save(model, path)


def _trace(
    module: "torch.nn.Module", inputs: Mapping[str, "torch.Tensor"], output_names: Sequence[str]
) -> ModelProto:
    import torch

    axes = {
        name: {axis: f"{name}_{axis}" for axis in range(tensor.dim())}
        for name, tensor in inputs.items()
    }
    file = io.BytesIO()
    # The tracer takes seconds where torch.export takes minutes, and it keeps an LSTM as one node.
    with warnings.catch_warnings(action="ignore"), patch("torch.Tensor.unflatten", _unflatten):
        torch.onnx.export(
            module.cpu().eval(),
            tuple(inputs.values()),
            file,  # type: ignore[arg-type]
            input_names=list(inputs),
            output_names=list(output_names),
            dynamic_axes=axes,
            opset_version=_OPSET,
            dynamo=False,
        )
    model = onnx.load_from_string(file.getvalue())
    inline_constants(model.graph)
    for output in model.graph.output:  # the tracer takes the example's lengths for fixed ones
        for axis, dimension in enumerate(output.type.tensor_type.shape.dim):
            dimension.dim_param = f"{output.name}_{axis}"
    return model


def _unflatten(tensor: "torch.Tensor", dim: int, sizes: Sequence[int]) -> "torch.Tensor":
    """The tracer's own `unflatten` freezes the other axes at the lengths that the example has."""
    axis = dim % tensor.dim()
    return tensor.reshape(*tensor.shape[:axis], *sizes, *tensor.shape[axis + 1 :])


def _declare_output_shapes(model: ModelProto, longest: Tokens) -> None:
    """Finds which axes have a fixed length, as Triton's configuration has to say so."""
    session = open_session(model)
    *outer, length = longest.shape
    empty = np.zeros((1, *(1 for _ in outer), 3), np.int32)  # Triton warms up on padding too
    full = np.stack([pad_to(longest, (*(count + 1 for count in outer), max(length, 4)))] * 3)
    runs = [session.run(None, {"tokens": tokens}) for tokens in (empty, full)]
    for output, small, large in zip(model.graph.output, *runs, strict=True):
        if small.ndim < 2 or (len(small), len(large)) != (1, 3):
            raise ValueError(f"Triton needs the batch and another axis in the output {output.name}")
        dimensions = output.type.tensor_type.shape.dim
        del dimensions[:]
        for axis, (few, many) in enumerate(zip(small.shape, large.shape, strict=True)):
            if few == many:
                dimensions.add(dim_value=few)
            else:
                dimensions.add(dim_param=f"{output.name}_{axis}")
