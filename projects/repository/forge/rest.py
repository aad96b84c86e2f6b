"""What GitHub's REST API and Gitea's, which is modelled on it, have in common."""

import re
from abc import abstractmethod
from collections.abc import Callable, Mapping
from datetime import datetime
from functools import wraps
from typing import Any, ClassVar, TypeVar
from urllib.parse import quote

from django.utils import timezone
from django.utils.functional import cached_property

from projects.refusals import Refusal
from projects.repository.forge.client import Client
from projects.repository.forge.credentials import client_for
from projects.repository.forge.errors import ForgeError, Unavailable, unless_answered
from projects.repository.forge.interface import Check, Comment, Forge, Item, Pull, Release
from projects.repository.git.credentials import TOKEN_USER

Json = dict[str, Any]

MAX_ENTRIES = 1000
"""Of a pull request's reviews, comments or checks."""
MAX_CHANGED = 300
"""Of the items, comments or open pull requests that one look takes in."""


class RestForge(Forge):
    NEEDS: ClassVar[Mapping[str, str]]
    """What the forge calls the permissions for contents, pull_requests and issues."""

    @cached_property
    def client(self) -> Client:
        return client_for(self.connection)

    @property
    def path(self) -> str:
        return f"/repos/{self.connection.repository}"

    def verify(self) -> None:
        connection = self.connection
        self._sign_in()
        repository = self._read_repository()
        if repository.get("archived"):
            message = f"{connection.repository} is archived, so nothing can be pushed to it."
            raise ForgeError("github_repository_archived", message)
        has = self._access(repository)
        self._require_none([name for name, is_there in has.items() if not is_there])
        connection.verified_at, connection.problem = timezone.now(), ""

    def _sign_in(self) -> None:
        with unless_answered(303, 404):  # As a web page does.
            self.connection.login = _name(self.client.get("/user")["login"], 200)
            return
        raise self.client.not_an_api()

    def _access(self, repository: Json) -> dict[str, bool]:
        """Which of ``NEEDS`` the credential has."""
        return {
            "contents": self._may_push(),
            "pull_requests": self._may_list("pulls"),
            "issues": self._may_list("issues"),
        }

    def refresh(self) -> None:
        self._read_repository()

    def _read_repository(self) -> Json:
        connection, found = self.connection, None
        with unless_answered(404):
            found = self.client.get(self.path)
        if found is None:
            message = f"{connection} does not exist, or {connection.login} cannot see it."
            raise ForgeError("github_repository_not_found", message)
        if not (isinstance(found["id"], int) and 0 < found["id"] < 2**63):
            raise self.client.not_an_api()
        if connection.repository_id not in (None, found["id"]):
            message = f"{connection} is now another repository. Connect the project again."
            raise ForgeError("github_repository_replaced", message)
        connection.repository, connection.html_url, connection.clone_url = self._names(found)
        connection.repository_id = found["id"]
        connection.default_branch = _name(found["default_branch"], 255)
        return dict(found)

    @abstractmethod
    def _names(self, repository: Json) -> tuple[str, str, str]:
        """Its owner/name, its page and where git reaches it."""

    def _may_push(self) -> bool:
        """Ask as git would. The API tells what the token's user may do, not what the token may."""
        url = f"{self.connection.clone_url}/info/refs?service=git-receive-pack"
        answer = self.client.send("GET", url, auth=(TOKEN_USER, self.client.token))
        if answer.status not in (200, 401, 403, 404):
            raise self.client.failure(answer)
        return answer.status == 200

    def _may_list(self, what: str) -> bool:
        try:
            self.client.items(f"{self.path}/{what}", 1)
        except ForgeError as error:
            if error.http_status not in (403, 404, 410):
                raise
            return error.http_status == 410  # The repository has turned the feature off.
        return True

    def _require_none(self, missing: list[str]) -> None:
        if missing:
            named = ", ".join(dict.fromkeys(self.NEEDS[name] for name in missing))
            message = f"{self.connection.login} lacks permissions on {self.connection}: {named}."
            raise Refusal("github_permissions_missing", message, missing=missing)

    def require_spare_requests(self) -> None:
        self.client.require_spare_requests()

    def may_write(self, login: str) -> bool:
        """Everyone may read a public repository, so only more than that shows who belongs."""
        path = f"{self.path}/collaborators/{quote(login, safe='')}/permission"
        with unless_answered(404):
            return bool(login) and self.client.get(path)["permission"] in _WRITING
        return False

    def item(self, number: int) -> Item:
        with unless_answered(301, 404, 410):
            found = self.client.get(f"{self.path}/issues/{number}")
            if self._is_ours(found):
                return item_from(found)
        message = f"{self.connection} has no issue or pull request {number}."
        raise ForgeError("github_item_not_found", message)

    def _is_ours(self, issue: Json) -> bool:
        return True

    def comments(self, number: int, limit: int = MAX_ENTRIES) -> list[Comment]:
        found = self.client.items(f"{self.path}/issues/{number}/comments", limit)
        return [self._comment(each, number) for each in found]

    def _comment(self, entry: Json, number: int = 0, **more: Any) -> Comment:
        if not number:
            number = int((entry["issue_url"] or entry["pull_request_url"]).rpartition("/")[2])
        return Comment(
            id=entry["id"],
            number=number,
            author=login_of(entry),
            standing=standing_of(entry),
            text=entry.get("body") or "",
            created_at=moment(entry["created_at"]),
            url=self._link(entry, number),
            **more,
        )

    def _link(self, entry: Json, number: int) -> str:
        """Built here, so that no link on our pages is of a server's choosing."""
        page, _, anchor = entry["html_url"].partition("#")
        is_pull = not page.endswith(f"/issues/{number}")
        return f"{self.connection.page_of(number, is_pull=is_pull)}#{quote(anchor, safe='')}"

    def pull(self, number: int) -> Pull:
        return self._pull(self.client.get(f"{self.path}/pulls/{number}"))

    def _pull(self, entry: Json) -> Pull:
        head, is_merged = entry["head"], bool(entry.get("merged_at"))
        return Pull(
            number=entry["number"],
            url=self.connection.page_of(entry["number"], is_pull=True),
            title=entry["title"],
            body=entry["body"] or "",
            state="merged" if is_merged else "open" if entry["state"] == "open" else "closed",
            is_draft=bool(entry.get("draft")),
            base=entry["base"]["ref"],
            head=head["ref"],
            head_label=head["label"],
            head_commit=head["sha"],
            is_fork=(head["repo"] or {}).get("id") != self.connection.repository_id,
            may_conflict=entry.get("mergeable") is False,
            merge_commit=(is_merged and entry.get("merge_commit_sha")) or "",
        )

    def pull_ref(self, number: int) -> str:
        return f"refs/pull/{number}/head"

    def _open_pull(self, **fields: object) -> Pull:
        try:
            return self._pull(self.client.post(f"{self.path}/pulls", **fields))
        except ForgeError as error:
            if error.http_status in (409, 422) and "already exists" in error.message:
                raise Unavailable(error.message) from None  # The next try will find it.
            raise

    def edit_pull(self, pull: Pull, *, title: str, body: str) -> None:
        self.client.patch(f"{self.path}/pulls/{pull.number}", title=title, body=body)

    def post_comment(self, number: int, text: str) -> None:
        self.client.post(f"{self.path}/issues/{number}/comments", body=text)

    def _statuses(self, commit: str) -> list[Json]:
        path = f"{self.path}/commits/{quote(commit, safe='')}/status"
        return self.client.items(path, MAX_ENTRIES, within="statuses")

    def _jobs(self, commit: str) -> list[Json]:
        """Those of the forge's own CI. Of a workflow that ran twice, the later run's."""
        path = f"{self.path}/actions/runs"
        runs = self.client.items(path, 50, within="workflow_runs", head_sha=commit)
        latest = {(run["path"], run["event"]): run["id"] for run in sorted(runs, key=by_id)}
        return [
            job
            for run in latest.values()
            for job in self.client.items(f"{path}/{run}/jobs", MAX_ENTRIES, within="jobs")
        ]

    def _job_log(self, job: str) -> str:
        return self.client.text(f"{self.path}/actions/jobs/{job}/logs")

    def releases(self, since: datetime) -> list[Release]:
        found = self.client.items(f"{self.path}/releases", 30)
        return [
            Release(each["id"], each["tag_name"], login_of(each, "author"), at)
            for each in found
            if not each["draft"] and (at := moment(each["published_at"])) >= since
        ]


