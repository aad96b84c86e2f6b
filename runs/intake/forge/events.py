"""Finding by polling the events that a webhook would have delivered, in that same shape."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cache

from django.db import transaction

from projects.repository.forge.errors import ForgeError, stops_everything
from projects.repository.forge.interface import Activity, Forge, Item, Pull
from projects.repository.forge.remote import Remote
from runs.intake.automation.events import Offer, awaited_names, dispatch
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


class Listener:
    """One look. Looks overlap, since a forge's lists lag. Each kind of event has its own place."""

    def __init__(self, forge: Forge, state: Poll, now: datetime) -> None:
        self.forge, self.state, self.now = forge, state, now
        self.automation = Automation.of(forge.connection.project)
        self.changed, self.pull = cache(forge.items_changed), cache(forge.pull)
        self._troubles: dict[str, str] = {}
        self._listen()

    def _listen(self) -> None:
        """Nothing counts before the activation or the connection, or long before a trigger."""
        state, connection, activated = (
            self.state,
            self.forge.connection,
            self.automation.activated_at,
        )
        began = max(state.read_until or self.now, self.now - CLOCK_SKEW)
        scope = f"{connection.pk} {connection.repository_key} {activated}"
        if state.scope != scope:
            state.scope, state.listening, state.refs, state.heads = scope, {}, None, None
            began = max(filter(None, [activated, connection.verified_at, state.read_until]))
        names = map(split_name, awaited_names(self.automation) if activated else ())
        kinds, start = (
            {kind for kind, action in names if is_polled(kind, action)},
            began.timestamp(),
        )
        fresh = {"began": int(start), "read_until": start}
        state.listening = {kind: state.listening.get(kind, dict(fresh)) for kind in sorted(kinds)}
        state.refs = state.refs if "push" in kinds else None
        state.heads = state.heads if "pull_request" in kinds else None

    def offer_events(self) -> str:
        """Says what could not be read. What was seen commits with what it fired."""
        state, offers = self.state, []
        oldest = min(map(self._since, state.listening), default=self.now).timestamp()
        found: list[Found] = []
        for kind in state.listening:
            with self._reading(kind):
                found += self._find(kind, self._since(kind))
        for each in sorted(found, key=lambda each: each.at):
            is_early = each.at.timestamp() < state.listening[each.kind]["began"]
            if each.id not in state.seen and not is_early:
                with self._reading(each.kind):
                    offers.append(self._offer(each))
                    state.seen[each.id] = each.at.timestamp()
        for kind in state.listening.keys() - self._troubles:
            state.listening[kind]["read_until"] = self.now.timestamp()
        state.seen = {key: at for key, at in state.seen.items() if at >= oldest}
        state.read_until = self.now
        with transaction.atomic():
            for offer in offers:
                dispatch(Automation.lock(self.automation.project), offer)
            state.save(update_fields=["scope", "listening", "seen", "refs", "heads", "read_until"])
        return " ".join(
            f"Not all {kind} events could be read. {why}" for kind, why in self._troubles.items()
        )

    @contextmanager
    def _reading(self, kind: str) -> Iterator[None]:
        """Trouble with one thing holds up no other. Its kind is read again from where it was."""
        try:
            yield
        except ForgeError as error:
            if stops_everything(error):
                raise
            self._troubles.setdefault(kind, error.message)

    def _since(self, kind: str) -> datetime:
        return datetime.fromtimestamp(self.state.listening[kind]["read_until"], UTC) - CLOCK_SKEW

    def _offer(self, found: Found) -> Offer:
        connection = self.forge.connection
        repository = {"id": connection.repository_id, "full_name": connection.repository}
        payload = found.payload() | {"repository": repository, "sender": {"login": found.sender}}
        return offer_for(
            self.automation, github_event(found.kind, payload), payload, is_polled=True
        )

    def _find(self, kind: str, since: datetime) -> Iterator[Found]:
        match kind:
            case "issue_comment":
                yield from self._comments(since)
            case "push":
                yield from self._pushes()
            case "release":
                yield from self._releases(since)
            case _:
                read = self._reviews if kind == "pull_request_review" else self._history
                for item in self.changed(since):
                    if item.is_pull == (kind != "issues"):
                        with self._reading(kind):
                            yield from read(kind, item, since)
        if kind == "pull_request":
            yield from self._new_heads(since)

    def _history(self, kind: str, item: Item, since: datetime) -> Iterator[Found]:
        history = self.forge.activity(item.number, since)
        # The item was read first, so its history may hold changes that its labels lack.
        item = replace(item, labels=_labels_after(item.labels, history, adding="labeled"))
        for index, done in enumerate(history):
            if is_polled(kind, done.action):
                yield self._on_item(kind, item, done, history[index + 1 :])
        if item.created_at >= since:
            opened = Activity(item.number, "opened", item.author, item.created_at)
            yield self._on_item(kind, item, opened, [a for a in history if a.at > opened.at])

    def _on_item(self, kind: str, item: Item, done: Activity, later: list[Activity]) -> Found:
        """With the labels that it had then, or one label would fire for each added before it."""
        labels = _labels_after(item.labels, reversed(later), adding="unlabeled")

        def payload() -> Payload:
            subject = self._subject(replace(item, labels=labels), done.at)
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

    def _new_heads(self, since: datetime) -> list[Found]:
        if self.state.heads is not None and not any(item.is_pull for item in self.changed(since)):
            return []
        before, found = self.state.heads or {}, []
        heads = {str(pull.number): pull.head_commit for pull in self.forge.open_pulls()}
        for number, after in heads.items():
            if before.get(number, after) != after:
                payload = self._subject(self.forge.item(int(number)), self.now)
                payload |= {"action": "synchronize", "before": before[number], "after": after}
                found.append(
                    Found("pull_request", f"head:{number}:{after}", self.now, payload.copy)
                )
        self.state.heads = heads
        return found

    def _comments(self, since: datetime) -> Iterator[Found]:
        for said in self.forge.comments_made(since):
            comment = {"id": said.id, "body": said.text, "user": {"login": said.author}}
            comment["author_association"] = said.standing.upper()
            is_pull = any(
                item.is_pull for item in self.changed(since) if item.number == said.number
            )
            issue = {"number": said.number, "pull_request": is_pull}
            payload: Payload = {"action": "created", "comment": comment, "issue": issue}
            key = f"comment:{said.id}"
            yield Found("issue_comment", key, said.created_at, payload.copy, said.author)

    def _reviews(self, kind: str, item: Item, since: datetime) -> Iterator[Found]:
        for review in self.forge.reviews(item.number):
            if review.submitted_at >= since and review.state != "dismissed":
                payload = self._subject(item, review.submitted_at) | {"action": "submitted"}
                payload["review"] = {"id": review.id, "state": review.state, "body": review.text}
                key = f"review:{review.id}"
                yield Found(kind, key, review.submitted_at, payload.copy, review.author)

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

    def _releases(self, since: datetime) -> Iterator[Found]:
        for each in self.forge.releases(since):
            release = {"id": each.id, "tag_name": each.tag}
            payload: Payload = {"action": "published", "release": release}
            yield Found(
                "release", f"release:{each.id}", each.published_at, payload.copy, each.author
            )


def _labels_after(
    labels: Iterable[str], changes: Iterable[Activity], adding: str
) -> tuple[str, ...]:
    """The action ``adding`` adds its label, and the opposite one takes it away."""
    held = dict.fromkeys(labels)
    for change in changes:
        if change.action == adding:
            held[change.label] = None
        elif change.action in ("labeled", "unlabeled"):
            held.pop(change.label, None)
    return tuple(held)
