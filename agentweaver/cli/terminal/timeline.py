"""A run's events, as lines of progress."""

from typing import Any

from rich.text import Text

from agentweaver.cli.terminal.screen import Terminal, inert, one_line
from runs.models import Event, Proof, Run, Step

OUTPUT_LINES = 15
MAIN_ARGUMENTS = ("command", "path", "pattern", "query")
# These show themselves as a prompt, and as the step's verdict.
QUIET_TOOLS = {"ask_question", "submit_verdict"}
SUBTASK_NEWS = {
    "subtask.dispatched": ("  → started ", "blue"),
    "subtask.assemble_ready": ("  ✓ finished ", "green"),
    "subtask.failed": ("  ✗ did not finish ", "red"),
}
PASSES = {"approved": "approved", "pass": "passed", "review": "passed", "merged": "merged"}


class Timeline:
    def __init__(self, terminal: Terminal, run: Run) -> None:
        self._terminal, self._run = terminal, run
        self._sequence = 0
        self._step = "Starting"
        self._agent = self._doing = self._last_said = ""

    def catch_up(self) -> None:
        for event in self._run.events.filter(sequence__gt=self._sequence):
            self._sequence = event.sequence
            self._show(event, event.payload)

    def activity(self) -> Text:
        """The line beside the spinner, which ends with whatever is being said or run."""
        state = one_line(" · ".join(filter(None, [self._step, self._agent])), 50)
        state += f" · {self._run.usage().tokens:,} tokens "
        room = max(self._terminal.console.width - len(state) - 4, 1)
        doing = inert(" ".join(self._doing.split()))[-room:]
        return Text.assemble(inert(state), (doing, "dim"), no_wrap=True, overflow="ellipsis")

    def _show(self, event: Event, about: dict[str, Any]) -> None:
        terminal = self._terminal
        match event.type:
            case "workflow.step" if about["status"] == "started":
                self._step, self._agent, self._doing = about["label"], "", ""
                again = f" (round {about['visit']})" if about["visit"] > 1 else ""
                terminal.say("\n", (f"● {one_line(about['label'])}", "bold blue"), (again, "dim"))
            case "workflow.step" if event.step and about["status"] == event.step.status:
                self._show_result(event.step)
            case "agent.started":
                self._agent = about["agentName"]
                if self._agent != about["roleTitle"]:  # The Scribe is called Scribe.
                    terminal.say("  ", (one_line(f"{self._agent}, {about['roleTitle']}"), "dim"))
            case "agent.message.delta":
                self._doing = (self._doing + about["text"])[-500:]
            case "agent.message":
                self._doing, self._last_said = "", about["text"]
                terminal.quote(about["text"])
            case "agent.corrected":
                terminal.say(("  ! The model's answer could not be used. Asking again.", "yellow"))
            case "tool.call" if about["toolName"] not in QUIET_TOOLS:
                arguments = about["arguments"]
                main = next((arguments[name] for name in MAIN_ARGUMENTS if name in arguments), "")
                terminal.say("  → ", one_line(about["toolName"]), (f" {one_line(main)}", "dim"))
            case "tool.error":
                terminal.say((f"    {one_line(about['output'], 200)}", "yellow"))
            case "command.started":
                self._doing = about["command"]
            case "command.finished":
                self._doing = ""
                outcome = (about[key] for key in ("command", "exitCode", "output", "seconds"))
                show_command(terminal, *outcome, timed_out=about["timedOut"])
            case kind if kind in SUBTASK_NEWS:
                part = one_line(f"{about['title']} ({about['assignedAgent']})")
                terminal.say(SUBTASK_NEWS[kind], part)
            case "run.paused":
                terminal.say((f"  ! {one_line(about['message'], 1000)}", "yellow"))
            case "run.recovered":
                terminal.say(("  ! The run was interrupted, and goes on from here.", "yellow"))

    def _show_result(self, step: Step) -> None:
        if step.status in (Step.Status.FAILED, Step.Status.CANCELLED):
            self._terminal.say((f"  ✗ {step.status}", "red"))  # The run's ending says why.
            return
        if step.status == Step.Status.SKIPPED:
            self._terminal.say(("  - not applicable", "dim"))
        elif step.verdict:
            self._terminal.say(_verdict(step))
        # A person's own feedback, and the output of a failed check, are on the screen already.
        if step.output != self._last_said and step.kind not in ("human-review", "build-test"):
            self._terminal.quote(step.output, "dim")


def _verdict(step: Step) -> tuple[str, str]:
    """A gate lets unverified or flagged work go on to review, which is not the same as a pass."""
    proof = step.proofs.last()
    if proof and proof.result in (Proof.Result.UNVERIFIED, Proof.Result.FLAGGED):
        return f"  ! {proof.result}", "yellow"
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
