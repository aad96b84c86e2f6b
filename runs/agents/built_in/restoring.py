"""Rebuilding an agent's conversation so far from the journals of its earlier segments.

Nothing is called or run, and a segment may have stopped at any point.
"""

from itertools import pairwise, takewhile

from pydantic_ai.messages import BinaryContent, ModelRequestPart, ModelResponse, UserPromptPart

from projects.llm.providers.tool_calls import correcting, result_of
from runs.agents.briefs.brief import Brief
from runs.agents.briefs.segments import Segment, task_of
from runs.agents.built_in.compaction import apply_summary
from runs.agents.built_in.conversation import RECEIVED, Conversation
from runs.agents.built_in.hiding import hide_through
from runs.agents.built_in.responses import saved_response, screened
from runs.agents.tools.offering import definitions_of
from runs.agents.tools.use import image_of, result_for_model
from runs.engine.context import StepContext
from runs.engine.journal import count_of
from runs.guardrails.screening import Screen

NO_RESULT = "The step ended before this call did. It may or may not have taken effect."


def open_conversation(context: StepContext, brief: Brief) -> Conversation:
    """With all that went before this brief, as far back as our own loop held it."""
    conversation = Conversation(brief.system, given=_given(brief))
    own = list(takewhile(lambda each: not each.is_coding_agents, reversed(brief.earlier)))
    conversation.task_turns = _task_turns(context, brief)
    screen = Screen(context)
    for segment in reversed(own):
        segment.pass_on_to(context.journal)
        journal, link = segment.journal, segment.link
        conversation.brief(link["turns_before"] + 1, journal["brief"][1], link["news"])
        # The last may have been prepared, and never answered.
        for turn in range(1, count_of(journal, "response") + 2):
            # In the same order, since a provider's cache begins with the tools.
            names = journal.get(f"tools:{turn}", [])
            conversation.tools += definitions_of(names, brief.tools, conversation.tools)
            _restore_turn(context, screen, segment, turn, conversation)
    conversation.brief(brief.turns_before + 1, brief.prompt, brief.news)
    return conversation


def _given(brief: Brief) -> list[UserPromptPart]:
    images = (
        UserPromptPart([caption, BinaryContent.from_data_uri(data_uri)])
        for caption, data_uri in brief.images
    )
    return [UserPromptPart(brief.given), *images] if brief.given else []


def _task_turns(context: StepContext, brief: Brief) -> list[int]:
    starts = [(each.link["turns_before"], task_of(each.step.run)) for each in brief.earlier]
    starts.append((brief.turns_before, task_of(context.run)))
    return [turns + 1 for (_, before), (turns, task) in pairwise(starts) if task != before]


def _restore_turn(
    context: StepContext, screen: Screen, segment: Segment, turn: int, conversation: Conversation
) -> None:
    journal, number = segment.journal, segment.link["turns_before"] + turn
    conversation.hear(number, journal.get(f"told:{turn}", []))
    if f"hidden:{turn}" in journal:
        hide_through(conversation, journal[f"hidden:{turn}"])
    for key in (f"compaction:{turn}", f"compaction:{turn}:forced"):
        apply_summary(journal, key, conversation)
    if f"response:{turn}" not in journal:
        return
    response = saved_response(journal, turn)
    response = screened(response, segment.link["output_tool"], screen.passed_on)
    if correction := journal.get(f"corrected:{turn}"):
        conversation.add(number, response, correcting(response, correction))
    else:
        conversation.add(number, response, _results(context, segment, number, response))


def _results(
    context: StepContext, segment: Segment, number: int, response: ModelResponse
) -> list[ModelRequestPart]:
    results: list[ModelRequestPart] = []
    for index, call in enumerate(response.tool_calls):
        key = f"{number}.{index}"
        if f"result:{key}" in segment.journal:
            text = result_for_model(context, key)
        else:
            text = RECEIVED if call.tool_name == segment.link["output_tool"] else NO_RESULT
        results.append(result_of(call, text, image_of(context, key)))
    return results
