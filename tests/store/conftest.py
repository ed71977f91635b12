import http.client
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


class _Relay(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def relay(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.close_connection = True
        if (fault := self.server.fault(self.command, self.path)) == "request":
            return
        upstream = http.client.HTTPConnection(self.server.upstream)
        headers = dict(self.headers.items())
        upstream.request(self.command, self.path, body, headers)
        with upstream.getresponse() as answer:
            content = answer.read()
        upstream.close()
        if fault == "response":
            return
        self.send_response_only(answer.status)
        for name, value in answer.getheaders():
            if name.lower() not in ("transfer-encoding", "connection"):
                self.send_header(name, value)
        self.send_header("Connection", "close")
        self.end_headers()
        self.wfile.write(content[: len(content) // 2] if fault == "body" else content)

    do_GET = do_PUT = do_HEAD = do_POST = relay


@pytest.fixture
def proxy(bucket, s3_server, monkeypatch):
    """Stands before the S3 server. `fault(method, path)` names what is lost: request, response or body."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Relay) as server:
        server.upstream, server.fault = s3_server.removeprefix("http://"), lambda method, path: None
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield server
        server.shutdown()
