from projects.providers.selection import choose_model, is_agent_name
from runs.agents.assignment import model_of
from runs.agents.brief import Brief
from runs.agents.loop import converse
from runs.engine.context import StepContext


def take_turn(context: StepContext, brief: Brief) -> str:
    """Work until the model is done. Returns its last message, or else its output as JSON."""
    # A turn that our own loop began is replayed, whatever has become of its model since.
    is_ours = context.project.is_demo or "response:1" in context.journal
    if not is_ours and is_agent_name(name := model_of(context)):
        from runs.coding_agents.turn import Turn  # Spares all other turns two SDKs' imports.

        return Turn(context, brief, choose_model(name)).take()
    return converse(context, brief)
