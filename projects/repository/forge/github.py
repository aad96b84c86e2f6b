"""GitHub, and GitHub Enterprise Server."""

import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import asdict
from datetime import datetime
from functools import lru_cache
from itertools import islice, takewhile
from typing import ClassVar

from django.utils.functional import cached_property

from projects.repository.forge.credentials import (
    PERMISSIONS,
    installation_of,
    renew_token,
    require_same_server,
)
from projects.repository.forge.errors import ForgeError, unless_answered
from projects.repository.forge.interface import (
    Activity,
    Check,
    Comment,
    File,
    Item,
    Place,
    Pull,
    Review,
)
from projects.repository.forge.rest import (
    MAX_CHANGED,
    MAX_ENTRIES,
    Json,
    RestForge,
    by_id,
    check_from,
    item_from,
    login_of,
    moment,
    refusing_odd_answers,
    standing_of,
)

RECENT_PULL_REQUESTS = 100
REFUSAL_SECONDS = 600

_FAILED = ("failure", "timed_out", "startup_failure")
_ACTIONS = {"convert_to_draft": "converted_to_draft", "renamed": "edited"}
_NO_ACTIONS = ("merged", "mentioned", "subscribed", "unsubscribed", "referenced")
"""Webhooks have no such actions. A merge is also listed as "closed"."""
_SIDES = {"old": "LEFT", "new": "RIGHT"}


