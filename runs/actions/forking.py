from dataclasses import replace
from uuid import uuid4

from projects.models import Role
from projects.people.access import require_role
from projects.people.accounts.models import User
from projects.refusals import Conflict, Refusal, Unprocessable
from projects.squads.tiers import checked_model
from runs.actions.forks.points import fork_point, last_work, prompted_node, takes_task
from runs.actions.retrying import launch_again
from runs.actions.starting import MAX_TASK_CHARACTERS, checked_task
from runs.engine.pin import digest, pinned_workflow
from runs.engine.values.called import workflow_at
from runs.models import Run, Step
from workflows.language import dump, load
from workflows.language.calls import SEPARATOR


def fork_run(
    user: User,
    step: Step,
    *,
    task: str | None = None,
    prompt: str | None = None,
    model: str | None = None,
) -> Run:
    """Take a step again in a new run, from the files and context that it began with.

    What is None stays as it was. The fork has a budget of its own, and none of its source's proofs.
    """
    source = step.run
    require_role(user, source.project, Role.CONTRIBUTOR)
    require_forkable(step)
    point = fork_point(step)
    return launch_again(
        user,
        source,
        forked_from=point,
        follows=source.follows,
        budget_id=uuid4(),
        task=source.task if task is None else _task_for(point, task),
        model=source.model if model is None else checked_model(model, "model"),
        **({} if prompt is None else _pin_with(point, prompt)),
    )


def require_forkable(step: Step) -> None:
    if step.run.parent_id:
        why = "A child cannot be forked by itself. Fork the step of its parent that started it."
    elif step.run.project.is_demo:
        why = "The demo's model knows one task. Create a project for your own."
    elif step.is_carried_over:
        why = "This step was carried over. Fork it in the run that took it."
    elif not step.checkpoint:
        why = "There is no record of the files that this step began with."
    else:
        return
    raise Conflict("step_not_forkable", why)


def _task_for(point: Step, task: str) -> str:
    task = checked_task(task)
    if task != point.run.task and not takes_task(point):
        work = last_work(point)
        instead = f'Fork from "{work.label}"' if work else "Start a new run"
        message = f'From "{point.label}" on, no agent would do a new task. {instead} instead.'
        raise Unprocessable("step_takes_no_task", message, field="task")
    return task


def _pin_with(point: Step, prompt: str) -> dict[str, str]:
    """The new prompt goes into the fork's own copy of the workflow, so that is what it shows."""
    prompt = prompt.replace("\r\n", "\n").strip()
    if (node := prompted_node(point)) is None:
        message = f'"{point.label}" has no prompt to replace.'
        raise Unprocessable("step_takes_no_prompt", message, field="prompt")
    if len(prompt) > MAX_TASK_CHARACTERS:
        message = f"A prompt can have {MAX_TASK_CHARACTERS:,} characters at most."
        raise Refusal("prompt_too_long", message, field="prompt")
    if prompt == node.prompt.strip():
        return {}
    calls = pinned_workflow(point.run).calls_around(node.id)
    own_id = node.id.removeprefix(f"{calls[-1].id}/") if calls else node.id
    holder_id = workflow_at(point.run, node.id).id
    texts = point.run.pinned_yaml.split(SEPARATOR)
    text = SEPARATOR.join(_with_prompt(each, holder_id, own_id, prompt) for each in texts)
    return {"pinned_yaml": text, "pin_digest": digest(text)}


def _with_prompt(text: str, workflow_id: str, node_id: str, prompt: str) -> str:
    workflow = load(text, is_pinned=True).workflow
    if workflow is None or workflow.id != workflow_id:
        return text
    nodes = (
        replace(each, prompt=prompt) if each.id == node_id else each for each in workflow.nodes
    )
    text = dump(replace(workflow, nodes=tuple(nodes)))
    if errors := load(text, is_pinned=True).errors:
        message = " ".join(error.message for error in errors)
        raise Unprocessable("invalid_prompt", message, field="prompt")
    return text
