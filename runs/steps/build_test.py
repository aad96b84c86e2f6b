from contextlib import suppress
from functools import partial
from typing import NotRequired, TypedDict

from projects.refusals import Conflict, Refusal
from projects.settings.schema import DEFAULT_CHECKS
from runs.checks.cautions.results import tallies
from runs.checks.commands.approval import may_run
from runs.checks.commands.clean_copy import CleanRun, run_clean
from runs.checks.gates.triage import FLAKY, matching_rule, triage
from runs.checks.previews.taking import take_preview
from runs.engine.context import Result, StepContext
from runs.engine.exits import StepFailed
from runs.engine.routing.required_gates import drawn_checks_after, passed_checks
from runs.guardrails.originals import mask_for_record
from runs.models import Proof
from runs.wording import fenced, named_paths

UNVERIFIED = "This project has no checks, so nothing was built or tested."
REUSED = "These same files have passed these same checks, so they were not run again."
PASSED_AGAIN = "The checks failed, and passed when they were run again. {rule} At first, {failure}"
NOT_SET_UP = (
    "A person refused to run setup with the changes to {}, so the checks ran with the packages "
    "of the base commit."
)
IGNORED_FILES_NAMED = 10


class Finding(TypedDict):
    result: Proof.Result
    note: str
    commands: list[dict[str, object]]
    cause: NotRequired[Proof.Cause]


def perform(context: StepContext) -> Result:
    """The engine runs the project's checks, and their exit codes decide. No model has a say."""
    name = context.node.checks.casefold()
    name = "" if name == DEFAULT_CHECKS else name
    run = context.run
    if not context.journal and (proof := passed_checks(run, name)):
        found = Finding(result=Proof.Result(proof.result), note=proof.note, commands=proof.commands)
        with context.journal.saving(checks_key(run.tree_hash), found):
            context.emit("workflow.note", text=REUSED)
    if failure := check_tree(context, run.head_commit, run.tree_hash, name):
        return Result("request-changes", failure)
    if not drawn_checks_after(run, context.workflow, context.step):
        take_preview(context)
    return Result("approved", "\n\n".join(proof.note for proof in context.proofs))


def check_tree(context: StepContext, commit: str, tree: str, name: str = "") -> str:
    """Prove ``tree`` with the default checks, or a named set. Returns what failed, if anything.

    A replay needs no files and cannot be cancelled, so a merge that follows is reconciled.
    """
    key = checks_key(tree)
    finding: Finding = context.journal.once(key, partial(run_checks, context, key, commit, name))
    context.prove(Proof.Kind.CHECKS, tree_hash=tree, name=name, **finding)
    return finding["note"] if finding["result"] == Proof.Result.FAILED else ""


def checks_key(tree: str) -> str:
    return f"checks:{tree}"


def run_checks(context: StepContext, key: str, commit: str, name: str) -> Finding:
    commands = context.settings.check_set(name)
    if commands is None:  # It was there when the run started, so the run waits for it.
        raise Refusal("settings_invalid", f"The settings no longer have the check set {name}.")
    if not commands:
        return Finding(result=Proof.Result.UNVERIFIED, note=UNVERIFIED, commands=[])
    if not may_run(context, key, "\n".join(commands)):
        raise StepFailed("checks_denied", "The project's checks were not allowed to run.")
    context.save(sandbox=context.bench.backend.name)
    # A merge stands on the branch as it is now, where people may have changed what setup reads.
    base = context.bench.repository.resolve(f"{commit}^") if context.node.type == "merge" else ""
    attempt = partial(run_clean, commit=commit, commands=commands, purpose="check", base=base)
    with context.lease.unbroken():
        first = attempt(context, key)
        rule = matching_rule(context, first["outcomes"])
        if rule.kind != FLAKY or context.node.type != "build_test":
            return _finding(context, first)
        finding = _finding(context, attempt(context, f"{key}:again"))
    if finding["result"] == Proof.Result.PASSED:  # The change may be what makes it fail at times.
        failure = mask_for_record(context, first["failure"])
        finding["result"] = Proof.Result.FLAGGED
        finding["note"] = PASSED_AGAIN.format(rule=rule, failure=failure)
    return finding


def _finding(context: StepContext, ran: CleanRun) -> Finding:
    outcomes, failure = ran["outcomes"], ran["failure"] and mask_for_record(context, ran["failure"])
    passed = "Passed: " + ", ".join(f"`{outcome['command']}`" for outcome in outcomes)
    if counted := not failure and tallies(outcomes):
        passed += "\n\n" + fenced(mask_for_record(context, "\n".join(counted)))
    finding = Finding(
        result=Proof.Result.FAILED if failure else Proof.Result.PASSED,
        note=failure + _about_ignored(context) if failure else passed,
        commands=[{"command": o["command"], "exit_code": o["exit_code"]} for o in outcomes],
    )
    if ran["refused"]:
        finding["note"] += "\n\n" + NOT_SET_UP.format(named_paths(ran["refused"]))
        finding["result"] = Proof.Result.FAILED if failure else Proof.Result.UNVERIFIED
    if failure and context.node.type == "build_test":  # A merge sends its failures back itself.
        finding["cause"], why = triage(context, outcomes) if outcomes else (Proof.Cause.CHANGE, "")
        finding["note"] += why and f"\n\n{why}"
    return finding


def _about_ignored(context: StepContext) -> str:
    """Why the checks may fail here though they passed for the agent."""
    paths = []
    with suppress(Conflict):  # There is no worktree.
        paths = context.bench.worktree.ignored_files()
    if not paths:
        return ""
    return (
        "\n\nGit ignores these files, so they are no part of the change, and the checks ran "
        f"without them: {named_paths(paths, IGNORED_FILES_NAMED)}."
    )
