"""Who takes a step, and what they are told."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path

from django.db.models import Q
from django.utils import timezone

from projects.llm.prompts import render_prompt
from projects.repository.git import Repository
from projects.squads.models import Member
from runs.agents.briefs.brief import Brief, Output
from runs.agents.briefs.history import history_of
from runs.agents.briefs.news import Since
from runs.agents.briefs.prelude import is_confirmed, is_of_no_use, is_reply
from runs.agents.briefs.recalling import announce_recall, recall, recall_for_feedback
from runs.agents.briefs.reviewing import Reviewing
from runs.agents.briefs.segments import (
    LINK,
    Segment,
    find_segments,
    link_to,
    segments_up_to,
    terms_of,
)
from runs.agents.briefs.skills import narrows, playbooks_for, tools_under
from runs.agents.guidance.hearing import announce_opening, guidance_tools, opening_guidance, reach
from runs.agents.guidance.notes import related_notes
from runs.agents.sources import is_research
from runs.agents.tools.base import Tool, lend_to_strangers
from runs.agents.tools.files import WriteFile
from runs.agents.tools.mcp import server_tools
from runs.agents.tools.memory import REMEMBERING, SearchMemory
from runs.checks.gates.confinement import scope_of
from runs.engine.context import StepContext
from runs.engine.hand_edits import edited_paths
from runs.engine.routing import steering
from runs.engine.routing.required_gates import current_proofs
from runs.engine.routing.reviewers import MODEL_GATES, is_reviewer
from runs.engine.values.called import inputs_at
from runs.guardrails.originals import unmasked
from runs.guardrails.screening import Screen
from runs.models import PendingRequest, Proof, Run, Step, Subtask
from runs.wording import excerpt
from runs.workspace.changes import ChangedFile, changed_files

REPORT_CHARACTERS = 8000
RESULT_CHARACTERS = 48_000
MAX_FILES_NAMED = 200


def brief(
    context: StepContext,
    member: Member,
    template: str,
    tools: Sequence[type[Tool]],
    output: type[Output] | None = None,
    constraints: object = None,
    *,
    is_kept_in_run: bool = False,
    **more: object,
) -> Brief:
    """Written once, so that a resumed step continues the same conversation.

    An agent who works on the files goes on with the one that it has. A judge begins afresh,
    unless the conversation ``is_kept_in_run``. An author who answers a person's review does so in
    an aside, which goes on from its conversation and is no part of it afterwards.
    """
    tools = [tool for tool in tools if tool.is_offered_in(context.project)]
    is_try = context.run.is_step_try
    tools = [tool for tool in tools if not (is_try and tool.outlasts_run)]
    lend_to_strangers(context, tools)
    is_working = WriteFile in tools
    tools += server_tools(context, may_write=is_working and not is_try)
    playbooks = playbooks_for(context, member)
    tools = tools_under(playbooks, tools)
    tools += guidance_tools(context) if tools else []
    options = context.options
    if options.bypass_memory:
        tools = [tool for tool in tools if tool not in REMEMBERING]
    # A verdict has its own form.
    output_format = options.output_format if template == "work" and not output else ""
    earlier: list[Segment] = []
    is_aside = context.step.kind == "human-review"
    if "brief" not in context.journal:
        terms = terms_of(context, member) if is_working or is_kept_in_run or is_aside else ""
        terms += f":{context.run.pk}" if is_kept_in_run else ""
        names = [tool.name for tool in tools]
        own = {"tools": names, "playbooks": playbooks, "output_format": output_format}
        earlier = find_segments(context, terms) if terms else []
        terms += ":aside" * is_aside
        _write(context, member, template, own | more, earlier, terms, output)
    system, prompt = context.journal["brief"]
    link = context.journal.get(LINK, {})
    return Brief(
        system,
        prompt,
        tools,
        output,
        constraints,
        is_narrowed=narrows(playbooks),
        wants_json=output_format == "json",
        earlier=earlier or segments_up_to(context, link.get("after")),
        news=link.get("news", ""),
        turns_before=link.get("turns_before", 0),
    )


def _write(
    context: StepContext,
    member: Member,
    template: str,
    own: Mapping[str, object],
    earlier: list[Segment],
    terms: str,
    output: type[Output] | None,
) -> None:
    """Journal the brief. With ``terms``, a later one can go on from it."""
    facts, can_read = _facts(context) | dict(own), bool(own["tools"])
    recalled, screen = recall(context, member), Screen(context)
    system = render_prompt(
        "system",
        member=member,
        teammates=context.project.members.assignable().exclude(name=member.name),
        guidance=opening_guidance(context, can_read=can_read),
        notes=related_notes(context) if can_read else "",
        hosts=context.bench.reachable_hosts,
        memory=recalled.block.text,
        is_redacted=screen.redacts_prompts,
        **facts,
    )
    lessons = recall_for_feedback(context, member, recalled)
    facts |= {"terse": context.options.terse, "lessons": lessons}
    news = _message(template, facts | _news(Since(context, earlier[-1]))) if earlier else ""
    *texts, news = screen.prompt([system, _message(template, facts), news])
    with context.journal.saving("brief", texts):
        if terms:
            output_tool = output.tool_name if output else None
            context.journal.save(LINK, link_to(earlier, terms, news, output_tool))
        announce_start(context, member)
        announce_recall(context, recalled)
        if recalled.omitted:
            SearchMemory.call_for(context)
        announce_opening(context, can_read=can_read)
        reach(context, [each.path for each in _changes_of(context) if can_read])


def _message(template: str, facts: dict[str, object]) -> str:
    parts = (render_prompt(name, **facts) for name in (template, "step_rules"))
    return "\n\n".join(parts).strip()


def announce_start(context: StepContext, member: Member) -> None:
    context.step.agent_name = member.name
    context.step.save(update_fields=["agent_name"])
    Member.objects.filter(pk=member.pk).update(last_step_at=timezone.now())
    context.emit("agent.started", agentName=member.name, roleTitle=member.role_title)


def answers_in(run: Run, after: int = 0) -> list[tuple[str, str]]:
    """The questions that people have answered since the step with that id, with the answers."""
    steps = run.steps.filter(pk__gt=after)
    answered = PendingRequest.objects.filter(
        Q(step__in=steps) | Q(step__in=steps.values("original")),
        kind=PendingRequest.Kind.QUESTION,
        answer__has_key="answer",
    )
    return [(request.message, request.answer["answer"]) for request in answered]


def situation(context: StepContext) -> str:
    """The task and what has happened so far, as a plan hands them on to its children."""
    return render_prompt("coordinator/handover", **_facts(context))


def _facts(context: StepContext) -> dict[str, object]:
    run, feedback = context.run, context.step.feedback
    changes = _changes_of(context)
    return {
        "run": run,
        "node": context.node,
        "inputs": inputs_at(run, context.node.id),
        "subtask": Subtask.objects.filter(child=run).first() if run.parent_id else None,
        "history": history_of(run),
        "since": None,
        "feedback": unmasked(run, feedback),
        "is_persons_feedback": run.steps.filter(kind="human-review", output=feedback).exists,
        "is_from_forge": run.steps.filter(kind="fetch", output=feedback).exists,
        "is_steered": feedback == steering.FEEDBACK,
        "by_hand": lambda: edited_paths(run.parent or run)[:MAX_FILES_NAMED],
        "settings": context.settings,
        "is_research": is_research(context),
        "writes": lambda: scope_of(run, context.step).writes,
        "reports": _reports(context),
        "is_confirmed": lambda: is_confirmed(run),
        "answers": answers_in(run),
        "proofs": lambda: current_proofs(run).values(),
        "changes": changes[:MAX_FILES_NAMED],
        "change_count": len(changes),
        "review": Reviewing(context) if is_reviewer(context.node) else None,
    }


def _news(since: Since) -> dict[str, object]:
    """What replaces some of the facts for an agent who has its conversation."""
    context = since.context
    return {
        "since": since,
        "reports": _reports(context, since.position),
        "answers": answers_in(context.run, since.position),
        "changes": [],
        "max_files": MAX_FILES_NAMED,
    }


def _reports(context: StepContext, after: int = 0) -> list[tuple[Step, str]]:
    feedback = context.step.feedback
    earlier = context.run.steps.filter(status=Step.Status.COMPLETED, pk__gt=after)
    # The last report of each node, but all that a person ever asked for.
    reports = {
        step.pk if step.kind == "human-review" or is_reply(step) else step.node_id: step
        for step in earlier.exclude(output="")
        if step.output != feedback and not (step.kind in MODEL_GATES and step.output in feedback)
    }
    in_order = sorted(reports.values(), key=lambda step: step.pk)
    useful = (step for step in in_order if not is_of_no_use(context, step))
    return [(step, _report_of(context, step)) for step in useful if not _is_spent(step, feedback)]


def _is_spent(step: Step, feedback: str) -> bool:
    """A gate that passed has nothing to say to the author of work that has come back."""
    if not feedback or step.kind not in (*MODEL_GATES, "build-test"):
        return False
    return {proof.result for proof in step.proofs.all()} == {Proof.Result.PASSED}


def _changes_of(context: StepContext) -> list[ChangedFile]:
    run = context.run
    return _changes(context.project.path, *run.diff_range) if run.has_changes else []


@lru_cache(maxsize=32)
def _changes(checkout: Path, base: str, head: str) -> list[ChangedFile]:
    """Every step that follows a change is told of the same one."""
    return changed_files(Repository(checkout), base, head)


def _report_of(context: StepContext, step: Step) -> str:
    """A typed result, such as a plan, is what later steps work from, so it gets more room."""
    is_prompt = step.kind == "agent" and step.is_drawn
    is_result = is_prompt and context.workflow.node(step.node_id).has_typed_result
    output = unmasked(context.run, step.output)
    if step.kind == "fan-in":  # Each branch is heard, however many there were.
        parts = output.split("\n\n### ")
        share = RESULT_CHARACTERS // len(parts) if output[RESULT_CHARACTERS:] else len(output)
        return "\n\n### ".join(excerpt(part, share) for part in parts)
    return excerpt(output, RESULT_CHARACTERS if is_result else REPORT_CHARACTERS)
