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

    def __init__(self, path: Path, provider: str = _CPU) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_mem_pattern = False  # one plan for each input shape would pile up
        options.log_severity_level = 3
        try:
            self._session = onnxruntime.InferenceSession(path, options, [provider])
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            raise SetupError(f"cannot load {path}: {error}") from error
        self._outputs = [output.name for output in self._session.get_outputs()]

    def __call__(self, inputs: Outputs) -> Outputs:
        return dict(zip(self._outputs, self._session.run(self._outputs, inputs), strict=True))


class LocalBackend:
    """Runs each row alone: nothing is padded, and a window's work stays in the CPU's cache."""

    def __init__(self, bundle: Bundle) -> None:
        self._graphs = {model.name: Graph(bundle.graph(model)) for model in bundle.manifest.models}

    def run(self, model: ModelSpec, rows: Sequence[Tokens]) -> list[Outputs]:
        graph = self._graphs[model.name]
        return [
            {name: batch[0] for name, batch in graph({"tokens": row[np.newaxis]}).items()}
            for row in rows
        ]

    def check(self) -> None:
        """Loading the graphs was the check."""

    def close(self) -> None:
        self._graphs.clear()
