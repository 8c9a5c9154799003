"""Run a bundle's graphs in this process with ONNX Runtime."""

import math
import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnxruntime

from finevents.errors import SetupError
from finevents.inference.backend import Outputs
from finevents.inference.bundle import Bundle, ModelSpec
from finevents.inference.padding import bucket, pad_to
from finevents.inference.vocabulary import Tokens

_CPU, _CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"
_CPU_QUOTA = Path("/sys/fs/cgroup/cpu.max")


def usable_cores(quota_file: Path = _CPU_QUOTA) -> int:
    """The cores that this process may use; a container sees all the host's but gets a quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    quota, period = quota_file.read_text().split() if quota_file.exists() else ("max", "")
    return min(cores or 1, math.ceil(int(quota) / int(period))) if quota != "max" else cores or 1


class Graph:
    """One ONNX graph on one thread. Callers bring their own threads, which scales better."""

    def __init__(self, path: Path, cuda: bool = False) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_mem_pattern = False  # one plan for each input shape would pile up
        options.log_severity_level = 3
        provider = (_CUDA, {"cudnn_conv_algo_search": "HEURISTIC"}) if cuda else _CPU
        try:
            self._session = onnxruntime.InferenceSession(path, options, [provider])
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            raise SetupError(f"cannot load {path}: {error}") from error
        self.on_gpu = _CUDA in self._session.get_providers()
        self._outputs = [output.name for output in self._session.get_outputs()]

    def __call__(self, inputs: Outputs) -> Outputs:
        return dict(zip(self._outputs, self._session.run(self._outputs, inputs), strict=True))


class LocalBackend:
    """Runs each row alone, so that its work stays in the cache and no other row can sway it."""

    def __init__(self, bundle: Bundle) -> None:
        self._graphs = {model.name: _load(bundle, model) for model in bundle.manifest.models}

    def run(self, model: ModelSpec, rows: Sequence[Tokens]) -> list[Outputs]:
        graph = self._graphs[model.name]
        if graph.on_gpu:  # which plans its kernels anew for every shape
            rows = [pad_to(row, tuple(map(bucket, row.shape))) for row in rows]
        return [
            {name: batch[0] for name, batch in graph({"tokens": row[np.newaxis]}).items()}
            for row in rows
        ]

    def check(self) -> None:
        """Loading the graphs was the check."""

    def close(self) -> None:
        self._graphs.clear()


def _load(bundle: Bundle, model: ModelSpec) -> Graph:
    """With onnxruntime-gpu and a GPU, the unquantised graph; CUDA has no kernels for int8 ones."""
    if _CUDA in onnxruntime.get_available_providers() and bundle.weights(model).is_file():
        onnxruntime.preload_dlls()
        if (graph := Graph(bundle.weights(model), cuda=True)).on_gpu:
            return graph
    return Graph(bundle.graph(model))
