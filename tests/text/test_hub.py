"""Which failures of the model hub are worth another try. The hub here is a port on loopback."""

import socket
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest
from huggingface_hub import constants

from causal_tasks.errors import InputError
from causal_tasks.text.pretrained import locate


@pytest.fixture
def failure_at(monkeypatch, tmp_path):
    """What `locate` raises with an empty cache, and the hub at a given port."""

    def fail(port, name="someone/model", offline=False):
        monkeypatch.setattr(constants, "ENDPOINT", f"http://127.0.0.1:{port}")
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", offline)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
        with pytest.raises(InputError, match=f"Cannot download the model '{name}'") as raised:
            locate(name)
        return raised.value

    return fail


@pytest.fixture
def closed_port():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


def test_a_hub_that_does_not_answer_is_worth_another_try(failure_at, closed_port):
    assert isinstance(failure_at(closed_port), ConnectionError)


def test_a_malformed_name_and_offline_mode_are_final(failure_at, closed_port):
    assert not isinstance(failure_at(closed_port, name="no/such/folder"), ConnectionError)
    assert not isinstance(failure_at(closed_port, offline=True), ConnectionError)


@pytest.mark.parametrize(
    ("status", "again"), [(503, True), (429, True), (401, False), (403, False), (404, False)]
)
def test_a_failing_hub_is_tried_again_and_a_refused_name_is_final(failure_at, status, again):
    class Hub(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_error(status)

    with HTTPServer(("127.0.0.1", 0), Hub) as server:
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            assert isinstance(failure_at(server.server_port), ConnectionError) == again
        finally:
            server.shutdown()
