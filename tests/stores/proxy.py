"""Passes requests on to the real S3 server, and lets a test put a fault in between."""

import contextlib
import http.client
import http.server
import threading
from urllib.parse import urlsplit

from tests.testbed.processes import LOOPBACK

REFUSE = "answer 503"
LOSE_ANSWER = "pass the request on, then hang up"
CUT_BODY = "hang up half-way through the answer"
CUT_UNSEEN = "send half of the answer, as if that were all"
FLIP_BYTE = "change a byte of the request"


class Proxy(http.server.ThreadingHTTPServer):
    def __init__(self, upstream):
        super().__init__((LOOPBACK, 0), _Handler)
        self.upstream = urlsplit(upstream).netloc
        self.requests = []
        # Stands in for a stricter service: it may return a status and an S3 error code.
        self.refuses = lambda method, path, headers: None
        self._faults = []
        self._lock = threading.Lock()
        url = f"http://{LOOPBACK}:{self.server_port}"
        self.env = {"AWS_ENDPOINT_URL": url, "AWS_MAX_ATTEMPTS": "1"}

    def on(self, method, path_part, fault, times=1):
        """`fault` is one of the constants, or a function that runs first and may return one."""
        self._faults += [(method, path_part, fault)] * times

    def fault_for(self, method, path):
        with self._lock:
            self.requests.append((method, path))
            due = next((f for f in self._faults if f[0] == method and f[1] in path), None)
            if due is None:
                return None
            self._faults.remove(due)
        return due[2]() if callable(due[2]) else due[2]

    def handle_error(self, request, client_address):
        """Tests kill clients."""


class _Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def relay(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        fault = self.server.fault_for(self.command, self.path)
        if fault == REFUSE:
            self.send_error(503)
            return
        refusal = self.server.refuses(self.command, self.path, self.headers)
        if refusal:
            self._answer_with_error(*refusal)
            return
        if fault == FLIP_BYTE:
            body = bytes([body[0] ^ 1]) + body[1:]
        with contextlib.closing(http.client.HTTPConnection(self.server.upstream)) as upstream:
            headers = {name: value for name, value in self.headers.items() if name != "Expect"}
            upstream.request(self.command, self.path, body, headers)
            answer = upstream.getresponse()
            content = answer.read()
        length = answer.getheader("Content-Length", len(content))
        if fault == CUT_UNSEEN:
            length = len(content) // 2
            content = content[:length]
        self.close_connection = fault in (LOSE_ANSWER, CUT_BODY)
        if fault == LOSE_ANSWER:
            return
        self.send_response_only(answer.status)
        for name, value in answer.getheaders():
            if name not in ("Content-Length", "Transfer-Encoding"):
                self.send_header(name, value)
        self.send_header("Content-Length", length)
        self.end_headers()
        self.wfile.write(content[: len(content) // 2] if fault == CUT_BODY else content)

    def _answer_with_error(self, status, code):
        body = f"<Error><Code>{code}</Code><Message>{code}</Message></Error>".encode()
        self.send_response_only(status)
        self.send_header("Content-Length", len(body))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = relay  # noqa: N815

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def faulty_proxy(upstream):
    with Proxy(upstream) as proxy:
        threading.Thread(target=proxy.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield proxy
        finally:
            proxy.shutdown()
