from projects.providers.selection import choose_model, is_agent_name
from runs.agents.assignment import model_of
from runs.agents.brief import Brief
from runs.agents.loop import take_turns
from runs.engine.context import StepContext


def converse(context: StepContext, brief: Brief) -> str:
    """Work until the model is done. Returns its last message, or else its output as JSON."""
    # A conversation that our own loop began is replayed, whatever has become of its model since.
    is_ours = context.project.is_demo or "response:1" in context.journal
    if not is_ours and is_agent_name(name := model_of(context)):
        # Imported here, which spares all other conversations two SDKs' imports.
        from runs.coding_agents.conversation import CodingAgentConversation

        return CodingAgentConversation(context, brief, choose_model(name)).run()
    return take_turns(context, brief)
