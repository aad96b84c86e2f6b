"""Asking the project's fallback model while the agent's own is down or out of quota."""

from collections.abc import Callable
from datetime import datetime, timedelta

from django.utils import timezone

from projects.llm.providers.client import Kind, ProviderError
from projects.llm.providers.selection import model_problem
from runs.engine.context import StepContext

EVENT = "agent.model_fallback"
STAY_SECONDS = 300


def ask_with_fallback(context: StepContext, model: str, ask: Callable[[str], None]) -> None:
    """If neither answers, the error is the first model's, and so is the wait that follows.

    A refusal is never papered over: a wrong key or name needs a person, not another model.
    """
    fallback = context.settings.fallback_model
    if not fallback or fallback == model:
        ask(model)
        return
    trouble = ""
    if _is_staying(context, model, fallback):
        trouble = model_problem(fallback) or _failure_of(fallback, ask)
        if not trouble:
            return
    try:
        ask(model)
    except ProviderError as error:
        if error.kind not in (Kind.UNREACHABLE, Kind.RATE_LIMITED):
            raise
        trouble = trouble or model_problem(fallback)
        if not trouble:
            _switch(context, model, fallback, error)
            trouble = _failure_of(fallback, ask)
        if trouble:
            message = f"{error.message} The fallback model failed too: {trouble}"
            raise ProviderError(error.kind, message, error.retry_after) from None


def _failure_of(model: str, ask: Callable[[str], None]) -> str:
    try:
        ask(model)
    except ProviderError as error:
        return error.message
    return ""


def _switch(context: StepContext, model: str, fallback: str, error: ProviderError) -> None:
    """The step stays for a while, or each call would first wait for a dead server to time out."""
    until = timezone.now() + timedelta(seconds=max(error.retry_after or 0, STAY_SECONDS))
    context.emit(
        EVENT,
        agentName=context.step.agent_name,
        model=model,
        fallbackModel=fallback,
        reason=error.kind,
        message=error.message,
        until=until.isoformat(),
    )


def _is_staying(context: StepContext, model: str, fallback: str) -> bool:
    switches = context.run.events.filter(
        step=context.step, type=EVENT, payload__model=model, payload__fallbackModel=fallback
    )
    last = switches.order_by("sequence").last()
    return last is not None and timezone.now() < datetime.fromisoformat(last.payload["until"])
