"""A model that goes wrong is corrected a few times, and then its step fails by name."""

import re
from collections import Counter
from collections.abc import Iterable

from pydantic_ai.messages import ModelResponse

from projects.prompts import render_prompt
from runs.engine.exits import StepFailed

MAX_CORRECTIONS = 3
MAX_REPEATS = 3

_FAULTS = {
    "tool_call_as_text": "kept writing tool calls as plain text instead of making them",
    "repeated_call": "kept repeating the same tool call",
    "empty_response": "kept answering with nothing",
    "response_cut_off": "kept running past its output limit",
    "invalid_json": "kept ending with something other than JSON",
    "no_verdict": "never gave a valid result",
}


class Conduct:
    """Depends on the responses alone, so a replayed turn is corrected exactly as it first was."""

    def __init__(self, tool_names: Iterable[str]) -> None:
        names = "|".join(map(re.escape, tool_names)) or "(?!)"
        self._written_call = re.compile(
            rf"""</?tool_call>|<function[=_]|\[TOOL_CALLS\]
            |["'](name|tool|function)["']\s*:\s*["']({names})["']
            |^[ \t`]*({names})\(""",
            re.VERBOSE | re.MULTILINE,
        )
        self._faults: Counter[str] = Counter()
        self._last_calls: list[tuple[str, object]] = []
        self._repeats = 0

    def fault_in(self, response: ModelResponse) -> str:
        if response.finish_reason == "content_filter":
            raise StepFailed("model_refused", "The provider's content filter stopped the answer.")
        calls: list[tuple[str, object]] = [
            (call.tool_name, call.args_as_dict()) for call in response.tool_calls
        ]
        if calls:
            self._repeats = self._repeats + 1 if calls == self._last_calls else 1
            self._last_calls = calls
        if response.finish_reason == "length":
            return "response_cut_off"
        if calls:
            return "repeated_call" if self._repeats > MAX_REPEATS else ""
        if not (response.text or "").strip():
            return "empty_response"
        return "tool_call_as_text" if self._written_call.search(response.text or "") else ""

    def correct(self, fault: str, detail: str = "") -> str:
        """What to tell the model."""
        self._faults[fault] += 1
        if self._faults[fault] > MAX_CORRECTIONS:
            raise StepFailed(
                f"model_{fault}",
                f"The model {_FAULTS[fault]}, though it was corrected {MAX_CORRECTIONS} times. "
                "It may be too small for this work, or its server may not support tool calls. "
                f"{detail}".strip(),
            )
        return render_prompt("correction", fault=fault, detail=detail)
