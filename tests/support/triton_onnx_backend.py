"""Stands in for Triton's native ONNX Runtime backend, which NVIDIA's wheel leaves out.

It runs inside the server, on the CPU, under the same config.pbtxt.
"""

import json
from pathlib import Path

import numpy as np
import onnxruntime as ort
import triton_python_backend_utils as triton


class TritonPythonModel:
    def initialize(self, arguments):
        config = json.loads(arguments["model_config"])
        options = ort.SessionOptions()
        options.intra_op_num_threads = 1
        graph = Path(arguments["model_repository"], arguments["model_version"], "model.onnx")
        self.session = ort.InferenceSession(graph, options, ["CPUExecutionProvider"])
        self.names = [output["name"] for output in config["output"]]
        check_shapes(config["input"], self.session.get_inputs())
        check_shapes(config["output"], self.session.get_outputs())

    def execute(self, requests):
        rows = [triton.get_input_tensor_by_name(each, "tokens").as_numpy() for each in requests]
        results = self.session.run(self.names, {"tokens": np.concatenate(rows)})
        ends = np.cumsum([len(part) for part in rows])[:-1]
        return [
            triton.InferenceResponse(list(map(triton.Tensor, self.names, arrays)))
            for arrays in zip(*(np.split(result, ends) for result in results), strict=True)
        ]


def check_shapes(configured, tensors):
    """The native backend's rule: the batch is free, and every fixed length is configured."""
    shapes = {tensor.name: tensor.shape for tensor in tensors}
    for tensor in configured:
        dims = [-1, *tensor["dims"]]
        pairs = zip(shapes[tensor["name"]], dims, strict=True)
        if any(isinstance(length, int) and length != dim for length, dim in pairs):
            raise ValueError(f"{tensor['name']} is {shapes[tensor['name']]}, not {dims}")