@refusing_odd_answers
class GitHub(RestForge):
    NEEDS: ClassVar = {
        name: f"{name.replace('_', ' ').capitalize()} ({level})"
        for name, level in PERMISSIONS.items()
    }

    def _sign_in(self) -> None:
        """A connection with no token of its own goes through the App."""
        connection = self.connection
        if connection.encrypted_token and not connection.uses_app:
            super()._sign_in()
            return
        server = require_same_server(connection)
        installation = installation_of(server, connection)
        connection.installation_id, connection.login = installation["id"], f"{server.app_slug}[bot]"
        granted = installation["permissions"]
        self._require_none(
            [
                name
                for name, level in PERMISSIONS.items()
                if granted.get(name) not in (level, "write")
            ]
        )
        renew_token(server, connection)

    def _names(self, repository: Json) -> tuple[str, str, str]:
        return repository["full_name"], repository["html_url"], repository["clone_url"]

    def _is_ours(self, issue: Json) -> bool:
        """One that was transferred redirects to its new repository. Ours may have been renamed."""
        page = str(issue["html_url"]).lower()
        if not page.startswith(f"{self.connection.html_url}/".lower()):
            self.refresh()
        return page.startswith(f"{self.connection.html_url}/".lower())

    def pulls_between(self, base: str, head: str) -> list[Pull]:
        label = f"{self.connection.repository.partition('/')[0]}:{head}"
        query = {"state": "all", "head": label, "base": base}
        found = self.client.items(f"{self.path}/pulls", RECENT_PULL_REQUESTS, **query)
        return list(map(self._pull, found))

    def open_pulls(self) -> list[Pull]:
        query = {"state": "open", "sort": "updated", "direction": "desc"}
        return list(map(self._pull, self.client.items(f"{self.path}/pulls", MAX_CHANGED, **query)))

    def commit_count(self, number: int) -> int:
        return int(self.client.get(f"{self.path}/pulls/{number}")["commits"])

    def files(self, number: int, limit: int) -> list[File]:
        return [
            File(f["filename"], f["status"], f["additions"], f["deletions"], f.get("patch", ""))
            for f in self.client.items(f"{self.path}/pulls/{number}/files", limit)
        ]

    def reviews(self, number: int) -> list[Review]:
        path = f"{self.path}/pulls/{number}"
        reviews = self.client.items(f"{path}/reviews", MAX_ENTRIES)
        comments = defaultdict(list)
        # Read second, so that no review is seen without its comments.
        for each in self.client.items(f"{path}/comments", MAX_ENTRIES) if reviews else ():
            comments[each["pull_request_review_id"]].append(self._line_comment(each, number))
        return [
            Review(
                id=each["id"],
                author=login_of(each),
                standing=standing_of(each),
                state=each["state"].lower(),
                text=each["body"] or "",
                submitted_at=moment(each["submitted_at"]),
                url=self._link(each, number),
                comments=comments[each["id"]],
            )
            for each in reviews
            if each["state"] != "PENDING"
        ]

    def _line_comment(self, entry: Json, number: int) -> Comment:
        """Where later commits have changed its line, it keeps the commit that it was made on."""
        was = "" if entry.get("line") else "original_"
        line = None if entry.get("subject_type") == "file" else entry.get(f"{was}line")
        return self._comment(
            entry,
            number,
            place=Place(entry["path"], line, "old" if entry.get("side") == "LEFT" else "new"),
            commit=entry[f"{was}commit_id"],
            excerpt=entry["diff_hunk"],
            thread=str(entry.get("in_reply_to_id") or entry["id"]),
        )

    def checks(self, commit: str) -> list[Check]:
        """A fine-grained token may be unable to read check runs, and still read Actions' jobs."""
        statuses = self._if_permitted("statuses", self._statuses, commit)
        runs = self._if_permitted("checks", self._check_runs, commit)
        if runs is None:
            runs = self._if_permitted("actions", self._jobs, commit)
        if runs is None and not statuses:
            raise ForgeError(
                "github_refused",
                "The credential cannot read the results of CI. It needs Actions, Checks and "
                "Commit statuses (read).",
                403,
            )
        from_statuses = [check_from(each, each["state"]) for each in statuses or ()]
        return [*from_statuses, *map(_check, runs or ())]

    def _check_runs(self, commit: str) -> list[Json]:
        """A workflow that ran twice on one commit has both runs here. The later counts."""
        path = f"{self.path}/commits/{commit}/check-runs"
        runs = sorted(self.client.items(path, MAX_ENTRIES, within="check_runs"), key=by_id)
        return list({((run["app"] or {}).get("id"), run["name"]): run for run in runs}.values())

    def _if_permitted(
        self, what: str, read: Callable[[str], list[Json]], commit: str
    ) -> list[Json] | None:
        """A refusal counts against the rate limit, so it is believed for a while."""
        if time.monotonic() >= self._refused_until[what]:
            with unless_answered(403):
                return read(commit)
            self._refused_until[what] = time.monotonic() + REFUSAL_SECONDS
        return None

    @cached_property
    def _refused_until(self) -> dict[str, float]:
        return _refusals(self.client.token, self.path)

    def log_of(self, check: Check) -> str:
        with unless_answered(404, 410):  # Logs expire.
            return self._job_log(check.job) if check.job else ""
        return ""

    def open_pull(self, *, title: str, body: str, base: str, head: str, draft: bool) -> Pull:
        return self._open_pull(title=title, body=body, base=base, head=head, draft=draft)

    def post_reply(self, comment: Comment, text: str) -> None:
        path = f"{self.path}/pulls/{comment.number}/comments/{comment.thread}/replies"
        self.client.post(path, body=text)

    def post_review(
        self, number: int, commit: str, text: str, comments: Sequence[tuple[Place, str]]
    ) -> None:
        lines = [asdict(at) | {"side": _SIDES[at.side], "body": said} for at, said in comments]
        path = f"{self.path}/pulls/{number}/reviews"
        self.client.post(path, commit_id=commit, event="COMMENT", body=text, comments=lines)

    def items_changed(self, since: datetime) -> list[Item]:
        return list(map(item_from, self._changed("issues", since, state="all")))

    def comments_made(self, since: datetime) -> list[Comment]:
        found = map(self._comment, self._changed("issues/comments", since))
        return [each for each in found if each.created_at >= since]

    def _changed(self, what: str, since: datetime, **query: str) -> list[Json]:
        """The time is not in the request, which therefore stays the same and can be conditional."""
        found = self.client.walk(
            f"{self.path}/{what}", 30, sort="updated", direction="desc", **query
        )
        recent = takewhile(lambda each: moment(each["updated_at"]) >= since, found)
        return list(islice(recent, MAX_CHANGED))

    def activity(self, number: int, since: datetime) -> list[Activity]:
        return [
            Activity(
                each["id"],
                _ACTIONS.get(each["event"], each["event"]),
                login_of(each, "actor"),
                at,
                (each.get("label") or {}).get("name", ""),
            )
            for each in self.client.items(f"{self.path}/issues/{number}/events", MAX_ENTRIES)
            if (at := moment(each["created_at"])) >= since and each["event"] not in _NO_ACTIONS
        ]


@lru_cache(maxsize=256)
def _refusals(token: str, repository: str) -> dict[str, float]:
    return defaultdict(float)


def _check(run: Json) -> Check:
    """From a check run, or from a job of Actions, which has the same id as its check run."""
    output, is_done = run.get("output") or {}, run["status"] == "completed"
    is_job = "app" not in run or (run["app"] or {}).get("slug") == "github-actions"
    return Check(
        run["name"],
        ("failed" if run["conclusion"] in _FAILED else "passed") if is_done else "pending",
        "\n".join(filter(None, map(output.get, ("title", "summary", "text")))),
        moment(run["completed_at"]) if run["completed_at"] else None,
        str(run["id"]) if is_job else "",
    )
