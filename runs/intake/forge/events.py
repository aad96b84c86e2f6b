"""Finding by polling the events that a webhook would have delivered, in that same shape."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache

from django.db import transaction

from projects.repository.forge.interface import Activity, Forge, Item, Pull
from projects.repository.forge.remote import Remote
from runs.intake.automation.events import awaited_names, dispatch
from runs.intake.automation.firing import CLOCK_SKEW
from runs.intake.automation.github import offer_for
from runs.intake.automation.models import Automation
from runs.intake.forge.models import Poll
from workflows.triggers.events import github_event, is_polled, split_name

MAX_PUSHES = 100
NO_COMMIT = "0" * 40

Payload = dict[str, object]


@dataclass(frozen=True)
class Found:
    kind: str
    id: str
    at: datetime
    payload: Callable[[], Payload]
    """It may cost a request, which an event that was seen before does not need."""
    sender: str = ""


def offer_events(
    forge: Forge,
    state: Poll,
    changed: Callable[[], list[Item]],
    *,
    since: datetime,
    until: datetime,
) -> None:
    """Looks overlap, since a forge's lists lag. What was seen commits with what it fired."""
    connection = forge.connection
    automation = Automation.of(connection.project)
    _listen(state, automation, f"{connection.repository_key} {automation.activated_at}", until)
    repository = {"id": connection.repository_id, "full_name": connection.repository}
    finder, offers = Finder(forge, state, changed, since, until), []
    for found in sorted(finder.find(), key=lambda each: each.at):
        if found.id not in state.seen and found.at.timestamp() >= state.listening[found.kind]:
            state.seen[found.id] = found.at.timestamp()
            payload = found.payload() | {
                "repository": repository,
                "sender": {"login": found.sender},
            }
            offer = offer_for(automation, github_event(found.kind, payload), payload)
            offers.append(replace(offer, occasion=replace(offer.occasion, is_polled=True)))
    state.seen = {key: at for key, at in state.seen.items() if at >= since.timestamp()}
    state.read_until = until
    with transaction.atomic():
        for offer in offers:
            dispatch(Automation.lock(connection.project), offer)
        state.save()


def _listen(state: Poll, automation: Automation, scope: str, now: datetime) -> None:
    """A new trigger hears of what has happened since the last look, or since the activation."""
    began = state.read_until or now
    if state.scope != scope:
        state.scope, state.listening, state.refs, state.heads = scope, {}, None, None
        activated = automation.activated_at
        began = activated if activated and activated > now - CLOCK_SKEW else now
    names = map(split_name, awaited_names(automation) if automation.is_active else ())
    kinds = {kind for kind, action in names if is_polled(kind, action)}
    state.listening = {kind: state.listening.get(kind, int(began.timestamp())) for kind in kinds}
    state.refs = state.refs if "push" in kinds else None
    state.heads = state.heads if "pull_request" in kinds else None


