"""What the Scribe's job is told about a run."""

from memory.scribe.filing import hand_to_scribe
from memory.scribe.reverts import note_revert
from projects.llm.budgets.allowances import first_spent
from runs.engine.events import scrub
from runs.engine.pin import pinned_workflow
from runs.engine.pull_requests import adds_nothing_to, delivered, round_of
from runs.engine.routing.moves import last_writer, node_of
from runs.models import Proof, Run, Step
from runs.wording import excerpt
from workflows.language import Meaning, meaning

MAX_SETBACKS = 8
SETBACK_CHARACTERS = 3000

_REVIEWS = {
    "human-review": "A person's review",
    "peer-review": "Peer review",
    "rai": "Safety review",
    "rubberduck": "Rubber duck review",
}
_ON_THE_FORGE = {"comment": "A review of the pull request", "check": "Failed CI"}


def hand_over(run: Run) -> None:
    steps = Step.objects.filter(run__in=Run.objects.family_of(run.pk)).exclude(kind="scribe")
    names = steps.values_list("agent_name", flat=True)
    note_merged_revert(run, run.landed_commit)
    hand_to_scribe(
        run.project,
        run.pk,
        started_by=run.created_by,
        budget_id=None if first_spent(run.project, run.budget_id) else run.budget_id,
        title=scrub(run.title),
        outcome=_outcome(run),
        summary=run.summary,
        agents=list(dict.fromkeys(filter(None, names))),
        setbacks=[*_asked_on_the_forge(run), *_setbacks(run)[-MAX_SETBACKS:]],
    )


def note_merged_revert(run: Run, commit: str) -> None:
    if run.reverts_id and commit:
        family = Run.objects.family_of(run.reverts_id).values_list("pk", flat=True)
        note_revert(run.reverts_id, list(family), commit)


def _outcome(run: Run) -> str:
    if pull_request := delivered(run):
        return (
            f"{'Added to' if pull_request.added_to else 'Opened'} the pull request {pull_request}."
        )
    if tracked := adds_nothing_to(run):
        return f"Added nothing to the pull request {tracked}."
    if run.has_unlanded_changes:
        return f"Kept on the branch {run.worktree_branch}."
    if run.landed_commit:
        return f"Merged into {run.target_branch} as {run.landed_commit[:8]}."
    if run.has_changes:
        return f"{run.target_branch} already held the change."
    return "No file was changed."


def _asked_on_the_forge(run: Run) -> list[dict[str, str]]:
    """What reviewers and CI said of the pull request, with the answers."""
    if not round_of(run):
        return []
    workflow = pinned_workflow(run)
    writer = last_writer(run, workflow)
    if (writer.over(workflow) if writer else workflow).auto_memory is False:
        return []
    comments = run.comments.exclude(feedback=None).select_related("feedback")[:MAX_SETBACKS]
    return [
        {
            "kind": _ON_THE_FORGE[each.feedback.kind],
            "agent": each.agent_name,
            "text": excerpt(
                f"{each.path}\n{each.text}\n\nAnswer: {each.answer}", SETBACK_CHARACTERS
            ).strip(),
        }
        for each in comments
        if each.feedback
    ]


def _setbacks(run: Run) -> list[dict[str, str]]:
    """Each time the work was sent back, with the agent whose work it was.

    ``auto_memory`` adds a step's own report if it is true, and drops its setbacks if it is false.
    """
    workflow = pinned_workflow(run)
    learns = workflow.auto_memory
    failed = run.proofs.filter(kind=Proof.Kind.CHECKS, result=Proof.Result.FAILED)
    failed_checks = set(failed.values_list("step_id", flat=True))
    setbacks, writer = [], ""
    for step in run.steps.all():
        is_work = step.kind in Step.AUTHORING
        if is_work and (step.wrote_files or not writer):
            writer = step.agent_name
        own = node_of(run, step).over(workflow).auto_memory if is_work else None
        if is_work and step.agent_name == writer and step.is_drawn:
            learns = own
        kind = _REVIEWS.get(step.kind) if meaning(step.verdict) is Meaning.REWORK else None
        kind = "Failed checks" if step.pk in failed_checks else kind
        text = excerpt(step.output, SETBACK_CHARACTERS)
        if step.is_carried_over:  # The run that took it hands it over.
            continue
        if own and text:
            setbacks.append({"kind": "An agent's report", "agent": step.agent_name, "text": text})
        elif kind and text and learns is not False:
            setbacks.append({"kind": kind, "agent": writer, "text": text})
    return setbacks
