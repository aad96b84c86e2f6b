"""What a run has changed of the files that setup reads, and a person's say on it."""

import hashlib
import json
from collections.abc import Collection
from dataclasses import dataclass

from django.utils.functional import cached_property

from projects.repository.git import Repository
from projects.repository.git.command import printable
from runs.checks.commands.approval import is_allowed_in_advance
from runs.engine.context import StepContext
from runs.models import PendingRequest, Run
from runs.wording import first_few
from runs.workspace.changes import diff_text
from runs.workspace.environments.packages import changed_packages
from runs.workspace.git.trees import listing, take_paths
from runs.workspace.manifests import manifests_among
from runs.workspace.uncommitted import edits_in

DIFF_BYTES = 200_000
NAMED = 30


@dataclass(frozen=True)
class SetupChanges:
    repository: Repository
    base: str
    """A commit of a person's."""
    source: str
    paths: Collection[str]

    @cached_property
    def commit(self) -> str:
        """All that setup is given once a person agrees. The rest of the run's work is not in it."""
        return take_paths(self.repository, self.base, self.source, self.paths)

    @property
    def dependency_files(self) -> list[str]:
        return [printable(path) for path in manifests_among(self.paths)]

    @property
    def other_files(self) -> list[str]:
        return sorted({*map(printable, self.paths)} - {*self.dependency_files})

    @cached_property
    def packages(self) -> tuple[list[str], list[str]]:
        """Those added, and those removed."""
        return changed_packages(self.repository, self.base, self.source, self.paths)

    @property
    def about_dependencies(self) -> str:
        if not self.dependency_files:
            return ""
        sentences = [f"The dependency files changed: {first_few(self.dependency_files, NAMED)}."]
        for label, packages in zip(("Added", "Removed"), self.packages, strict=True):
            if packages:
                sentences.append(f"{label}: {first_few([p[:200] for p in packages], NAMED)}.")
        return " ".join(sentences)

    @property
    def about_other_files(self) -> str:
        named = first_few(self.other_files, NAMED)
        return named and f"Files that setup reads changed: {named}."


def is_approved(context: StepContext, changes: SetupChanges, command: str = "") -> bool:
    """Whether setup may run on these changes, after an agent's ``command`` if there is one.

    An answer holds for this content in the whole run, its children included.
    """
    if not command and _is_persons_own(context.run, changes):
        return True
    script = "\n".join(filter(None, [command, *context.settings.setup]))
    entries = listing(changes.repository.path, changes.source)
    content = json.dumps([script, [(path, entries.get(path)) for path in sorted(changes.paths)]])
    digest = hashlib.sha256(content.encode()).hexdigest()
    message = _message(changes, command)

    family = Run.objects.family_of(context.run.parent_id or context.run.pk)
    asked = PendingRequest.objects.filter(run__in=family, answer__has_key="approved")
    if earlier := asked.filter(details__content=digest).last():
        return bool(earlier.answer["approved"])
    # A yes in advance lends the network. A password goes only to what a person has seen.
    if not context.bench.credentials.has_password and is_allowed_in_advance(context, message):
        return True
    diff = diff_text(changes.repository, changes.base, changes.commit, limit=DIFF_BYTES)
    added, removed = changes.packages
    request = context.ask(
        f"setup:{digest[:24]}",
        PendingRequest.Kind.TOOL_APPROVAL,
        message,
        command=script,
        content=digest,
        paths=sorted(map(printable, changes.paths)),
        added=added,
        removed=removed,
        diff=diff.text,
        is_diff_cut=diff.truncated,
        revisions=[changes.base, changes.commit],
    )
    return bool(request.answer["approved"])


def _is_persons_own(run: Run, changes: SetupChanges) -> bool:
    """Whether each file is just as the uncommitted work that the run began with had it."""
    own = edits_in(changes.repository, (run.parent or run).uncommitted_work)
    entries = listing(changes.repository.path, changes.source)
    return bool(own) and all(p in own and own[p].file == entries.get(p) for p in changes.paths)


def _message(changes: SetupChanges, command: str) -> str:
    sentences = (
        command and f"An agent wants to change the project's packages with: {command}.",
        changes.about_dependencies,
        changes.about_other_files,
        "Setup must run again, with network access.",
    )
    return " ".join(filter(None, sentences))
