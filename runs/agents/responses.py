"""One model call: budgeted, streamed, journalled, and tried again when the provider falters."""

from datetime import timedelta
from functools import partial
from typing import NoReturn

from django.utils import timezone
from pydantic import TypeAdapter
from pydantic_ai.messages import ModelMessage, ModelResponse
from pydantic_ai.tools import ToolDefinition

from projects.models import Project
from projects.providers import client
from projects.providers.selection import choose_model
from projects.providers.usage import record_call
from projects.squads.tiers import model_for
from runs.agents.assignment import member_named
from runs.agents.budget import hold_to_budget
from runs.connections import release_connection
from runs.demo import script
from runs.engine.context import StepContext
from runs.engine.exits import StepFailed
from runs.models import PendingRequest

RETRY_SECONDS = (1, 2, 5, 15, 30, 60)
RATE_LIMIT_SECONDS = (5, 15, 60, 300, 900)
LONGEST_WAIT_SECONDS = 6 * 3600

_RESPONSE = TypeAdapter(ModelResponse)
_FAILURES = {"refused": "model_refused", "context_exceeded": "context_exceeded"}


def respond(
    context: StepContext, turn: int, messages: list[ModelMessage], tools: list[ToolDefinition]
) -> ModelResponse:
    key = f"response:{turn}"
    if key not in context.journal:
        context.lease.checkpoint()
        hold_to_budget(context)
        try:
            _call(context, key, messages, tools)
        except client.Interrupted:
            context.lease.checkpoint()
            raise
        except client.ProviderError as error:
            _back_off(context, key, error)
    return _RESPONSE.validate_json(context.journal[key])


def _call(
    context: StepContext, key: str, messages: list[ModelMessage], tools: list[ToolDefinition]
) -> None:
    run, agent = context.run, context.step.agent_name
    # A call that is made again gets a new id, so that readers drop the first one's fragments.
    message_id = f"{context.step.pk}:{context.scope}{key}:{context.lease.token}"
    if context.project.is_demo:
        model, request = script.MODEL_NAME, partial(script.request, context.step)
    else:
        # The project is read afresh, so that a changed pin applies to a run under way.
        project = Project.objects.get(pk=run.project_id)
        spec = choose_model(model_for(project, member_named(project, agent), run.model).name)
        model, request = spec.name, partial(client.request, spec)

    def stream(text: str) -> None:
        context.emit("agent.message.delta", messageId=message_id, agentName=agent, text=text)
        release_connection()

    release_connection()
    response = request(messages, tools, on_text=stream, should_stop=context.lease.stopped.is_set)

    with context.journal.saving(key, _RESPONSE.dump_json(response).decode()):
        call = record_call(
            context.project,
            model=model,
            messages=messages,
            response=response,
            run_id=run.pk,
            budget_id=run.budget_id,
            agent_name=agent,
        )
        if text := (response.text or "").strip():
            context.emit("agent.message", messageId=message_id, agentName=agent, text=text)
        context.emit(
            "agent.turn.usage",
            agentName=agent,
            model=model,
            inputTokens=call.input_tokens,
            outputTokens=call.output_tokens,
            cost=None if call.cost is None else str(call.cost),
        )


def _back_off(context: StepContext, key: str, error: client.ProviderError) -> NoReturn:
    """Park until it is worth asking again. A rate limit may last all night and costs no retry."""
    if error.kind in _FAILURES:
        raise StepFailed(_FAILURES[error.kind], error.message)
    limited = error.kind == "rate_limited"
    kind = PendingRequest.Kind.RATE_LIMITED if limited else PendingRequest.Kind.PROVIDER_RETRY
    waits = context.step.requests.filter(
        kind=kind, key__startswith=f"{context.scope}{key}:"
    ).count()
    if not limited and waits >= len(RETRY_SECONDS):
        raise StepFailed("model_unreachable", f"Gave up after {waits + 1} tries. {error.message}")
    schedule = RATE_LIMIT_SECONDS if limited else RETRY_SECONDS
    seconds = max(error.retry_after or 0, schedule[min(waits, len(schedule) - 1)])
    wake_at = timezone.now() + timedelta(seconds=min(seconds, LONGEST_WAIT_SECONDS))
    context.park(f"{key}:{kind}:{waits}", kind, error.message, wake_at=wake_at)
