"""A real Triton server on loopback, from NVIDIA's PyTriton wheel, without Docker."""

import os
import platform
import shutil
import signal
import subprocess
import sys
import sysconfig
import tempfile
import time
from contextlib import ExitStack, suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Self

from filelock import FileLock
from tritonclient.grpc import InferenceServerClient

from finevents.demo.postgres import free_port

_WHEEL = "nvidia-pytriton==0.7.0"  # Triton 2.51
_PYTHON = sysconfig.get_python_version()
_START_SECONDS = 180
_LIBC, _LIBC_VERSION = platform.libc_ver()
WHEEL_INSTALLS = (
    _LIBC == "glibc"
    and tuple(map(int, _LIBC_VERSION.split("."))) >= (2, 35)
    and platform.machine() == "x86_64"
    and sys.version_info < (3, 13)  # the last with NumPy 1
)


@cache
def _environment() -> Path:
    """Built once. It is apart from ours because under NumPy 2 the server's tensors are empty."""
    runtime = f"onnxruntime=={version('onnxruntime')}"
    caches = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "finevents")
    caches.mkdir(parents=True, exist_ok=True)
    venv = caches / f"{_WHEEL}-{runtime}-{platform.python_version()}".replace("==", "-")
    with FileLock(f"{venv}.lock"):
        if not (venv / "complete").exists():
            install = [str(venv / "bin" / "python"), "-m", "pip", "install", "--quiet"]
            subprocess.run([sys.executable, "-m", "venv", "--clear", venv], check=True)
            subprocess.run([*install, "numpy<2", runtime], check=True)
            subprocess.run([*install, "--no-deps", _WHEEL], check=True)
            server = _server_folder(venv)
            stub = server / "python_backend_stubs" / _PYTHON / "triton_python_backend_stub"
            Path(shutil.copy(stub, server / "backends" / "python")).chmod(0o755)
            (venv / "complete").touch()
    return venv


def _server_folder(venv: Path) -> Path:
    return venv / "lib" / f"python{_PYTHON}" / "site-packages" / "pytriton" / "tritonserver"


class TritonServer:
    """Serves `repository` inside a `with` block, at a `url` that survives a restart."""

    def __init__(self, repository: Path, *flags: str) -> None:
        self.port = free_port()
        self.url = f"127.0.0.1:{self.port}"
        self._flags = [f"--model-repository={repository}", *flags]
        self._process: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            self._folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            backends = self._folder / "backends"
            (backends / "onnxruntime").mkdir(parents=True)
            (backends / "python").symlink_to(_server_folder(_environment()) / "backends" / "python")
            stand_in = Path(__file__).with_name("triton_onnx_backend.py")
            shutil.copy(stand_in, backends / "onnxruntime" / "model.py")
            stack.callback(self.kill)
            self.start()
            self._cleanup = stack.pop_all()
        return self

    def __exit__(self, *_error: object) -> None:
        self._cleanup.close()

    def start(self) -> None:
        venv, log = _environment(), self._folder / "log"
        command = [
            str(_server_folder(venv) / "bin" / "tritonserver"),
            f"--backend-directory={self._folder / 'backends'}",
            f"--backend-config=python,shm-region-prefix-name={self._folder.name}",
            *("--grpc-address=127.0.0.1", f"--grpc-port={self.port}"),
            *("--allow-http=false", "--allow-metrics=false", "--disable-auto-complete-config"),
            *self._flags,
        ]
        # The server embeds Python, which finds its packages through PATH.
        variables = {
            "PATH": f"{venv / 'bin'}:{os.defpath}",
            "LD_LIBRARY_PATH": sysconfig.get_config_var("LIBDIR"),
            "LC_ALL": "C",
            "ORT_DISABLE_TELEMETRY": "1",
            "OPENBLAS_NUM_THREADS": "1",
        }
        with log.open("wb") as file:
            self._process = subprocess.Popen(
                command, env=variables, stdout=file, stderr=file, start_new_session=True
            )
        deadline = time.monotonic() + _START_SECONDS
        while b"Started GRPCInferenceService" not in log.read_bytes():
            if not self.is_running() or time.monotonic() > deadline:
                raise RuntimeError(f"Triton did not start:\n{log.read_text(errors='replace')}")
            time.sleep(0.05)

    def is_running(self) -> bool:
        return self._process is not None and self._process.poll() is None

    def send_signal(self, number: signal.Signals) -> None:
        assert self._process
        self._process.send_signal(number)

    def kill(self) -> None:
        """As a crash would, together with the processes of its model instances."""
        if self._process:
            with suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()
            self._process = None
        for region in Path("/dev/shm").glob(f"{self._folder.name}*"):
            region.unlink(missing_ok=True)

    def client(self) -> InferenceServerClient:
        return InferenceServerClient(self.url)
