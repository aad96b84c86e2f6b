"""Gitea, and Forgejo, which has the same API."""

import re
from collections.abc import Sequence
from datetime import datetime
from typing import ClassVar
from urllib.parse import quote

from django.utils.functional import cached_property

from projects.repository.forge.errors import ForgeError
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
from projects.repository.forge.names import GITEA_API, full_name
from projects.repository.forge.rest import (
    MAX_CHANGED,
    MAX_ENTRIES,
    Json,
    RestForge,
    check_from,
    item_from,
    login_of,
    moment,
    unless_answered,
)
from projects.repository.forge.signing import is_signed

DRAFT = "WIP: "

_STATES = {"APPROVED": "approved", "REQUEST_CHANGES": "changes_requested", "COMMENT": "commented"}
_ACTIONS = {
    "close": "closed",
    "merge_pull": "closed",
    "reopen": "reopened",
    "change_title": "edited",
    "lock": "locked",
    "unlock": "unlocked",
    "pin": "pinned",
    "unpin": "unpinned",
}
_JOB_PAGE = re.compile(r"/actions/runs/\d+/jobs/\d+$")


class Gitea(RestForge):
    NEEDS: ClassVar = {
        "contents": "write access, with the scope write:repository",
        "pull_requests": "pull requests, which the repository must have switched on",
        "issues": "the scope write:issue",
    }

    def _names(self, repository: Json) -> tuple[str, str, str]:
        """By the address that was checked. The server may call itself anything."""
        name = full_name(repository["full_name"])
        page = f"{self.connection.api_base.removesuffix(GITEA_API)}/{name}"
        return name, page, f"{page}.git"

    def may_write(self, login: str) -> bool:
        """Gitea answers that only to an admin of the repository."""
        with unless_answered(403):
            return super().may_write(login)
        if login.lower() not in self._assignees:
            return False
        if self._has_reading_team:
            raise ForgeError(
                "github_permissions_missing",
                f"Gitea does not say whether {login} may write, or is only in a team that reads. "
                f"Make {self.connection.login} an administrator of {self.connection}.",
            )
        return True

    @cached_property
    def _assignees(self) -> set[str]:
        """All who may write, and the members of any team that may read pull requests."""
        return {each["login"].lower() for each in self.client.get(f"{self.path}/assignees")}

    @cached_property
    def _has_reading_team(self) -> bool:
        with unless_answered(405):  # A person's repository has no teams.
            return any(
                team["permission"] not in ("owner", "admin")
                and (team["units_map"] or {}).get("repo.code") not in ("write", "admin")
                for team in self.client.get(f"{self.path}/teams")
            )
        return False

    def pulls_between(self, base: str, head: str) -> list[Pull]:
        """Gitea cannot list by head. Asked for two branches, it names any one pull request."""
        some = None
        with unless_answered(404):
            some = self._pull(
                self.client.get(f"{self.path}/pulls/{quote(base, safe='')}/{quote(head)}")
            )
        if some and some.state == "open":
            return [some]
        if some is None and "/" not in base:
            return []
        query = {"state": "all", "sort": "recentupdate", "base_branch": base}
        recent = map(self._pull, self.client.items(f"{self.path}/pulls", MAX_CHANGED, **query))
        # Once a branch is deleted, only the label has its name.
        found = [p for p in recent if (p.base, p.head_label, p.is_fork) == (base, head, False)]
        return found if some is None or some in found else [*found, some]

    def open_pulls(self) -> list[Pull]:
        query = {"state": "open", "sort": "recentupdate"}
        return list(map(self._pull, self.client.items(f"{self.path}/pulls", MAX_CHANGED, **query)))

    def commit_count(self, number: int) -> int:
        path, query = (
            f"{self.path}/pulls/{number}/commits",
            {"files": "false", "verification": "false"},
        )
        return len(self.client.items(path, MAX_ENTRIES, **query))

    def files(self, number: int, limit: int) -> list[File]:
        path = f"{self.path}/pulls/{number}"
        patches = {}
        for section in re.split(r"^diff --git ", self.client.text(f"{path}.diff"), flags=re.M):
            heading, first, hunks = section.partition("\n@@")
            patches[heading.partition("\n")[0].rpartition(" b/")[2]] = (first + hunks).strip("\n")
        return [
            File(name, f["status"], f["additions"], f["deletions"], patches.get(name, ""))
            for f in self.client.items(f"{path}/files", limit)
            if (name := f["filename"])
        ]

    def reviews(self, number: int) -> list[Review]:
        return [
            Review(
                id=each["id"],
                author=login_of(each),
                standing="",
                state="dismissed" if each["dismissed"] else _STATES[each["state"]],  # type: ignore[arg-type]
                text=each["body"],
                submitted_at=moment(each["updated_at"]),  # Its submitted_at is when it was begun.
                url=self._link(each, number),
                comments=self._line_comments(number, each),
            )
            for each in self._reviews(number)
            if each["state"] in _STATES
        ]

    def _reviews(self, number: int) -> list[Json]:
        return self.client.items(f"{self.path}/pulls/{number}/reviews", MAX_ENTRIES)

    def _line_comments(self, number: int, review: Json) -> list[Comment]:
        path = f"{self.path}/pulls/{number}/reviews/{review['id']}/comments"
        comments = []
        for each in self.client.get(path) if review["comments_count"] else ():
            place = Place(each["path"], each["position"])
            if not place.line:
                place = Place(each["path"], each["original_position"] or None, "old")
            thread = f"{place.side}:{place.line}:{place.path}"
            more = {"commit": each["commit_id"], "excerpt": each["diff_hunk"], "thread": thread}
            comments.append(self._comment(each, number, place=place, **more))
        return sorted(comments, key=lambda comment: comment.id)

    def checks(self, commit: str) -> list[Check]:
        """A job of Gitea Actions reports as a status that links to the job's page."""
        return [
            check_from(each, each["status"], f"{commit} {page[0]}" if page else "")
            for each in self._statuses(commit)
            for page in [_JOB_PAGE.search(each["target_url"])]
        ]

    def log_of(self, check: Check) -> str:
        commit, _, page = check.job.partition(" ")
        with unless_answered(404):  # An older server has no such routes.
            for job in self._jobs(commit) if page else ():
                if job["html_url"].endswith(page):
                    return self._job_log(job["id"])
        return ""

    def open_pull(self, *, title: str, body: str, base: str, head: str, draft: bool) -> Pull:
        return self._open_pull(title=DRAFT * draft + title, body=body, base=base, head=head)

    def edit_pull(self, pull: Pull, *, title: str, body: str) -> None:
        is_unmarked = pull.is_draft and title != pull.title
        super().edit_pull(pull, title=DRAFT * is_unmarked + title, body=body)

    def post_reply(self, comment: Comment, text: str) -> None:
        """Gitea shows the comments on one line as one thread."""
        assert comment.place is not None
        self.post_review(comment.number, "", "", [(comment.place, text)])

    def post_review(
        self, number: int, commit: str, text: str, comments: Sequence[tuple[Place, str]]
    ) -> None:
        self._require_no_draft(number)
        lines = [
            {"path": at.path, f"{at.side}_position": at.line, "body": said} for at, said in comments
        ]
        path = f"{self.path}/pulls/{number}/reviews"
        self.client.post(path, commit_id=commit, event="COMMENT", body=text, comments=lines)

    def _require_no_draft(self, number: int) -> None:
        """Gitea would submit it along with ours, and the token may be a person's."""
        login = self.connection.login
        for each in self._reviews(number):
            is_draft = each["state"] == "PENDING" and login_of(each) == login
            if is_draft and not all(is_signed(c.text) for c in self._line_comments(number, each)):
                message = f"{login} has begun a review there. Submit it or discard it first."
                raise ForgeError("github_refused", message, 422)

    def items_changed(self, since: datetime) -> list[Item]:
        query = {"state": "all", "since": _time(since)}
        return list(map(item_from, self.client.items(f"{self.path}/issues", MAX_CHANGED, **query)))

    def comments_made(self, since: datetime) -> list[Comment]:
        found = self.client.items(f"{self.path}/issues/comments", MAX_CHANGED, since=_time(since))
        return [each for each in map(self._comment, found) if each.created_at >= since]

    def activity(self, number: int, since: datetime) -> list[Activity]:
        # Unpaged, it gives the whole timeline. Paged, it does not say whether more follows.
        found = self.client.get(f"{self.path}/issues/{number}/timeline", since=_time(since))
        return [
            Activity(each["id"], action, login_of(each), at, (each["label"] or {}).get("name", ""))
            for each in found or ()
            if (action := _action_of(each)) and (at := moment(each["created_at"])) >= since
        ]


def _action_of(entry: Json) -> str:
    match entry["type"]:
        case "label":
            return "labeled" if entry["body"] else "unlabeled"
        case "assignees":
            return "unassigned" if entry["removed_assignee"] else "assigned"
        case "review_request":
            return "review_request_removed" if entry["removed_assignee"] else "review_requested"
        case "milestone":
            return "milestoned" if entry["milestone"] else "demilestoned"
    return _ACTIONS.get(entry["type"], "")


def _time(at: datetime) -> str:
    return at.isoformat(timespec="seconds")
