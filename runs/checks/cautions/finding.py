"""The cautions about a run's present tree. They are found once, when a person is to see them."""

import hashlib
import json
from collections.abc import Sequence
from functools import partial

from runs.checks.cautions.caution import Caution, Code, caution
from runs.checks.cautions.change import Change
from runs.checks.cautions.comparing import Comparison
from runs.checks.cautions.results import count_passes
from runs.checks.commands.setup import built_environment
from runs.checks.commands.setup_changes import SetupChanges
from runs.checks.gates.rule_changes import rule_cautions
from runs.engine.context import StepContext
from runs.engine.events import scrub
from runs.engine.routing.required_gates import current_proofs
from runs.models import JournalEntry, Proof, Run
from runs.workspace.environments.inputs import named_in
from runs.workspace.manifests import manifests_among


def find_cautions(context: StepContext) -> list[Caution]:
    """The same change is compared once for the same checks. The rules are looked at each time."""
    run = context.run
    if not run.has_changes:
        return []
    proofs = _passed_checks(run)
    commands = [*dict.fromkeys(each["command"] for proof in proofs for each in proof.commands)]
    subject = json.dumps([run.base_tree, run.tree_hash, commands])
    key = f"cautions:{hashlib.sha256(subject.encode()).hexdigest()[:24]}"
    earlier = JournalEntry.objects.filter(step__run=run, key=key).first()
    find = partial(_find, context, commands)
    found: list[Caution] = json.loads(earlier.value) if earlier else context.journal.once(key, find)
    return found + rule_cautions(run)


def _find(context: StepContext, commands: Sequence[str]) -> object:
    run = context.run
    repository, folder = context.bench.repository, context.project.folder
    change = Change(repository, run.base_commit, run.head_commit, commands, folder)
    is_compared = commands and (change.checking or change.code_with_tests)
    passes = _passes(run, commands)
    about_tests = Comparison(context, change, passes).cautions() if is_compared else []
    return scrub(about_tests + _about_setup(context, change))


def _passed_checks(run: Run) -> list[Proof]:
    """The sets are taken together, since a new test may belong to any one of them."""
    checks = (proof for proof in current_proofs(run).values() if proof.kind == Proof.Kind.CHECKS)
    return [proof for proof in checks if proof.result != Proof.Result.FAILED]


def _passes(run: Run, commands: Sequence[str]) -> int:
    """At each command's last run on this tree, which a later step's proof may have reused."""
    tries = [f"checks:{run.tree_hash}{which}:clean" for which in ("", ":again")]
    entries = JournalEntry.objects.filter(step__run=run, key__in=tries)
    ran = (o for each in entries.order_by("pk") for o in json.loads(each.value)["outcomes"])
    outcomes = {o["command"]: o for o in ran if o["command"] in commands}
    return count_passes([*outcomes.values()])


def _about_setup(context: StepContext, change: Change) -> list[Caution]:
    named = map(context.project.from_top, named_in(context.settings.setup))
    read = {*manifests_among(change.paths), *named}
    for commit in (change.base, change.head):
        if (environment := built_environment(context, commit)) and (inputs := environment.inputs):
            read |= {*inputs.files, *inputs.changed_in(change.repository, change.head)}
    changes = SetupChanges(change.repository, change.base, change.head, read & change.paths)
    found = (
        caution(Code.DEPENDENCIES_CHANGED, changes.about_dependencies, changes.dependency_files),
        caution(Code.SETUP_CHANGED, changes.about_other_files, changes.other_files),
    )
    return [each for each in found if each["paths"]]
