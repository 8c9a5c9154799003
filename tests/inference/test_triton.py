"""What only a server has: batching, outages, versions and TLS."""

import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from threading import Event

import numpy as np
import pytest

from finevents.errors import SetupError, UnavailableError
from finevents.inference.local import LocalBackend
from finevents_training.export import write_repository
from tests.support.network import write_certificate
from tests.support.services import wait_for
from tests.support.tiny_bundle import random_rows, write_tiny_bundle

ROWS = random_rows(3, [32])


@pytest.fixture(scope="module")
def newer(tmp_path_factory):
    return write_tiny_bundle(tmp_path_factory.mktemp("newer"), seed=1)


def states(backend, bundle):
    return backend.run(bundle.manifest.extractors[0], ROWS)[0]["states"]


def gives_its_own_results(backend, bundle):
    return np.allclose(states(backend, bundle), states(LocalBackend(bundle), bundle), atol=1e-5)


def recovers(backend, bundle):
    with suppress(UnavailableError):
        backend.check()
    with suppress(UnavailableError):
        return gives_its_own_results(backend, bundle)
    return False


def test_the_server_merges_requests_of_different_lengths(tiny_server, tiny, connect):
    model = tiny.manifest.extractors[0]
    backend = connect(tiny, tiny_server.url, triton_timeout=120)
    rows = random_rows(0, range(385, 501, 3))  # no two alike, one to a request

    def merged():
        with ThreadPoolExecutor(16) as pool:
            list(pool.map(lambda row: backend.run(model, [row]), rows))
        with tiny_server.client() as client:
            (statistics,) = client.get_inference_statistics(model.name).model_stats
        return max(batch.batch_size for batch in statistics.batch_stats) > 1

    wait_for(merged)


def test_a_server_that_accepts_and_never_answers_is_an_outage(tiny, connect):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        backend = connect(tiny, f"127.0.0.1:{silent.getsockname()[1]}", triton_timeout=0.2)
        with pytest.raises(UnavailableError, match=r"no answer within 0\.2 s"):
            backend.check()
        with pytest.raises(UnavailableError, match="no answer"):
            backend.run(tiny.manifest.extractors[0], random_rows(0, [500] * 200))


def test_a_frozen_server_is_an_outage_that_ends(tiny_server, tiny, connect):
    backend = connect(tiny, tiny_server.url, triton_timeout=1)
    wait_for(lambda: recovers(backend, tiny))
    tiny_server.send_signal(signal.SIGSTOP)
    try:
        with pytest.raises(UnavailableError, match="no answer"):
            wait_for(lambda: states(backend, tiny) is None)  # the signal takes a moment
    finally:
        tiny_server.send_signal(signal.SIGCONT)
    wait_for(lambda: recovers(backend, tiny))


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
def test_a_restart_is_only_ever_an_outage(tiny_server, tiny, connect, how):
    backend = connect(tiny, tiny_server.url)
    backend.check()
    tiny_server.send_signal(how)
    wait_for(lambda: not recovers(backend, tiny) and not tiny_server.is_running())
    with pytest.raises(UnavailableError, match=tiny_server.url):
        backend.check()
    tiny_server.kill()
    tiny_server.start()
    wait_for(lambda: recovers(backend, tiny))


def test_another_bundle_is_refused_by_name(tiny_server, newer, connect):
    backend = connect(newer, tiny_server.url)
    detector, encoder = newer.manifest.models
    with pytest.raises(SetupError, match=f"version {detector.version} of detector.*tiny-1"):
        backend.check()
    with pytest.raises(SetupError, match=f"version {encoder.version} of encoder.*tiny-1"):
        states(backend, newer)


@pytest.mark.parametrize("url", ["http://127.0.0.1:8001", "127.0.0.1", "127.0.0.1:8001/v2"])
def test_an_address_that_could_never_work_is_no_outage(tiny, connect, url):
    with pytest.raises(SetupError, match="host and port"):
        connect(tiny, url)


def test_old_workers_keep_their_models_through_a_rollout(
    start_triton, tiny, newer, connect, tmp_path
):
    write_repository(tiny, "cpu", tmp_path, instances=1)
    flags = "--model-control-mode=explicit", "--load-model=*"
    with start_triton(tmp_path, *flags) as server, server.client() as client:
        old, new = connect(tiny, server.url), connect(newer, server.url)
        done = Event()

        def old_worker():
            while not done.wait(0.02):
                assert gives_its_own_results(old, tiny)

        with ThreadPoolExecutor(1) as pool:
            working = pool.submit(old_worker)
            try:
                write_repository(newer, "cpu", tmp_path, instances=1)
                for model in newer.manifest.models:
                    client.load_model(model.name)
            finally:
                done.set()
            working.result()
        new.check()
        assert gives_its_own_results(old, tiny)
        assert gives_its_own_results(new, newer)
        assert not np.allclose(states(old, tiny), states(new, newer))

        retired = tiny.manifest.extractors[0]
        write_repository(newer, "cpu", tmp_path, instances=1, prune=True)
        client.load_model(retired.name)
        assert gives_its_own_results(new, newer)
        with pytest.raises(UnavailableError, match=str(retired.version)):
            states(old, tiny)


def test_mutual_tls(start_triton, tiny, connect, tmp_path):
    certificate, key = write_certificate(tmp_path)
    flags = (
        *("--grpc-use-ssl=true", "--grpc-use-ssl-mutual=true", f"--grpc-root-cert={certificate}"),
        *(f"--grpc-server-cert={certificate}", f"--grpc-server-key={key}"),
    )
    identity = {"triton_cert_file": certificate, "triton_key_file": key}
    with start_triton(tiny.folder, *flags) as server:
        trusted = connect(tiny, server.url, triton_ca_file=certificate, **identity)
        assert gives_its_own_results(trusted, tiny)
        for incomplete in ({}, identity, {"triton_ca_file": certificate}):
            with pytest.raises(UnavailableError):
                connect(tiny, server.url, **incomplete).check()