_WRITING = ("owner", "admin", "write")
_Kind = TypeVar("_Kind", bound=type[RestForge])


def refusing_odd_answers(kind: _Kind) -> _Kind:
    """Any server may stand at the address. An answer of the wrong shape becomes a refusal."""

    def guarded(method: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(method)
        def call(forge: RestForge, *arguments: Any, **options: Any) -> Any:
            try:
                return method(forge, *arguments, **options)
            except (LookupError, TypeError, AttributeError, ValueError) as error:
                raise forge.client.not_an_api() from error

        return call

    for name in Forge.__abstractmethods__:
        setattr(kind, name, guarded(getattr(kind, name)))
    return kind


def _name(value: str, limit: int) -> str:
    """One that is fit to be stored."""
    if len(value) > limit or re.search(r"[\x00-\x1f\ud800-\udfff]", value):
        raise ValueError("The forge gave a name that cannot be one.")
    return value


def item_from(entry: Json) -> Item:
    return Item(
        number=entry["number"],
        is_pull=bool(entry.get("pull_request")),
        title=entry["title"],
        body=entry.get("body") or "",
        author=login_of(entry),
        standing=standing_of(entry),
        is_open=entry["state"] == "open",
        labels=tuple(label["name"] for label in entry["labels"] or ()),
        created_at=moment(entry["created_at"]),
        updated_at=moment(entry["updated_at"]),
    )


def check_from(status: Json, state: str, job: str = "") -> Check:
    """From a commit status."""
    return Check(
        status["context"],
        "pending" if state == "pending" else "failed" if state in _FAILING else "passed",
        "\n".join(filter(None, [status["description"], status["target_url"]])),
        moment(status["updated_at"]),
        job,
    )


_FAILING = ("failure", "error")


def login_of(entry: Json, key: str = "user") -> str:
    """Empty for a deleted user."""
    return str((entry.get(key) or {}).get("login", ""))


def standing_of(entry: Json) -> str:
    return str(entry.get("author_association", "")).lower().removeprefix("none")


def moment(text: str) -> datetime:
    return datetime.fromisoformat(text)


def by_id(entry: Json) -> int:
    return int(entry["id"])
