"""Gitea, and Forgejo, which has the same API."""

import codecs
import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import ClassVar
from urllib.parse import quote

from django.utils.functional import cached_property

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
    refusing_odd_answers,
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
_FILE_STATES = {"changed": "modified", "deleted": "removed"}
_DRAFT_MARK = re.compile(r"WIP:|\[WIP\]", re.IGNORECASE)
_JOB_PAGE = re.compile(r"/actions/runs/\d+/jobs/\d+$")


@refusing_odd_answers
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

    def _access(self, repository: Json) -> dict[str, bool]:
        """Git's first request succeeds for a mere reader, and an empty repository lists nothing."""
        # There is no issue 0, so this posts nothing. The scope is checked before that is noticed.
        nowhere = f"{self.client.base}{self.path}/issues/0/comments"
        return {
            "contents": repository["permissions"]["push"] and self._may_push(),
            "pull_requests": repository["has_pull_requests"]
            and (repository["empty"] or self._may_list("pulls")),
            "issues": self.client.send("POST", nowhere, json={}).status != 403,
        }

    def may_write(self, login: str) -> bool:
        """Gitea answers only an admin of the repository, and says "read" of a team that writes."""
        is_answered = False
        with unless_answered(403):
            if super().may_write(login):
                return True
            is_answered = True
        if login.lower() not in self._assignees:
            return False
        if all(map(_writes, self._teams)) or any(login.lower() in (m or ()) for m in self._writers):
            return True
        if is_answered and None not in self._writers:
            return False
        raise ForgeError(
            "github_permissions_missing",
            f"Gitea does not say whether {login} may write, or is only in a team that reads. "
            f"Make {self.connection.login} an administrator of {self.connection} and a member of "
            "each team that writes there, and give its token the scope read:organization.",
        )

    @cached_property
    def _assignees(self) -> set[str]:
        """All who may write, and the members of any team that may read pull requests."""
        return _logins(self.client.get(f"{self.path}/assignees"))

    @cached_property
    def _teams(self) -> list[Json]:
        """Without those of admins, whom the question about a permission finds."""
        with unless_answered(405):  # A person's repository has no teams.
            teams = self.client.get(f"{self.path}/teams")
            return [team for team in teams if team["permission"] not in ("owner", "admin")]
        return []

    @cached_property
    def _writers(self) -> list[set[str] | None]:
        """The members of each team that writes. None where only its members may know."""
        return [self._members(team) for team in self._teams if _writes(team)]

    def _members(self, team: Json) -> set[str] | None:
        with unless_answered(403, 404):
            return _logins(self.client.items(f"/teams/{int(team['id'])}/members", MAX_ENTRIES))
        return None

    def _pull(self, entry: Json) -> Pull:
        """Its label is the bare branch. Once that is deleted, only the label has the name."""
        head = entry["head"]
        owner = (head["repo"] or {}).get("full_name", "").partition("/")[0]
        pull = super()._pull(entry)
        return replace(pull, head=head["label"], head_label=f"{owner}:{head['label']}".lstrip(":"))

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
        found = [p for p in recent if (p.base, p.head, p.is_fork) == (base, head, False)]
        return found if some is None or some.number in [p.number for p in found] else [*found, some]

    def open_pulls(self) -> list[Pull]:
        query = {"state": "open", "sort": "recentupdate"}
        return list(map(self._pull, self.client.items(f"{self.path}/pulls", MAX_CHANGED, **query)))

    def commit_count(self, number: int) -> int:
        query = {"files": "false", "verification": "false"}
        return len(self.client.items(f"{self.path}/pulls/{number}/commits", MAX_ENTRIES, **query))

    def files(self, number: int, limit: int) -> list[File]:
        path = f"{self.path}/pulls/{number}"
        patches = _patches(self.client.text(f"{path}.diff"))
        return [
            File(name, state, f["additions"], f["deletions"], patches.get(name, ""))
            for f in self.client.items(f"{path}/files", limit)
            for name, state in [(f["filename"], _FILE_STATES.get(f["status"], f["status"]))]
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
            place = Place(each["path"], each["position"] or None)
            if each["original_position"]:
                place = Place(each["path"], each["original_position"], "old")
            thread = f"{place.side}:{place.line}:{place.path}"
            # The comment's own commit is the one that last changed its line.
            more = {"commit": review["commit_id"], "excerpt": each["diff_hunk"], "thread": thread}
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
        if not page:
            return ""
        # Only the repository's owner may list its runs, and an older server has no such route.
        with unless_answered(403, 404):
            for job in self._jobs(commit):
                if job["html_url"].endswith(page):
                    return self._job_log(job["id"])
        # The job's page offers its log to whoever may see the page without signing in.
        with unless_answered(303, 401, 403, 404):
            return replace(self.client, base=self.connection.html_url).text(f"{page}/logs")
        return ""

    def open_pull(self, *, title: str, body: str, base: str, head: str, draft: bool) -> Pull:
        return self._open_pull(title=DRAFT * draft + title, body=body, base=base, head=head)

    def edit_pull(self, pull: Pull, *, title: str, body: str) -> None:
        is_unmarked = pull.is_draft and title != pull.title and not _DRAFT_MARK.match(title)
        super().edit_pull(pull, title=DRAFT * is_unmarked + title, body=body)

    def post_reply(self, comment: Comment, text: str) -> None:
        """The comments on one line are one thread in the diff, but apart in the conversation."""
        assert comment.place is not None
        text = f"[In reply to `{comment.author}`]({comment.url}):\n\n{text}"
        self.post_review(comment.number, comment.commit, "", [(comment.place, text)])

    def post_review(
        self, number: int, commit: str, text: str, comments: Sequence[tuple[Place, str]]
    ) -> None:
        self._clear_draft(number)
        lines = [
            {"path": at.path, f"{at.side}_position": at.line, "body": said} for at, said in comments
        ]
        path = f"{self.path}/pulls/{number}/reviews"
        self.client.post(path, commit_id=commit, event="COMMENT", body=text, comments=lines)

    def _clear_draft(self, number: int) -> None:
        """Gitea would submit it along with ours. The token may be a person's, and so the draft."""
        login = self.connection.login
        for each in self._reviews(number):
            if each["state"] == "PENDING" and login_of(each) == login:
                texts = [comment.text for comment in self._line_comments(number, each)]
                if not all(map(is_signed, filter(None, [each["body"], *texts]))):
                    message = f"{login} has begun a review there. Submit it or discard it first."
                    raise ForgeError("github_refused", message, 422)
                # Gitea stores a review's comments one by one, and ours was broken off.
                self.client.delete(f"{self.path}/pulls/{number}/reviews/{int(each['id'])}")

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


def _logins(users: list[Json]) -> set[str]:
    return {each["login"].lower() for each in users}


def _writes(team: Json) -> bool:
    return (team["units_map"] or {}).get("repo.code") in ("write", "admin")


def _patches(diff: str) -> dict[str, str]:
    """The hunks of each file, by its path."""
    patches = {}
    for section in re.split(r"^diff --git ", diff, flags=re.MULTILINE):
        heading, first, hunks = section.partition("\n@@")
        # The old path and then the new, as far as there are such. Git quotes an unusual one.
        if paths := re.findall(r'^(?:---|\+\+\+) ("?)[ab]/(.*)\1\t?$', heading, re.MULTILINE):
            quotes, path = paths[-1]
            if quotes:
                escaped = codecs.decode(path.encode(), "unicode_escape")
                path = escaped.encode("latin-1").decode(errors="replace")
            patches[path if quotes else path.removesuffix("\t")] = (first + hunks).strip("\n")
    return patches


def _action_of(entry: Json) -> str:
    match entry["type"]:
        case "label":
            return "labeled" if entry["body"] else "unlabeled"
        case "assignees":
            return "unassigned" if entry["removed_assignee"] else "assigned"
        case "review_request":
            return "review_request_removed" if entry["removed_assignee"] else "review_requested"
        case "change_title" if entry["pull_request_url"]:
            was_draft, is_draft = (
                bool(_DRAFT_MARK.match(entry[k])) for k in ("old_title", "new_title")
            )
            if was_draft != is_draft:
                return "converted_to_draft" if is_draft else "ready_for_review"
        case "milestone":
            return "milestoned" if entry["milestone"] else "demilestoned"
    return _ACTIONS.get(entry["type"], "")


def _time(at: datetime) -> str:
    return at.isoformat(timespec="seconds")