class Finder:
    def __init__(
        self,
        forge: Forge,
        state: Poll,
        changed: Callable[[], list[Item]],
        since: datetime,
        now: datetime,
    ) -> None:
        self.forge, self.state, self.changed = forge, state, changed
        self.since, self.now = since, now
        self.pull = cache(forge.pull)

    def find(self) -> Iterator[Found]:
        sources = {
            "issues": lambda: self._on_items("issues"),
            "pull_request": lambda: [*self._on_items("pull_request"), *self._new_heads()],
            "issue_comment": self._comments,
            "pull_request_review": self._reviews,
            "push": self._pushes,
            "release": self._releases,
        }
        for kind in self.state.listening:
            yield from sources[kind]()

    def _on_items(self, kind: str) -> Iterator[Found]:
        for item in self.changed():
            if item.is_pull != (kind == "pull_request"):
                continue
            history = self.forge.activity(item.number, self.since)
            for index, done in enumerate(history):
                if is_polled(kind, done.action):
                    yield self._on_item(kind, item, done, history[index + 1 :])
            if item.created_at >= self.since:
                opened = Activity(item.number, "opened", item.author, item.created_at)
                yield self._on_item(kind, item, opened, [a for a in history if a.at > opened.at])

    def _on_item(self, kind: str, item: Item, done: Activity, later: list[Activity]) -> Found:
        """With the labels that it had then, or one label would fire for each added before it."""
        labels = dict.fromkeys(item.labels)
        for undone in reversed(later):
            if undone.action == "labeled":
                labels.pop(undone.label, None)
            elif undone.action == "unlabeled":
                labels[undone.label] = None

        def payload() -> Payload:
            subject = self._subject(replace(item, labels=tuple(labels)), done.at)
            return {"action": done.action, "label": {"name": done.label}, **subject}

        return Found(kind, f"{done.action}:{done.id}", done.at, payload, done.actor)

    def _subject(self, item: Item, at: datetime) -> Payload:
        labels = [{"name": name} for name in item.labels]
        shared = {"number": item.number, "labels": labels, "updated_at": at.isoformat()}
        if not item.is_pull:
            return {"issue": shared}
        return {"pull_request": shared | self._branches(self.pull(item.number))}

    def _branches(self, pull: Pull) -> Payload:
        source = {"id": -1 if pull.is_fork else self.forge.connection.repository_id}
        return {"base": {"ref": pull.base}, "head": {"ref": pull.head, "repo": source}}

    def _new_heads(self) -> Iterator[Found]:
        if self.state.heads is not None and not any(item.is_pull for item in self.changed()):
            return
        before = self.state.heads or {}
        self.state.heads = {str(pull.number): pull.head_commit for pull in self.forge.open_pulls()}
        for number, after in self.state.heads.items():
            if before.get(number, after) != after:
                subject = self._subject(self.forge.item(int(number)), self.now)
                payload = {"action": "synchronize", "before": before[number], "after": after}
                yield Found(
                    "pull_request", f"head:{number}:{after}", self.now, (payload | subject).copy
                )

    def _comments(self) -> Iterator[Found]:
        for said in self.forge.comments_made(self.since):
            comment = {"id": said.id, "body": said.text, "user": {"login": said.author}}
            comment["author_association"] = said.standing.upper()
            is_pull = any(item.is_pull and item.number == said.number for item in self.changed())
            issue = {"number": said.number, "pull_request": is_pull}
            payload: Payload = {"action": "created", "comment": comment, "issue": issue}
            yield Found(
                "issue_comment", f"comment:{said.id}", said.created_at, payload.copy, said.author
            )

    def _reviews(self) -> Iterator[Found]:
        for item in (each for each in self.changed() if each.is_pull):
            for review in self.forge.reviews(item.number):
                if review.submitted_at >= self.since and review.state != "dismissed":
                    said = {"id": review.id, "state": review.state, "body": review.text}
                    payload: Payload = {"action": "submitted", "review": said}
                    payload |= self._subject(item, review.submitted_at)
                    key, at = f"review:{review.id}", review.submitted_at
                    yield Found("pull_request_review", key, at, payload.copy, review.author)

    def _pushes(self) -> Iterator[Found]:
        """Several pushes to a branch between two looks are one. The first look only takes note."""
        before, self.state.refs = self.state.refs, Remote(self.forge.connection).refs()
        moved = (
            []
            if before is None
            else [r for r, at in self.state.refs.items() if before.get(r) != at]
        )
        for ref in moved[:MAX_PUSHES]:
            old, new = before.get(ref, NO_COMMIT), self.state.refs[ref]
            payload = {"ref": ref, "before": old, "after": new, "commits": [{"id": new}]}
            yield Found("push", f"push:{ref}:{old}:{new}", self.now, payload.copy)

    def _releases(self) -> Iterator[Found]:
        for each in self.forge.releases(self.since):
            release = {"id": each.id, "tag_name": each.tag}
            payload: Payload = {"action": "published", "release": release}
            yield Found(
                "release", f"release:{each.id}", each.published_at, payload.copy, each.author
            )
