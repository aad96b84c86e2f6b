"""An event, reduced to the few facts that a trigger may test and a task may carry."""

import hashlib
import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

Payload = Mapping[str, Any]

MAX_PAYLOAD_BYTES = 1024 * 1024
MAX_FACT_CHARACTERS = 1000
COLLABORATORS = ("OWNER", "MEMBER", "COLLABORATOR")


@dataclass(frozen=True)
class Kind:
    label: str
    subject: str
    """The payload's key for the numbered thing that the event is about, if there is one."""
    actions: str
    polled: str = ""
    """The actions that polling finds. The others need a webhook."""


POLLED_ON_ITEMS = (
    "opened labeled unlabeled closed reopened assigned unassigned milestoned demilestoned "
    "locked unlocked"
)

# The actions are for pickers. One that GitHub adds later matches all the same.
KINDS = {
    "issues": Kind(
        "Issue",
        "issue",
        "opened labeled unlabeled edited closed reopened assigned unassigned milestoned "
        "demilestoned typed untyped pinned unpinned locked unlocked transferred deleted",
        POLLED_ON_ITEMS,
    ),
    "issue_comment": Kind("Comment", "issue", "created edited deleted", "created"),
    "pull_request": Kind(
        "Pull request",
        "pull_request",
        "opened synchronize ready_for_review converted_to_draft labeled unlabeled edited closed "
        "reopened review_requested review_request_removed assigned unassigned milestoned "
        "demilestoned locked unlocked enqueued dequeued auto_merge_enabled auto_merge_disabled",
        f"{POLLED_ON_ITEMS} synchronize review_requested review_request_removed "
        "ready_for_review converted_to_draft",
    ),
    "pull_request_review": Kind(
        "Pull request review", "pull_request", "submitted edited dismissed", "submitted"
    ),
    "push": Kind("Push", "", ""),
    "release": Kind(
        "Release",
        "",
        "published released prereleased created edited unpublished deleted",
        "published",
    ),
    "discussion": Kind(
        "Discussion",
        "discussion",
        "created edited category_changed answered unanswered labeled unlabeled closed reopened "
        "pinned unpinned locked unlocked transferred deleted",
    ),
}

# What tells one event from the next. Two webhooks wrap the same event differently, so the body
# as a whole cannot.
IDENTITY = (
    "repository.id sender.id ref before after label.name assignee.id milestone.id type.id "
    "requested_reviewer.id requested_team.id answer.id comment.id comment.updated_at "
    "review.id review.state release.id release.tag_name release.updated_at"
)
LIKENESS = "repository.id ref after label.name comment.id review.id release.id"


class InvalidPayload(ValueError):
    """Its message never quotes the payload."""


@dataclass(frozen=True)
class Facts:
    """What GitHub said about an event."""

    kind: str
    fingerprint: str
    likeness: str
    """The same whether it was delivered or polled, and each time that the same thing is done."""
    at: datetime | None
    """When its issue or pull request last changed. None where a commit tells it from others."""
    repository: str
    repository_id: int | None
    number: int | None
    is_about_pull: bool
    labels: tuple[str, ...]
    base_branch: str
    review_state: str
    ref: str
    commit: str
    tag: str
    category: str
    is_deletion: bool
    """A push that removed its branch or tag."""
    commenter: str
    is_by_collaborator: bool
    """By the payload, which calls a private member of an organisation a stranger."""
    comment: str = field(repr=False)
    """For matching only. It must reach no row, log or prompt."""


@dataclass(frozen=True)
class Event:
    name: str
    facts: Facts | None = None
    """None for an event that was announced by its name alone."""


def split_name(name: str) -> tuple[str, str]:
    """The GitHub event and action that a name stands for; both empty for any other name."""
    found = re.fullmatch(r"github\.(\w+)(?:\.(\w+))?", name.lower())
    return (found[1], found[2] or "") if found else ("", "")


def is_polled(kind: str, action: str) -> bool:
    """Whether polling finds such an event. With no action, whether it finds any of the kind."""
    polled = KINDS[kind].polled.split() if kind in KINDS else []
    return kind == "push" or (action in polled if action else bool(polled))


