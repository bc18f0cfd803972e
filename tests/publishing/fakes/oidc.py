"""The endpoint that gives a GitHub Actions job its identity token."""

import secrets
import time

import jwt

from tests.publishing.fakes.server import Reply, Server

WORKFLOW = "acme/demo/.github/workflows/release.yml@refs/tags/v1.2.0"


class FakeOidc(Server):
    def __init__(self):
        super().__init__()
        self.request_token = secrets.token_hex(16)
        self.issued = []
        self.claims = {
            "iss": self.url,
            "sub": "repo:acme/demo:environment:release",
            "repository": "acme/demo",
            "environment": "release",
            "ref": "refs/tags/v1.2.0",
            "event_name": "push",
            "workflow_ref": WORKFLOW,
            "job_workflow_ref": WORKFLOW,
        }
        self.env = {
            "GITHUB_ACTIONS": "true",
            "ACTIONS_ID_TOKEN_REQUEST_URL": f"{self.url}/token?api-version=2.0",
            "ACTIONS_ID_TOKEN_REQUEST_TOKEN": self.request_token,
        }

    def answer(self, request):
        if request.headers["Authorization"].lower() != f"bearer {self.request_token}":
            return Reply(401)
        now = int(time.time())
        fresh = {"aud": request.query["audience"], "iat": now, "exp": now + 300}
        claims = self.claims | fresh | {"jti": secrets.token_hex(8)}
        self.issued.append(jwt.encode(claims, secrets.token_bytes(32)))
        return Reply(body={"value": self.issued[-1]})
