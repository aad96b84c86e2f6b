"""One small, real call that shows whether a model is fit to drive an agent."""

import time
from dataclasses import dataclass
from enum import StrEnum
from functools import partial

from pydantic_ai.messages import ModelRequest
from pydantic_ai.tools import ToolDefinition

from projects.base.connections import release_connection
from projects.llm.budgets.allowances import require_budget
from projects.llm.prompts import render_prompt
from projects.llm.providers.client import Interrupted, ProviderError, request
from projects.llm.providers.selection import choose_model
from projects.llm.providers.usage import record_call
from projects.refusals import Refusal

PATIENCE_SECONDS = 60

READY = ToolDefinition(
    name="report_ready",
    description="Report that you are ready.",
    parameters_json_schema={"type": "object", "properties": {}},
)


class Verdict(StrEnum):
    WORKS = "works"
    NO_TOOL_CALL = "no_tool_call"
    FAILED = "failed"


@dataclass(frozen=True)
class Finding:
    verdict: Verdict
    message: str


def probe(name: str = "") -> Finding:
    """Try the named model, or else the site's default."""
    question = ModelRequest.user_text_prompt(render_prompt("connection_test", tool=READY.name))
    try:
        spec = choose_model(name)
        require_budget(None)
        record = partial(record_call, None, model=spec.name, messages=[question])
        release_connection()
        start = time.monotonic()
        response = request(
            spec,
            [question],
            [READY],
            on_unfinished=lambda begun: record(response=begun),
            should_stop=lambda: time.monotonic() - start > PATIENCE_SECONDS,
        )
    except (Refusal, ProviderError) as error:
        return Finding(Verdict.FAILED, error.message)
    except Interrupted:
        return Finding(
            Verdict.FAILED,
            f"{spec.name} had not finished after {PATIENCE_SECONDS} seconds. "
            "A local model may still be loading, so try again.",
        )
    record(response=response)
    answered = f"{spec.name} answered in {time.monotonic() - start:.1f} seconds"
    if any(call.tool_name == READY.name for call in response.tool_calls):
        return Finding(Verdict.WORKS, f"{answered} and called the test tool.")
    return Finding(
        Verdict.NO_TOOL_CALL,
        f"{answered}, but did not call the test tool. Agents work only through tools: check "
        "that the model, and its server's chat template, support them.",
    )
