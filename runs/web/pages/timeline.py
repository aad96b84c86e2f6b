"""A run's events as a person reads them: a chapter for each step, and its entries.

Every piece has a stable id and is rendered from stored events alone, so sending one twice is
harmless.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from django.db.models import Q, QuerySet
from django.utils.functional import cached_property

from runs.models import Event, Run, Step
from runs.web.pages.states import State, step_state

ENTRIES_PER_PAGE = 100
DELTA = "agent.message.delta"

# The events that begin an entry, each with its template in runs/web/entries/.
TEMPLATES = {
    "agent.connected": "connection",
    "agent.context_compacted": "compaction",
    "agent.corrected": "correction",
    "agent.drafted_workflow": "authoring",
    "agent.proposed_skill": "authoring",
    "agent.guidance": "guidance",
    "agent.message": "message",
    "agent.model_fallback": "fallback",
    "agent.notice": "agent_notice",
    "agent.question_answered": "answer",
    "agent.question_asked": "question",
    "agent.refused": "refusal",
    "agent.skills": "skills",
    "agent.started_run": "authoring",
    "agent.steered": "steered",
    "agent.tier_raised": "tier",
    "agent.tier_unavailable": "tier",
    "attempt.checked": "attempt",
    "attempt.kept": "attempt",
    "command.started": "command",
    "command.waiting": "setup_wait",
    "coordinator.assembly_conflicted": "conflict",
    "coordinator.feedback_routed": "routing",
    "coordinator.outcome_spec.confirmed": "outcome",
    "coordinator.outcome_spec.revised": "outcome",
    "coordinator.steering": "steering",
    "mcp.tools_left_out": "tool_server",
    "mcp.unavailable": "tool_server",
    "guardrail.blocked": "guardrail",
    "guardrail.redacted": "guardrail",
    "memory.context": "memory",
    "memory.message_delivered": "addressed_message",
    "review.approved": "review",
    "review.changes_requested": "review",
    "review.declined": "review",
    "review.question_asked": "review_question",
    "run.continued": "decision",
    "run.paused": "wait",
    "subtask.assemble_ready": "part",
    "subtask.dispatched": "part",
    "subtask.failed": "part",
    "tool.approval_required": "wait",
    "tool.approved": "decision",
    "tool.call": "tool",
    "tool.denied": "decision",
    "workflow.note": "step_note",
}
OUTCOMES = ("command.finished", "tool.error", "tool.result")
NOTES = (
    *("run.cancel_requested", "run.delegated", "run.edited_by_hand", "run.pruned"),
    *("run.recovered", "run.retried", "run.warning", "run.taken_over", "run.handed_back"),
)

# A tool's icon, its verb, and the argument that says what it works on.
_TOOLS = {
    "acknowledge_message": ("check", "Acknowledge a message", ""),
    "ask_question": ("message-circle", "Ask a question", ""),
    "browser": ("app-window", "Browser", ""),
    "delete_file": ("trash-2", "Delete", "path"),
    "edit_file": ("file-pen", "Edit", "path"),
    "fetch_page": ("globe", "Fetch", "url"),
    "list_files": ("folder-open", "List files", "path"),
    "read_guidance": ("book-open", "Read", "path"),
    "move_file": ("file-pen", "Move", "source"),
    "multi_edit": ("file-pen", "Make several edits", ""),
    "read_file": ("file-text", "Read", "path"),
    "record_memory": ("brain", "Remember", "content"),
    "run_command": ("square-terminal", "Run", "command"),
    "search_files": ("search", "Search", "pattern"),
    "search_memory": ("brain", "Search memory", "query"),
    "search_web": ("globe", "Search the web", "query"),
    "send_message": ("send", "Message", "recipient"),
    "submit_decision": ("inbox", "Propose", "title"),
    "update_session": ("notebook-pen", "Update the session", "focus_area"),
    "watch_command": ("square-terminal", "Watch background command", "id"),
    "write_file": ("file-plus", "Write", "path"),
    # An installed agent's own tools, by the kinds that the protocol sorts them into.
    "delete": ("trash-2", "Delete", "subject"),
    "edit": ("file-pen", "Edit", "subject"),
    "execute": ("square-terminal", "Run", "subject"),
    "fetch": ("globe", "Fetch", "subject"),
    "move": ("file-pen", "Move", "subject"),
    "other": ("wrench", "Use", "subject"),
    "read": ("file-text", "Read", "subject"),
    "search": ("search", "Search", "subject"),
    "think": ("notebook-pen", "Plan", "subject"),
}


@dataclass
class Entry:
    event: Event
    outcome: Event | None = None

    @property
    def id(self) -> str:
        return f"entry-{self.event.sequence}"

    @property
    def template(self) -> str:
        return f"runs/web/entries/{TEMPLATES[self.event.type]}.html"

    @property
    def tool(self) -> dict[str, str]:
        name, arguments = self.event.payload["toolName"], self.event.payload["arguments"]
        icon, verb, subject = _TOOLS.get(name, ("wrench", name, ""))
        if name == "browser":
            said = (arguments.get(each) for each in ("action", "url", "ref"))
            return {"icon": icon, "verb": verb, "subject": " ".join(filter(None, said))}
        return {"icon": icon, "verb": verb, "subject": arguments.get(subject, "")}

    @property
    def arguments(self) -> list[tuple[str, str]]:
        """As pairs: in a template, an argument that a model named "items" would hide the rest."""
        return list(self.event.payload["arguments"].items())

    @property
    def bad_ending(self) -> str:
        """How an agent's command ended, unless that was with exit code 0."""
        if not self.outcome or self.outcome.type != "tool.result":
            return ""
        ending: str = self.outcome.payload["output"].rpartition("\n")[2].strip("[]")
        is_command = self.event.payload["toolName"] in ("run_command", "watch_command")
        is_bad = ending.startswith(("exit code", "stopped at")) and ending != "exit code 0"
        return ending if is_command and is_bad else ""


