"""An agent's identity is the engine's word on who takes the step, never the model's."""

from memory import credentials
from memory.actors import Agent
from runs.engine.context import StepContext


def agent_of(context: StepContext) -> Agent:
    """The agent who was last briefed in this step."""
    return credentials.verify(_issue(context))


def delegation(context: StepContext) -> dict[str, str] | None:
    """What another program needs to act as that agent. Nobody else may act as the Coordinator."""
    credential = _issue(context)
    try:
        agent = credentials.verify(credential)
    except credentials.InvalidCredential:  # A retired member finishes the step, and no more.
        return None
    if agent.is_coordinator or context.options.bypass_memory:
        return None
    return {
        "credential": credential,
        "project_id": str(agent.project.pk),
        "run_id": str(agent.run_id),
        "agent_name": agent.name,
    }


def _issue(context: StepContext) -> str:
    return credentials.issue(context.project, context.step.agent_name, context.run.pk)
