"""The bundle's models on a Triton server, over gRPC."""

import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from tritonclient.grpc import InferenceServerClient, InferInput
from tritonclient.utils import InferenceServerException

from finevents.errors import SetupError, UnavailableError
from finevents.inference.backend import Outputs
from finevents.inference.bundle import Bundle, ModelSpec
from finevents.inference.padding import Batch, batches, unbatch
from finevents.inference.vocabulary import Tokens
from finevents.settings import PREFIX, Settings

# Small requests spread over the server's instances, bound each response to a few megabytes, and
# let a flash in between the pieces of a long filing. The server merges them again when it is busy.
_REQUEST_TOKENS = 4096
_IN_FLIGHT = 8
_ADDRESS = re.compile(r"[^/@\s]+:\d{1,5}")
_REFUSALS = ("INVALID_ARGUMENT", "UNAUTHENTICATED", "PERMISSION_DENIED", "UNIMPLEMENTED")
_CHANNEL = {
    "grpc.max_send_message_length": -1,
    "grpc.max_receive_message_length": -1,
    "grpc.max_reconnect_backoff_ms": 1000,  # by default it grows to two minutes
    # Keepalive also drops a connection whose data goes unacknowledged, as when a host vanishes.
    # Triton hangs up on pings that are less than five minutes apart.
    "grpc.keepalive_time_ms": 360_000,
    "grpc.keepalive_timeout_ms": 20_000,
    "grpc.lb_policy_name": "round_robin",  # over all the addresses of the host's name
    "grpc.enable_http_proxy": 0,
    "grpc.use_local_subchannel_pool": 1,
}


class TritonBackend:
    """Asks for the bundle's exact model versions, and never falls back on any other.

    It connects on first use and again after an outage. Create it in the process that uses it:
    a gRPC channel does not survive a fork.
    """

    def __init__(self, bundle: Bundle, settings: Settings) -> None:
        if not _ADDRESS.fullmatch(settings.triton_url or ""):
            raise SetupError(
                f"{PREFIX}TRITON_URL must be the gRPC host and port, as in triton:8001"
            )
        self._bundle = bundle
        self._server = f"Triton at {settings.triton_url}"
        self._timeout = settings.triton_timeout
        files = settings.triton_ca_file, settings.triton_cert_file, settings.triton_key_file
        self._client = _connect(settings.triton_url, settings.triton_tls or any(files), *files)
        self._pool = ThreadPoolExecutor(_IN_FLIGHT, thread_name_prefix="triton")

    def run(self, model: ModelSpec, rows: Sequence[Tokens]) -> list[Outputs]:
        requests = list(batches(rows, _REQUEST_TOKENS))
        # The pool's map cancels the requests that have not begun as soon as one fails.
        send = self._pool.map if len(requests) > 1 else map
        results: dict[int, Outputs] = {}
        for answer in send(partial(self._infer, model), requests):
            results.update(answer)
        return [results[place] for place in range(len(rows))]

    def check(self) -> None:
        # One call says both whether and why. Two calls might reach two different servers.
        for model in self._bundle.manifest.models:
            with self._classified_errors(model):
                self._client.get_model_metadata(
                    model.name, str(model.version), client_timeout=self._timeout
                )

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)
        self._client.close()

    def _infer(self, model: ModelSpec, batch: Batch) -> dict[int, Outputs]:
        tokens = InferInput("tokens", batch.tokens.shape, "INT32")
        tokens.set_data_from_numpy(batch.tokens)
        with self._classified_errors(model):
            result = self._client.infer(
                model.name, [tokens], str(model.version), client_timeout=self._timeout
            )
        names = [output.name for output in result.get_response().outputs]
        return unbatch(batch, {name: result.as_numpy(name) for name in names})

    @contextmanager
    def _classified_errors(self, model: ModelSpec) -> Iterator[None]:
        """No failure here is blamed on an item, so none can make a dead letter."""
        try:
            yield
        except InferenceServerException as error:
            status = str(error.status()).removeprefix("StatusCode.")
            if status == "NOT_FOUND":
                raise SetupError(
                    f"{self._server} does not serve version {model.version} of {model.name},"
                    f" which the bundle {self._bundle.manifest.name} needs; add it to the server's"
                    " repository with `finevents export`, and load it"
                ) from error
            if status in _REFUSALS:
                raise SetupError(f"{self._server} refused a call: {error.message()}") from error
            if status == "DEADLINE_EXCEEDED":
                cause = f"gave no answer within {self._timeout:g} s"
            else:
                cause = f"is unavailable: {error.message()}"
            raise UnavailableError(f"{self._server} {cause}") from error


def _connect(
    url: str | None, tls: bool, authority: Path | None, certificate: Path | None, key: Path | None
) -> InferenceServerClient:
    try:
        return InferenceServerClient(
            url,
            ssl=tls,
            root_certificates=authority,
            certificate_chain=certificate,
            private_key=key,
            channel_args=list(_CHANNEL.items()),
        )
    except OSError as error:
        raise SetupError(f"{error.filename}: {error.strerror}") from error
