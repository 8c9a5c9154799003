from contextlib import ExitStack, closing

import pytest

from finevents.inference.triton import TritonBackend
from finevents.settings import Settings
from tests.support.tiny_bundle import write_tiny_bundle
from tests.support.triton import WHEEL_INSTALLS, TritonServer


@pytest.fixture(scope="session")
def start_triton():
    """`with start_triton(repository, *flags) as server`."""
    if not WHEEL_INSTALLS:
        pytest.skip("NVIDIA's wheel does not install here, and the only other Triton is Docker's")
    return TritonServer


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    return write_tiny_bundle(tmp_path_factory.mktemp("tiny"))


@pytest.fixture(scope="module")
def tiny_server(start_triton, tiny):
    with start_triton(tiny.folder) as server:
        yield server


@pytest.fixture
def connect():
    """Makes Triton backends that are closed after the test."""
    with ExitStack() as stack:
        yield lambda bundle, url, **settings: stack.enter_context(
            closing(TritonBackend(bundle, Settings(triton_url=url, **settings)))
        )
