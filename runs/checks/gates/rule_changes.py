"""How the project's rules have changed under a run, other than by asking for more.

Settings are read at each use, so that an owner can mend or tighten them. A run keeps a copy of
those that it started with, and whoever decides on its change is told of the difference.
"""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace

from django.db.models import QuerySet

from projects.models import Project
from projects.settings.models import Gate
from projects.settings.parsing import validate
from projects.settings.reading import read_settings, review_policy
from projects.settings.schema import DEFAULT_CHECKS, ProjectSettings, WebPolicy
from runs.checks.cautions.caution import Caution, Code, caution
from runs.engine.events import scrub
from runs.engine.routing.required_gates import current_proofs
from runs.models import PendingRequest, Proof, Run
from workflows.blueprints.loosening import sandbox_loosenings


def rules_of(project: Project) -> dict[str, object]:
    """What a run that starts now keeps as its ``starting_rules``."""
    now = read_settings(project)
    policies = {"sandbox": asdict(now.sandbox), "web": asdict(now.web)}
    settings = {"setup": now.setup, "checks": dict(now.checks), **policies}
    return {"settings": settings, "gates": review_policy(project).gates}


def rule_cautions(run: Run) -> list[Caution]:
    """A rule that the present tree has met before it was dropped needs no mention."""
    if not run.starting_rules:  # An earlier release started it.
        return []
    then, now = validate(run.starting_rules["settings"]), read_settings(run.project)
    kept = {*review_policy(run.project).gates, *current_proofs(run)}
    changes = [
        *_command_changes(run, then, now, run.tree_hash),
        *(f"{Gate(g).label} is turned off." for g in run.starting_rules["gates"] if g not in kept),
        *sandbox_loosenings(then.sandbox, now.sandbox).values(),
        *_web_loosenings(then.web, now.web),
    ]
    return [caution(Code.RULES_CHANGED, scrub(" ".join(changes)), [])] if changes else []


def unseen_command_changes(run: Run, tree: str) -> str:
    """What would check ``tree``, which is about to land, in a way that the approver did not see."""
    if not run.starting_rules or tree == run.tree_hash:
        return ""
    then, now = validate(run.starting_rules["settings"]), read_settings(run.project)
    review = run.requests.filter(kind=PendingRequest.Kind.REVIEW).order_by("created_at").last()
    if review is None:
        return ""
    passed = _passed(run).filter(tree_hash=run.tree_hash, step__lt=review.step_id)
    seen = {proof.name or DEFAULT_CHECKS: _commands(proof) for proof in passed}
    at_review = replace(now, checks={**now.checks, **seen})
    changes = [each for old in (then, at_review) for each in _command_changes(run, old, now, tree)]
    shown = " ".join(each["message"] for each in review.details.get("cautions", ()))
    return " ".join(change for change in dict.fromkeys(scrub(changes)) if change not in shown)


def _command_changes(
    run: Run, then: ProjectSettings, now: ProjectSettings, tree: str
) -> Iterator[str]:
    if then.setup != now.setup:
        yield f"Setup was {_listed(then.setup)}, and is now {_listed(now.setup)}."
    proofs = list(_passed(run))
    for name in dict.fromkeys(["", *(proof.name for proof in proofs)]):
        old, new = then.check_set(name) or (), now.check_set(name) or ()
        ran = [_commands(each) for each in proofs if (each.name, each.tree_hash) == (name, tree)]
        # A command that is put in front could undo those after it.
        if not any(commands[: len(old)] == old for commands in (new, *ran)):
            checks = f"The {name or DEFAULT_CHECKS} checks"
            yield f"{checks} were {_listed(old)}, and are now {_listed(new)}."


def _passed(run: Run) -> QuerySet[Proof]:
    return run.proofs.filter(kind=Proof.Kind.CHECKS).exclude(result=Proof.Result.FAILED)


def _commands(proof: Proof) -> tuple[str, ...]:
    return tuple(entry["command"] for entry in proof.commands)


def _web_loosenings(then: WebPolicy, now: WebPolicy) -> Iterator[str]:
    if then.any_public_host:
        return
    if now.any_public_host:
        yield "Agents may open any public host."
    elif hosts := [host for host in now.hosts if host not in then.hosts]:
        yield f"Agents may open {', '.join(hosts)}."


def _listed(commands: Sequence[str]) -> str:
    return ", ".join(f"`{command}`" for command in commands) or "nothing"
