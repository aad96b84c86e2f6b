"""The events of a run and its children, as whole lines of progress."""

from typing import Any
from uuid import UUID

from django.db.models import Q
from rich.text import Text

from agentweaver.cli.terminal.screen import Terminal, inert, one_line
from runs.coordinator.outcomes import as_text
from runs.models import Coordination, Event, Proof, Run, Step

OUTPUT_LINES = 15
MAIN_ARGUMENTS = ("subject", "command", "path", "pattern", "query")
# These show themselves as a prompt, and as the step's result.
QUIET_TOOLS = ("ask_question", "submit_")
# Their output is on the screen already: a person's own feedback, a failed check, the outcome.
QUIET_STEPS = ("human-review", "build-test", "outcome-spec")
# The parent's lines say when a child starts and ends.
QUIET_IN_CHILDREN = ("workflow.step", "agent.started")
SUBTASK_NEWS = {
    "subtask.dispatched": ("  → started ", "blue"),
    "subtask.assemble_ready": ("  ✓ finished ", "green"),
    "subtask.failed": ("  ✗ did not finish ", "red"),
}
PASSES = {"approved": "approved", "pass": "passed", "review": "passed", "merged": "merged"}


class Timeline:
    """One thread prints the whole family, an event at a time, so lines cannot run together."""

    def __init__(self, terminal: Terminal, run: Run) -> None:
        self._terminal, self._run = terminal, run
        self._narrator = Narrator(terminal, run)
        self._children: dict[str, Narrator] = {}
        self._shown: dict[UUID, int] = {}
        self._open: dict[int | None, list[Event]] = {}
        """The run's open steps, each with the events that wait for those before it to close."""

    def catch_up(self) -> None:
        # The limits are read at one moment, so a child's lines fall between its start and its end.
        reached = dict(Run.objects.family_of(self._run.pk).values_list("pk", "last_sequence"))
        news = Q(pk=None)
        for run_id, last in reached.items():
            if last > (shown := self._shown.get(run_id, 0)):
                news |= Q(run=run_id, sequence__gt=shown, sequence__lte=last)
        for event in Event.objects.filter(news).order_by("pk"):
            self._shown[event.run_id] = event.sequence
            self._show_in_turn(event)

    def activity(self) -> Text:
        return self._narrator.activity()

    def _show_in_turn(self, event: Event) -> None:
        """Reviews that run side by side are told one after the other."""
        is_of_step = event.type == "workflow.step" and event.run_id == self._run.pk
        if is_of_step and event.payload["status"] == "started":
            self._open.setdefault(event.step_id, [])
        if event.step_id in list(self._open)[1:]:
            self._open[event.step_id].append(event)
            return
        self._show(event, event.payload)
        if is_of_step and event.payload["status"] in Step.Status.values:
            self._open.pop(event.step_id, None)
            for held in next(iter(self._open.values()), []):
                self._show_in_turn(held)

    def _show(self, event: Event, about: dict[str, Any]) -> None:
        if event.type == "subtask.dispatched":  # One agent can have two parts at once.
            label = f"{one_line(about['assignedAgent'], 20)}: {one_line(about['subtaskId'], 20)}"
            self._children[about["childRunId"]] = Narrator(
                self._terminal.labelled(label), self._run
            )
        if event.run_id == self._run.pk:
            self._narrator.show(event, about)
        elif event.type not in QUIET_IN_CHILDREN:
            self._children[str(event.run_id)].show(event, about)