@dataclass(frozen=True)
class Page:
    entries: list[Entry]
    earlier: int | None
    """The sequence before which there are more entries."""


class Division(NamedTuple):
    nodes: set[str]
    """Those at which children do the work."""
    steps_in_place: set[int]
    """The steps that did a round of one part themselves."""


class Chapter:
    def __init__(self, run: Run, step: Step, division: Division) -> None:
        self.run = run
        self.is_planned = step.node_id in division.nodes and step.is_drawn
        self.is_planned &= step.pk not in division.steps_in_place
        self.step = step
        self.id = f"step-{step.pk}"

    @cached_property
    def state(self) -> State:
        return step_state(self.run, self.step, self.step.proofs.all())

    @property
    def conclusion(self) -> str:
        """The step's output, unless its entries have said the same already."""
        step = self.step
        ran_checks = step.kind == "build-test" and any(p.commands for p in step.proofs.all())
        is_conversation = step.kind == "agent" and not self.is_planned
        is_said = ran_checks or is_conversation or step.kind == "human-review"
        return "" if is_said and step.status == Step.Status.COMPLETED else step.output

    @property
    def byline(self) -> str:
        step = self.step
        agent = step.agent_name if step.agent_name != step.label else ""
        if self.is_planned:  # Its own agent only routed feedback, or resolved a conflict.
            agent = "in parts"
        return " · ".join(filter(None, [agent, f"visit {step.visit}" if step.visit > 1 else ""]))

    @property
    def gist(self) -> str:
        line = self.step.output.lstrip("#->* \n").partition("\n")[0]
        return line[:200].replace("`", "").replace("**", "")

    @cached_property
    def draft(self) -> dict[str, str] | None:
        """What the model is saying now. Any other event of the step or the run ends the call."""
        if self.step.status != Step.Status.RUNNING:
            return None
        events = self.run.events.filter(Q(step=self.step) | Q(step=None))
        breaks = events.exclude(type__in=[DELTA, "coordinator.steering", "run.cancel_requested"])
        since = breaks.order_by("-sequence").values_list("sequence", flat=True).first() or 0
        deltas = events.filter(sequence__gt=since, type=DELTA, step=self.step)
        if not (payloads := list(deltas.values_list("payload", flat=True))):
            return None
        last = payloads[-1]
        text = "".join(each["text"] for each in payloads if each["messageId"] == last["messageId"])
        return {"agentName": last["agentName"], "text": text}

    def page(self, before: int | None = None) -> Page:
        """The last entries, or the last before a sequence."""
        events = self._events.filter(type__in=TEMPLATES).order_by("-sequence")
        if before is not None:
            events = events.filter(sequence__lt=before)
        found = list(events[: ENTRIES_PER_PAGE + 1])
        shown = found[:ENTRIES_PER_PAGE][::-1]
        return Page(self._entries(shown), shown[0].sequence if len(found) > len(shown) else None)

    def entries_since(self, sequence: int) -> list[Entry]:
        """The entries that began or ended after a sequence."""
        news = self._events.filter(sequence__gt=sequence)
        ended = _same_calls(list(news.filter(type__in=OUTCOMES)))
        changed = self._events.filter(Q(sequence__gt=sequence) | ended, type__in=TEMPLATES)
        return self._entries(list(changed))

    @property
    def _events(self) -> QuerySet[Event]:
        return Event.objects.filter(step=self.step)

    def _entries(self, events: Sequence[Event]) -> list[Entry]:
        found = self._events.filter(_same_calls(events), type__in=OUTCOMES)
        outcomes = {_call_of(outcome): outcome for outcome in found}
        return [Entry(event, outcomes.get(_call_of(event))) for event in events]


def chapters_of(run: Run) -> list[Chapter]:
    division = division_of(run)
    return [Chapter(run, step, division) for step in run.steps.prefetch_related("proofs")]


def division_of(run: Run) -> Division:
    divisions = run.plans.divisions().prefetch_related("subtasks")
    plans = [(plan, plan.part_in_place) for plan in divisions]
    return Division(
        {plan.node_id for plan, part in plans if not part},
        {part.step_id for _, part in plans if part and part.step_id},
    )


def in_order(chapters: Sequence[Chapter], notes: Sequence[Event]) -> list[Chapter | Event]:
    """Chapters, with the events that belong to no step between them."""
    items: list[Chapter | Event] = [*chapters, *notes]
    return sorted(
        items, key=lambda item: item.created_at if isinstance(item, Event) else item.step.started_at
    )


def _call_of(event: Event) -> str:
    return str(event.payload.get("callId") or event.payload.get("commandId") or "")


def _same_calls(events: Sequence[Event]) -> Q:
    calls = list(filter(None, map(_call_of, events)))
    return Q(payload__callId__in=calls) | Q(payload__commandId__in=calls)