def read_payload(text: str | bytes) -> Payload:
    try:
        payload = json.loads(text)
    except json.JSONDecodeError as error:
        raise InvalidPayload(f"The payload is not JSON: line {error.lineno}.") from None
    except (ValueError, RecursionError):
        raise InvalidPayload("The payload is not UTF-8 JSON of ordinary depth.") from None
    if not isinstance(payload, dict):
        raise InvalidPayload("The payload must be a JSON object.")
    return payload


def github_event(kind: str, payload: Payload) -> Event:
    """``kind`` is one of ``KINDS``, as the X-GitHub-Event header names it."""
    action, subject = _text(payload, "action"), KINDS[kind].subject
    _require_shape(kind, action, payload)
    labels = dig(payload, f"{subject}.labels")
    comment = dig(payload, "comment.body")
    facts = Facts(
        kind=kind,
        fingerprint=_fingerprint(kind, action, payload),
        likeness=_digest(kind, action, payload, [*LIKENESS.split(), f"{subject}.number"]),
        at=None if payload.get("after") else _time(payload, f"{subject}.updated_at"),
        is_about_pull=subject == "pull_request" or bool(dig(payload, "issue.pull_request")),
        repository=_text(payload, "repository.full_name"),
        repository_id=_number(payload, "repository.id"),
        number=_number(payload, f"{subject}.number"),
        labels=tuple(_text(each, "name") for each in labels) if isinstance(labels, list) else (),
        base_branch=_text(payload, "pull_request.base.ref"),
        review_state=_text(payload, "review.state"),
        ref=_text(payload, "ref"),
        commit=_text(payload, "after"),
        tag=_text(payload, "release.tag_name"),
        category=_text(payload, "discussion.category.name"),
        is_deletion=kind == "push" and _is_deletion(payload),
        commenter=_text(payload, "comment.user.login"),
        is_by_collaborator=_text(payload, "comment.author_association") in COLLABORATORS,
        # A browser sends CRLF, and a mail client a final line end. `$` would match before neither.
        comment=comment.replace("\r\n", "\n").rstrip() if isinstance(comment, str) else "",
    )
    return Event(".".join(filter(None, ["github", kind, action])), facts)


def dig(value: object, path: str) -> object:
    for key in path.split("."):
        value = value.get(key) if isinstance(value, Mapping) else None
    return value


def storable(text: str) -> str:
    """JSON can spell NUL and lone surrogates, which a database cannot hold."""
    return text.replace("\0", "").encode(errors="replace").decode()


def _require_shape(kind: str, action: str, payload: Payload) -> None:
    subject = KINDS[kind].subject
    part = {"issue_comment": "comment", "pull_request_review": "review", "release": "release"}
    needs = {
        "action": re.fullmatch(r"[a-z_]{1,60}", action) or (kind == "push" and not action),
        "ref": kind != "push" or _text(payload, "ref"),
        f"{subject}.number": not subject or _number(payload, f"{subject}.number"),
        f"{part.get(kind)}.id": kind not in part or _number(payload, f"{part[kind]}.id"),
    }
    if missing := [path for path, is_there in needs.items() if not is_there]:
        raise InvalidPayload(f"A payload of the event {kind} needs a valid {missing[0]}.")


def _is_deletion(push: Payload) -> bool:
    return push.get("deleted") is True or set(_text(push, "after")) == {"0"}


def _fingerprint(kind: str, action: str, payload: Payload) -> str:
    subject = KINDS[kind].subject
    paths = [*IDENTITY.split(), f"{subject}.number"]
    # A label can be added twice, so the time counts. What happens only once needs none.
    if kind != "issue_comment" and action not in ("opened", "created", "submitted"):
        paths.append(f"{subject}.updated_at")
    return _digest(kind, action, payload, paths)


def _digest(kind: str, action: str, payload: Payload, paths: list[str]) -> str:
    values = [_text(payload, path) or _number(payload, path) for path in paths]
    return hashlib.sha256(json.dumps([kind, action, *values]).encode()).hexdigest()


def _text(value: object, path: str) -> str:
    found = dig(value, path)
    return storable(found[:MAX_FACT_CHARACTERS]) if isinstance(found, str) else ""


def _time(value: object, path: str) -> datetime | None:
    with suppress(ValueError):
        if (
            found := datetime.fromisoformat(_text(value, path))
        ).tzinfo and 2000 < found.year < 9000:
            return found
    return None


def _number(value: object, path: str) -> int | None:
    found = dig(value, path)
    return found if type(found) is int and 0 < found < 2**63 else None
