"""What GitHub keeps for a run: the repository and the artifacts.

They travel over loopback, as a `container:` job shares no folder with the test.
"""

import http.server
import json
import urllib.parse

from tests.testbed.servers import http_server


def run_store(bundle, artifacts):
    """Serve a git bundle, and fill `artifacts` with each uploaded name and its zip file."""

    class Handler(http.server.BaseHTTPRequestHandler):
        @property
        def name(self):
            return urllib.parse.unquote(self.path.removeprefix("/artifacts/"))

        def do_GET(self):
            listing = json.dumps(sorted(artifacts)).encode()
            body = {"/repository.bundle": bundle, "": listing, **artifacts}.get(self.name)
            self.send_response(404 if body is None else 200)
            self.end_headers()
            self.wfile.write(body or b"")

        def do_PUT(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            is_first_of_its_name = artifacts.setdefault(self.name, body) is body
            self.send_response(201 if is_first_of_its_name else 409)
            self.end_headers()

        def log_message(self, *_):
            pass

    return http_server(Handler)