class Narrator:
    """Puts one run's events into words."""

    def __init__(self, terminal: Terminal, run: Run) -> None:
        self._terminal, self._run = terminal, run
        self._step = "Starting"
        self._agent = self._doing = self._last_said = ""

    def activity(self) -> Text:
        """The line beside the spinner, which ends with whatever is being said or run."""
        state = one_line(" · ".join(filter(None, [self._step, self._agent])), 50)
        state += f" · {self._run.usage().tokens:,} tokens "
        room = max(self._terminal.console.width - len(state) - 6, 1)
        doing = inert(" ".join(self._doing.split()))[-room:]
        quoted = f"│ {doing}" if doing else ""
        return Text.assemble(inert(state), (quoted, "dim"), no_wrap=True, overflow="ellipsis")

    def show(self, event: Event, about: dict[str, Any]) -> None:
        terminal = self._terminal
        match event.type:
            case "workflow.step" if about["status"] == "started":
                self._step, self._agent, self._doing = about["label"], "", ""
                again = f" (round {about['visit']})" if about["visit"] > 1 else ""
                terminal.say("\n", (f"● {one_line(about['label'])}", "bold blue"), (again, "dim"))
            case "workflow.step" if about["status"] == "child_work_ready":
                self._last_said = about["joinedOutput"]
            case "workflow.step" if event.step and about["status"] == event.step.status:
                self._show_result(event.step)
            case "workflow.note":
                terminal.say((f"  · {one_line(about['text'], 300)}", "dim"))
            case "agent.started":
                self._agent = about["agentName"]
                if self._agent != about["roleTitle"]:  # The Scribe is called Scribe.
                    terminal.say("  ", (one_line(f"{self._agent}, {about['roleTitle']}"), "dim"))
            case "agent.message.delta":
                self._doing = (self._doing + about["text"])[-500:]
            case "agent.message":
                self._doing, self._last_said = "", about["text"]
                terminal.quote(about["text"])
            case "agent.context_compacted":
                terminal.say(("  · compacted the context", "dim"))
            case "guardrail.blocked" | "guardrail.redacted" as kind:
                did = kind.removeprefix("guardrail.")
                terminal.say(
                    (f"  ! Guardrail {about['guardrail']} {did} {about['subject']}.", "yellow")
                )
            case "agent.model_fallback":
                fallback = one_line(about["fallbackModel"])
                terminal.say((f"  ! Switched to the fallback model, {fallback}.", "yellow"))
            case "attempt.checked":
                terminal.say((f"  · {about['title']}: checks {about['result']}", "dim"))
            case "attempt.kept":
                terminal.say((f"  ✓ kept {about['title']}", "green"))
                terminal.quote(about["reason"])
            case "agent.tier_raised":
                model = one_line(about["model"])
                terminal.say((f"  · moved up to the {about['tier']} tier, {model}", "dim"))
            case "agent.tier_unavailable":
                why = one_line(about["message"], 1000)
                terminal.say((f"  ! Went on without the {about['tier']} tier. {why}", "yellow"))
            case "agent.corrected" if about["fault"] == "not_saved":
                terminal.say((f"  ! {one_line(about['text'], 1000)}", "yellow"))
            case "agent.corrected":
                terminal.say(("  ! The model's answer could not be used. Asking again.", "yellow"))
            case "tool.call" if not about["toolName"].startswith(QUIET_TOOLS):
                arguments = about["arguments"]
                main = next((arguments[name] for name in MAIN_ARGUMENTS if name in arguments), "")
                terminal.say("  → ", one_line(about["toolName"]), (f" {one_line(main)}", "dim"))
            case "tool.error":
                terminal.say((f"    {one_line(about['output'], 200)}", "yellow"))
            case "command.waiting":
                self._doing = "waiting for the project's setup"
            case "command.started":
                self._doing = about["command"]
            case "command.finished" if "subject" in about:  # No failed check, however it ends.
                self._doing, how = "", "fails" if about["exitCode"] else "passes"
                ran = f"{one_line(about['command'], 200)} {how}  {about['seconds']:.1f} s"
                terminal.say((f"  · {about['purpose']} ({about['subject']}): {ran}", "dim"))
            case "command.finished":
                self._doing = ""
                outcome = (about[key] for key in ("command", "exitCode", "output", "seconds"))
                show_command(terminal, *outcome, timed_out=about["timedOut"])
            case kind if kind in SUBTASK_NEWS and about["childRunId"]:
                part = one_line(f"{about['title']} ({about['assignedAgent']})")
                terminal.say(SUBTASK_NEWS[kind], part)
            case kind if kind.startswith("coordinator."):
                self._show_coordination(kind.removeprefix("coordinator."), about)
            case "agent.steered":
                terminal.say(("  · heard the steering", "dim"))
            case "run.paused" if about["kind"] == "merge_queued":
                terminal.say((f"  · {one_line(about['message'], 1000)}", "dim"))
            case "run.paused" | "mcp.unavailable" | "mcp.tools_left_out":
                terminal.say((f"  ! {one_line(about['message'], 1000)}", "yellow"))
            case "run.edited_by_hand":
                edited = one_line(", ".join(about["paths"]), 200)
                terminal.say((f"  ! Edits by hand join the change: {edited}", "yellow"))
            case "run.recovered":
                terminal.say(("  ! The run was interrupted, and goes on from here.", "yellow"))

    def _show_coordination(self, kind: str, about: dict[str, Any]) -> None:
        terminal = self._terminal
        match kind:
            case "outcome_spec.confirmed":
                if "requestId" not in about:  # Nobody was asked, so nobody has seen it.
                    spec = Coordination.objects.get(run=self._run).spec
                    terminal.quote(as_text(spec))
                is_auto = about["by"] == "auto" and "requestId" not in about
                how = "no reason to ask" if is_auto else f"confirmed by {one_line(about['by'])}"
                terminal.say((f"  ✓ {how}", "green"))
            case "workflow_selected":
                terminal.quote(about["reason"])
                if about["warning"]:
                    terminal.say((f"  ! {about['warning']}", "yellow"))
            case "feedback_routed":
                terminal.say(f"  → the Coordinator's decision: {about['decision']}")
                terminal.quote(about["reason"])
            case "assembly_conflicted":
                where = f"{about['title']} conflicts in {', '.join(about['paths'])}"
                terminal.say((f"  ! {one_line(where, 300)}", "yellow"))
            case "steering":
                terminal.say(f"  → {one_line(about['by'])} steered ({about['kind']})")
                terminal.quote(about["instruction"])

    def _show_result(self, step: Step) -> None:
        if step.status in (Step.Status.FAILED, Step.Status.CANCELLED):
            self._terminal.say((f"  ✗ {step.status}", "red"))  # The run's ending says why.
            return
        if step.status == Step.Status.SKIPPED:
            self._terminal.say(("  - not applicable", "dim"))
        elif step.verdict:
            self._terminal.say(_verdict(step))
        if step.output != self._last_said and step.kind not in QUIET_STEPS:
            self._terminal.quote(step.output, "dim")


def _verdict(step: Step) -> tuple[str, str]:
    """A gate lets unverified or flagged work go on to review, which is not the same as a pass."""
    doubtful = (Proof.Result.UNVERIFIED, Proof.Result.FLAGGED)
    if proof := step.proofs.filter(result__in=doubtful).first():
        return f"  ! {proof.result}", "yellow"
    if step.kind == "condition":
        return f"  → {step.verdict}", "blue"
    if step.verdict in PASSES:
        return f"  ✓ {PASSES[step.verdict]}", "green"
    return f"  ! {step.verdict.replace('-', ' ')}", "yellow"


def show_command(
    terminal: Terminal,
    command: str,
    exit_code: int,
    output: str,
    seconds: float,
    *,
    timed_out: bool,
) -> None:
    if exit_code == 0 and not timed_out:
        terminal.say(("  ✓ ", "green"), one_line(command, 200), (f"  {seconds:.1f} s", "dim"))
        return
    how = "timed out" if timed_out else f"exit code {exit_code}"
    terminal.say(("  ✗ ", "red"), one_line(command, 200), (f"  {how}", "red"))
    terminal.quote(output, "dim", last_lines=OUTPUT_LINES)
