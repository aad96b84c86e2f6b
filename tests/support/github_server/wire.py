"""Requests and answers, and the HTTP that carries them."""

import json
from base64 import b64decode
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qsl, urlsplit


@dataclass
class Answer(Exception):
    status: int
    body: object
    headers: dict = field(default_factory=dict)


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: object
    content: bytes
    status: int = 0
    """Of the answer that it got."""

    @property
    def json(self):
        return json.loads(self.content)

    @property
    def credential(self):
        scheme, _, value = self.headers.get("Authorization", "").partition(" ")
        return b64decode(value).decode().partition(":")[2] if scheme == "Basic" else value


def refusal(status, message, **headers):
    return Answer(status, {"message": message, "status": str(status)}, headers)


def invalid(**error):
    errors = [{"resource": "PullRequest", "code": "custom", **error}]
    return Answer(422, {"message": "Validation Failed", "errors": errors})


class Handler(BaseHTTPRequestHandler):
    def respond(self):
        url = urlsplit(self.path)
        query = dict(parse_qsl(url.query))
        request = Request(self.command, url.path, query, self.headers, self._content())
        answer = self.server.github.answer(request)
        request.status = answer.status
        body = answer.body if isinstance(answer.body, bytes) else json.dumps(answer.body).encode()
        self.send_response(answer.status)
        for name, value in {**answer.headers, "Content-Length": len(body)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = do_PUT = do_PATCH = respond  # noqa: N815

    def _content(self):
        if self.headers.get("Transfer-Encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        chunks = []
        while size := int(self.rfile.readline(), 16):
            chunks.append(self.rfile.read(size + 2)[:-2])
        self.rfile.readline()
        return b"".join(chunks)

    def log_message(self, *arguments):
        pass
