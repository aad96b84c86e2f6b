"""Effort follows evidence: work that was sent back is done again by a higher tier's model."""

from collections import Counter
from collections.abc import Callable
from functools import partial

from django.db.models import BigIntegerField
from django.db.models.functions import Coalesce

from projects.llm.providers.selection import is_agent_name
from projects.refusals import Refusal
from projects.squads.tiers import higher_tiers
from runs.agents.assignment import member_named, model_of
from runs.agents.briefs.segments import abandon
from runs.engine.context import StepContext
from runs.engine.exits import Parked
from runs.engine.routing.reviewers import MODEL_GATES, is_reviewer
from runs.models import PendingRequest, Proof, Run, Step
from workflows.language import Meaning, meaning

RAISED, UNAVAILABLE = "agent.tier_raised", "agent.tier_unavailable"

_WORK = (*Step.AUTHORING, "fan-out")
_REVIEWS = ("human-review", *MODEL_GATES)
_PROVIDER_WAITS = (PendingRequest.Kind.PROVIDER_RETRY, PendingRequest.Kind.RATE_LIMITED)
_MODEL_FAULTS = ("no_model", "no_sandbox", "context_exceeded", "model_", "agent_")
"""How the codes begin that blame a model or a coding agent, and not the work."""


def escalating(context: StepContext, hold: Callable[[StepContext], str]) -> str:
    """Hold an author's conversation on the highest tier that the work has earned, and that answers.

    Where one does not, the conversation is replayed, and goes on with the model below.
    """
    tiers = _earned_tiers(context)
    while tiers:
        tier, model = tiers.popitem()
        if f"announced:{UNAVAILABLE}:{tier}" not in context.journal:
            about = {"agentName": context.step.agent_name, "tier": tier, "model": model}
            if not context.step.events.filter(type=RAISED, payload__tier=tier).exists():
                context.emit(RAISED, **about)
            try:
                context.tier = tier
                return hold(context)
            except (Parked, Refusal) as stop:
                if not (fault := _fault_of_model(stop)):
                    raise
                context.announce(UNAVAILABLE, tier, **about, message=fault)
            finally:
                context.tier = ""
        below = next(reversed(tiers.values()), "") or model_of(context)
        if context.journal.once(f"afresh:{tier}", partial(_is_bound, context, model, below)):
            abandon(context.journal)
            context = context.within(f"below:{tier}")
    return hold(context)


def _is_bound(context: StepContext, model: str, below: str) -> bool:
    """Whether ``below`` cannot go on with what ``model`` began: a coding agent shares with none."""
    has_begun = "response:1" in context.journal or "session:1" in context.journal
    return has_begun and (is_agent_name(model) or is_agent_name(below))


def _earned_tiers(context: StepContext) -> dict[str, str]:
    """Their models, lowest first. A first try has earned none."""
    run = context.run
    if not (run.parent_id or context.step.visit > 1 or context.step.feedback):
        return {}
    member = member_named(context.project, context.step.agent_name)
    if member is None or is_reviewer(context.node):
        return {}
    higher = higher_tiers(context.project, member, run.model, drawn=context.options.model)
    return dict(higher[: setbacks(run.parent or run)]) if higher else {}


def setbacks(run: Run) -> int:
    """How often the work that the run is at has been sent back through its own fault.

    Several objections to one try count once. Work that is not drawn counts as its author's.
    """
    failed_checks = _failed_checks(run)
    counts: Counter[str] = Counter()
    tried: set[str] = set()
    to_redo: set[str] = set()
    author, writer, is_sent_back = "", "", False
    for step in run.steps.defer("output", "feedback", "checkpoint"):
        is_rejection = step.kind in _REVIEWS and meaning(step.verdict) is Meaning.REWORK
        if is_rejection or (step.original_id or step.pk) in failed_checks:
            to_redo, is_sent_back = set(tried), True
        elif step.kind in _WORK:
            author = step.node_id if step.is_drawn else writer or author
            writer = author if step.wrote_files else writer
            counts[author] += is_sent_back or author in to_redo
            tried.add(author)
            to_redo.discard(author)
            is_sent_back = False
    return counts[author]


def _failed_checks(run: Run) -> set[int]:
    """The steps whose checks the change failed. If the same tree also passed, they are flaky."""
    steps = run.steps.filter(kind="build-test").values(
        source=Coalesce("original_id", "id", output_field=BigIntegerField())
    )
    proofs = list(Proof.objects.filter(step__in=steps, kind=Proof.Kind.CHECKS).defer("note"))
    passed = {(p.name, p.tree_hash) for p in proofs if p.result == Proof.Result.PASSED}
    return {
        proof.step_id
        for proof in proofs
        if proof.cause == Proof.Cause.CHANGE and (proof.name, proof.tree_hash) not in passed
    }


def _fault_of_model(stop: Parked | Refusal) -> str:
    if isinstance(stop, Parked):
        return stop.request.message if stop.request.kind in _PROVIDER_WAITS else ""
    return stop.message if stop.code.startswith(_MODEL_FAULTS) else ""
