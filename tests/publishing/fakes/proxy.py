"""A real index seen through a proxy, which records requests and can put a fault in their way."""

from urllib.parse import urlsplit

import urllib3

from tests.publishing.fakes.server import Reply, Server


class IndexProxy(Server):
    def __init__(self, index):
        super().__init__()
        self.index = index
        upload = urlsplit(index.upload_url)
        self._backend = f"http://{upload.netloc}"
        self.env = index.env | {"TWINE_REPOSITORY_URL": self.url + upload.path}

    def answer(self, request):
        reply = urllib3.request(
            request.method,
            self._backend + request.target,
            body=request.body or None,
            headers={**request.headers, "Connection": "close"},
            redirect=False,
            retries=False,
        )
        kept = {
            key: reply.headers[key] for key in ("Content-Type", "Location") if key in reply.headers
        }
        return Reply(reply.status, reply.data, kept, reply.reason)
