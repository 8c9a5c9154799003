"""A served graph's config.pbtxt."""

import re

from onnx import GraphProto, TensorProto, ValueInfoProto

from finevents.inference.padding import MAX_BATCH_ROWS

_TYPES = {"FLOAT": "FP32", "DOUBLE": "FP64", "FLOAT16": "FP16"}  # Triton's names, where they differ
_WARM_UP_LENGTH = 64

# Requests merge while every instance is busy, so a lone flash never waits for company.
# Every version in the folder is served, so that workers of two bundles can run side by side.
_COMMON = """\
# Written by `finevents export`.
name: "{name}"
backend: "onnxruntime"
max_batch_size: {rows}
input [
{inputs}
]
output [
{outputs}
]
version_policy {{ all {{}} }}
instance_group {{ kind: {kind} count: {instances} }}
dynamic_batching {{}}
model_warmup {{
  name: "one row"
  batch_size: 1
  inputs {{
    key: "tokens"
    value {{ data_type: TYPE_INT32 dims: {warm_up} zero_data: true }}
  }}
}}
"""
# These small graphs use cores better side by side than with several threads each.
_CPU = """\
parameters { key: "intra_op_thread_count" value { string_value: "1" } }
"""
# The default, exhaustive search for the best convolution would run again for every new shape.
_GPU = """\
parameters { key: "cudnn_conv_algo_search" value { string_value: "1" } }
"""


def model_config(name: str, graph: GraphProto, *, gpu: bool, instances: int) -> str:
    rank = len(graph.input[0].type.tensor_type.shape.dim)
    common = _COMMON.format(
        name=name,
        kind="KIND_GPU" if gpu else "KIND_CPU",
        instances=instances,
        rows=MAX_BATCH_ROWS,
        inputs=",\n".join(map(_tensor, graph.input)),
        outputs=",\n".join(map(_tensor, graph.output)),
        warm_up=[*[1] * (rank - 2), _WARM_UP_LENGTH],
    )
    return common + (_GPU if gpu else _CPU)


def interface(config: str) -> list[str]:
    """The parts of a configuration that every version under it must fit."""
    return re.findall(r"KIND_\w+|name: .* data_type: .*]", config)


def _tensor(value: ValueInfoProto) -> str:
    tensor = value.type.tensor_type
    kind = TensorProto.DataType.Name(tensor.elem_type)
    dims = [dimension.dim_value or -1 for dimension in tensor.shape.dim[1:]]
    return f'  {{ name: "{value.name}" data_type: TYPE_{_TYPES.get(kind, kind)} dims: {dims} }}'
