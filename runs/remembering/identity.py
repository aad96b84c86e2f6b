"""An agent's identity is the engine's word on who takes the step, never the model's."""

from memory import credentials
from memory.actors import Agent
from runs.engine.context import StepContext


def run_credential(context: StepContext) -> str:
    """A bearer token for the agent who was last briefed in this step."""
    return credentials.issue(context.project, context.step.agent_name, context.run.pk)


def agent_of(context: StepContext) -> Agent:
    return credentials.verify(run_credential(context))
