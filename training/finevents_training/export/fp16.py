"""The GPU graph: half precision inside, the same inputs and outputs as on the CPU."""

import warnings

from onnx import ModelProto
from onnxruntime.transformers.float16 import convert_float_to_float16
from onnxruntime.transformers.onnx_model import OnnxModel

# Masks such as -1e9 become this, which leaves room to add a score without reaching infinity.
_LARGEST = 3e4


def to_half(model: ModelProto) -> ModelProto:
    with warnings.catch_warnings(action="ignore"):  # one for each constant that is clipped
        half: ModelProto = convert_float_to_float16(
            model, keep_io_types=True, max_finite_val=_LARGEST
        )
    OnnxModel.graph_topological_sort(half.graph, is_deterministic=True)  # the casts come last
    return half
