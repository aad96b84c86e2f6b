"""The stand-in's routes: GitHub's REST API, and git's smart HTTP."""

import json
import os
import re
import secrets
import subprocess
import threading
import time
from datetime import UTC, datetime, timedelta
from functools import cache
from hashlib import sha256
from urllib.parse import unquote, urlencode

import jwt
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from tests.support.github_server.repository import Repository
from tests.support.github_server.wire import Answer, Handler, invalid, refusal
from tests.support.http_server import LoopbackServer

API = "/api/v3"
STORAGE = "/storage/"
RATE_LIMIT = 5000
FULL_ACCESS = {"contents": "write", "pull_requests": "write", "issues": "read"}
FULL_ACCESS |= dict.fromkeys(["actions", "checks", "statuses"], "read")
NEEDS = {
    "pulls": "pull_requests",
    "issues": "issues",
    "releases": "contents",
    "actions": "actions",
    "commits/.*/status": "statuses",
    "commits/.*/check-runs": "checks",
}
ONLY_WHEN_SINGLE = ("merged", "commits", "mergeable")
FILE_STATES = {"A": "added", "D": "removed", "M": "modified", "T": "changed"}


@cache
def app_key():
    return rsa.generate_private_key(public_exponent=65537, key_size=2048)


def app_key_pem():
    form = serialization.Encoding.PEM, serialization.PrivateFormat.TraditionalOpenSSL
    return app_key().private_bytes(*form, serialization.NoEncryption()).decode()


class GitHub(Repository):
    app_id = "1234"
    bot = "weaver[bot]"
    installation_id = 77

    def __init__(self, root, source):
        self._server = LoopbackServer(Handler)
        self._server.github = self
        super().__init__(self._server.url, root, source)
        self.former_names = []
        self.installed = dict(FULL_ACCESS)
        self.tokens = {}
        self.token = self.issue_token()
        self.remaining, self.reset_at = RATE_LIMIT, int(time.time()) + 3600
        self.requests, self._faults = [], []
        self._one_at_a_time = threading.Lock()
        self._server.start()

    def stop(self):
        self._server.stop()

    def issue_token(self, prefix="github_pat_", **permissions):
        token = prefix + secrets.token_hex(20)
        self.tokens[token] = FULL_ACCESS | permissions
        return token

    def fail(self, pattern, answer, times=1):
        """Give ``answer`` to the next requests whose "METHOD /path" matches."""
        self._faults += [(pattern, answer)] * times

    def received(self, pattern):
        return [r for r in self.requests if re.search(pattern, f"{r.method} {r.path}")]

    def answer(self, request):
        self.requests.append(request)
        for fault in self._faults:
            if re.search(fault[0], f"{request.method} {request.path}"):
                self._faults.remove(fault)
                return fault[1]
        if request.path.startswith(STORAGE):
            return self._stored(request)
        if not request.path.startswith(API):
            return self._git(request)
        with self._one_at_a_time:
            return self._metered(request)

    def _metered(self, request):
        """An answer that has not changed is a 304, which is free."""
        try:
            answer = self._rest(request) if self.remaining else refusal(403, "API rate limit hit")
        except Answer as refused:
            answer = refused
        if (request.method, answer.status) == ("GET", 200):
            tag = f'W/"{sha256(json.dumps(answer.body).encode()).hexdigest()}"'
            if request.headers.get("If-None-Match") == tag:
                answer = Answer(304, b"")
            answer.headers["ETag"] = tag
        if self.remaining and answer.status != 304:
            self.remaining -= 1
        allowance = {"Limit": RATE_LIMIT, "Remaining": self.remaining, "Reset": self.reset_at}
        answer.headers |= {f"X-RateLimit-{name}": value for name, value in allowance.items()}
        return answer

    def _stored(self, request):
        """Logs are kept by another service, which has no use for GitHub's credentials."""
        if "Authorization" in request.headers:
            return Answer(403, b"Server failed to authenticate the request.")
        return Answer(200, self.logs[request.path.removeprefix(STORAGE)].encode("utf-8-sig"))

    def _rest(self, request):
        path = unquote(request.path.removeprefix(API))
        if path.startswith("/app") or path.endswith("/installation"):
            return self._as_app(request, path)
        if request.credential not in self.tokens:
            return refusal(401, "Bad credentials")
        if path == "/user":
            return Answer(200, {"login": self.login})
        if path.removeprefix("/repos/") in self.former_names:
            location = f"{self.api_base}/repositories/{self.repository_id}"
            return refusal(301, "Moved Permanently", Location=location)
        here = rf"/(?:repos/{self.repository}|repositories/{self.repository_id})(?:/(.+))?"
        if not (match := re.fullmatch(here, path, re.IGNORECASE)):
            return refusal(404, "Not Found")
        if not match[1]:
            return Answer(200, self.described)
        self._require_permission(request, match[1])
        self.settle()
        route = self._read if request.method == "GET" else self._write
        parts = [
            int(part) if re.fullmatch(r"\d{1,9}", part) else part for part in match[1].split("/")
        ]
        return route(request, match[1], parts) or refusal(404, "Not Found")

    def _as_app(self, request, path):
        try:
            key = app_key().public_key()
            claims = jwt.decode(request.credential, key, ["RS256"], issuer=self.app_id)
        except jwt.InvalidTokenError:
            return refusal(401, "A JSON web token could not be decoded")
        if claims["exp"] > datetime.now(UTC).timestamp() + 600:
            return refusal(401, "'Expiration time' claim ('exp') is too far in the future")
        if path == "/app":
            return Answer(200, {"id": int(self.app_id), "slug": self.bot.removesuffix("[bot]")})
        installation = f"/app/installations/{self.installation_id}"
        if self.installed and path in (installation, f"/repos/{self.repository}/installation"):
            return Answer(200, {"id": self.installation_id, "permissions": self.installed})
        if self.installed and path == f"{installation}/access_tokens":
            asked = request.json["permissions"]
            if any(self.installed.get(name) not in (asked[name], "write") for name in asked):
                return refusal(422, "The installation was not granted those permissions.")
            expiry = f"{datetime.now(UTC) + timedelta(hours=1):%Y-%m-%dT%H:%M:%SZ}"
            token = self.issue_token("ghs_", **dict.fromkeys(FULL_ACCESS) | asked)
            return Answer(201, {"token": token, "expires_at": expiry})
        return refusal(404, "Not Found")

    def _require_permission(self, request, path):
        needed = next((name for start, name in NEEDS.items() if re.match(start, path)), None)
        if (issue := re.match(r"issues/(\d+)/", path)) and self._pull(int(issue[1])):
            needed = "pull_requests"
        level = "read" if request.method == "GET" else "write"
        if needed and self.tokens[request.credential][needed] not in (level, "write"):
            hint = {"X-Accepted-GitHub-Permissions": f"{needed}={level}"}
            raise refusal(403, "Resource not accessible by personal access token", **hint)

    def _sender(self, request):
        return self.bot if request.credential.startswith("ghs_") else self.login

    def _read(self, request, path, parts):
        match parts:
            case ["pulls"]:
                return self._page(request, self._pulls_matching(**request.query))
            case ["pulls", number] if pull := self._pull(number):
                return Answer(200, self._in_full(pull))
            case ["pulls", number, "files"] if pull := self._pull(number):
                return self._page(request, self._files(pull))
            case ["pulls", number, "reviews" | "comments"] if self._pull(number):
                return self._page(request, self._seen_by(self._sender(request), number, path))
            case ["issues"]:
                return self._page(request, self._listed(self.issues.values(), **request.query))
            case ["issues", "comments"]:
                is_reversed = "sort" in request.query and request.query.get("direction") == "desc"
                return self._page(request, self.lists[path][:: -1 if is_reversed else 1])
            case ["issues", number] if number in self.issues:
                return Answer(200, self.issues[number])
            case ["issues", number, "comments" | "events"] if number in self.issues:
                return self._page(request, self.lists[path])
            case ["collaborators", login, "permission"] if login in self.permissions:
                return Answer(200, {"permission": self.permissions[login]})
            case ["releases"]:
                return self._page(request, self.lists[path])
            case ["commits", _, "status"]:
                return self._page(request, self.lists[path], "statuses")
            case ["commits", _, "check-runs"]:
                return self._page(request, self.lists[path], "check_runs")
            case ["actions", "runs"]:
                commit = request.query.get("head_sha")
                runs = [run for run in self.lists[path] if commit in (None, run["head_sha"])]
                return self._page(request, runs, "workflow_runs")
            case ["actions", "runs", _, "jobs"]:
                return self._page(request, self.lists[path], "jobs")
            case ["actions", "jobs", job, "logs"] if str(job) in self.logs:
                return Answer(302, b"", {"Location": f"{self.url}{STORAGE}{job}"})
        return None

    def _write(self, request, path, parts):
        by, sent = self._sender(request), request.json
        match request.method, parts:
            case "POST", ["pulls"]:
                return Answer(201, self._in_full(self.open_pull(**sent, by=by), is_changed=True))
            case "PATCH", ["pulls", number] if pull := self._pull(number):
                if sent.get("title", pull["title"]) != pull["title"]:
                    self._record(number, "renamed", by)
                self._change(number, **sent)
                return Answer(200, self._in_full(pull, is_changed=True))
            case "POST", ["issues", number, "comments"] if number in self.issues:
                return Answer(201, self.say(number, sent["body"], by))
            case "POST", ["pulls", number, "reviews"] if self._pull(number):
                state = {"COMMENT": "commented", None: "pending"}[sent.get("event")]
                comments = [_line_comment(**each) for each in sent.get("comments", ())]
                self.review(number, state, sent["body"], comments, by, sent.get("commit_id"))
                return Answer(200, self.lists[path][-1])
            case "POST", ["pulls", number, "comments", first, "replies"]:
                for each in self.lists[f"pulls/{number}/comments"]:
                    if each["id"] == first and "in_reply_to_id" not in each:
                        return Answer(201, self._reply(number, each, sent["body"], by))
        return None

    def _listed(self, items, state="open", sort="created", direction="desc", **others):
        found = [each for each in items if state in ("all", each["state"])]
        if sort == "updated":
            found.sort(key=lambda each: (each["updated_at"], self._last_change[each["number"]]))
        return found[:: -1 if direction == "desc" else 1]

    def _pulls_matching(self, head="", base="", **query):
        # GitHub ignores a head filter that does not name the owner.
        return [
            {name: value for name, value in pull.items() if name not in ONLY_WHEN_SINGLE}
            for pull in self._listed(self.pulls, **query)
            if (":" not in head or head == pull["head"]["label"])
            and base in ("", pull["base"]["ref"])
        ]

    def _in_full(self, pull, is_changed=False):
        """Whether it can be merged is not known straight after a change, or once it is closed."""
        base, head, mergeable = self._base_of(pull), pull["head"]["sha"], None
        if pull["state"] == "open" and not is_changed:
            mergeable = self._try_git("merge-tree", "--write-tree", base, head).returncode == 0
        commits = int(self._try_git("rev-list", "--count", f"{base}..{head}").stdout or 0)
        return {"commits": commits, "mergeable": mergeable} | pull

    def _files(self, pull):
        states = self._diff(pull, "--name-status", "-z").split("\0")[:-1]
        sections = re.split(r"^diff --git ", self._diff(pull), flags=re.MULTILINE)[1:]
        files = []
        for state, path, section in zip(states[::2], states[1::2], sections, strict=True):
            patch = "".join(section.partition("\n@@")[1:]).strip("\n")
            file = {"filename": path, "status": FILE_STATES[state]}
            file |= {"additions": patch.count("\n+"), "deletions": patch.count("\n-")}
            files.append(file | ({"patch": patch} if patch else {}))
        return files

    def _seen_by(self, login, number, path):
        """Only its author sees a review that is not submitted."""
        hidden = {
            review["id"]
            for review in self.lists[f"pulls/{number}/reviews"]
            if review["state"] == "PENDING" and review["user"]["login"] != login
        }
        return [
            x for x in self.lists[path] if x.get("pull_request_review_id", x["id"]) not in hidden
        ]

    def _page(self, request, items, within=""):
        size = min(int(request.query.get("per_page", 30)), 100)
        page = int(request.query.get("page", 1))
        following = urlencode(request.query | {"page": page + 1})
        link = f'<{self.url}{request.path}?{following}>; rel="next"'
        headers = {"Link": link} if len(items) > page * size else {}
        shown = items[(page - 1) * size : page * size]
        return Answer(200, {"total_count": len(items), within: shown} if within else shown, headers)

    def _git(self, request):
        if request.credential not in self.tokens:
            return Answer(401, b"Bad credentials", {"WWW-Authenticate": 'Basic realm="GitHub"'})
        name, _, rest = request.path[1:].partition(".git")
        if name not in (self.repository, *self.former_names):
            return Answer(404, b"Repository not found.")
        service = request.query.get("service", rest)
        if "receive-pack" in service and self.tokens[request.credential]["contents"] != "write":
            return Answer(403, b"Write access to repository not granted.")
        variables = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": str(self.bare.path),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": request.headers.get("Git-Protocol", ""),
            "HTTP_CONTENT_ENCODING": request.headers.get("Content-Encoding", ""),
            "CONTENT_TYPE": request.headers.get("Content-Type", ""),
            "PATH_INFO": rest,
            "QUERY_STRING": f"service={service}",
            "REMOTE_USER": self.login,
            "REQUEST_METHOD": request.method,
        }
        command = ["git", "http-backend"]
        done = subprocess.run(command, input=request.content, env=variables, capture_output=True)
        if rest.endswith("receive-pack"):
            with self._one_at_a_time:
                self.settle()
        head, _, body = done.stdout.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        return Answer(int(headers.pop("Status", "200")[:3]), body, headers)


def _line_comment(path, body, line=None, side="RIGHT"):
    if line is None:
        raise invalid(resource="PullRequestReviewComment", field="line", code="missing_field")
    return path, -line if side == "LEFT" else line, body
