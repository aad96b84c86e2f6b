"""Running commands for a step: with approval where it is due, and once."""

import hashlib
from typing import TypedDict

from runs.engine.context import StepContext
from runs.engine.room import wait_for_room
from runs.guardrails.screening import command_output
from runs.models import PendingRequest, Run

OUTPUT_SHOWN = 20_000
NO_SANDBOX = "This machine has no sandbox, so commands run with the server's own access."


class Outcome(TypedDict):
    command: str
    exit_code: int
    output: str
    timed_out: bool


def excerpt(text: str, limit: int) -> str:
    """The start and, at more length, the end of a text: that is where failures are reported."""
    if len(text) <= limit:
        return text
    head, tail = limit // 4, limit - limit // 4
    return f"{text[:head]}\n[… {len(text) - limit:,} characters left out …]\n{text[-tail:]}"


def approved(context: StepContext, key: str, command: str, reason: str) -> bool:
    """Ask a person, unless they allowed commands for this same reason for the rest of the run."""
    family = Run.objects.family_of(context.run.parent_id or context.run.pk)
    remembered = PendingRequest.objects.filter(run__in=family, message=reason, answer__scope="run")
    if context.run.auto_approve_tools or remembered.filter(answer__approved=True).exists():
        return True
    request = context.ask(
        f"approval:{key}:{hashlib.sha256(reason.encode()).hexdigest()[:12]}",
        PendingRequest.Kind.TOOL_APPROVAL,
        reason,
        command=command,
    )
    return bool(request.answer["approved"])


def may_run(context: StepContext, key: str, command: str) -> bool:
    """Whatever runs in a worktree can run what an agent wrote. That needs a sandbox or a yes."""
    return not context.bench.is_exposed or approved(context, key, command, NO_SANDBOX)


def run_commands(
    context: StepContext, key: str, commands: tuple[str, ...], *, purpose: str, network: bool
) -> list[Outcome]:
    """Run the project's own ``setup`` or ``checks`` in order, as far as the first failure."""
    outcomes: list[Outcome] = []
    for index, command in enumerate(commands):
        entry = f"{key}:{index}:{hashlib.sha256(command.encode()).hexdigest()[:12]}"
        if entry not in context.journal:
            context.lease.checkpoint()
            command_id = context.scope + entry
            context.emit("command.started", commandId=command_id, purpose=purpose, command=command)
            result = context.bench.run(command, network=network)
            if result.stopped:
                context.lease.checkpoint()
            if result.exit_code:
                wait_for_room(context)
            outcome = Outcome(
                command=command,
                exit_code=result.exit_code,
                output=excerpt(command_output(context, result.output), OUTPUT_SHOWN),
                timed_out=result.timed_out,
            )
            with context.journal.saving(entry, outcome):
                context.emit(
                    "command.finished",
                    commandId=command_id,
                    purpose=purpose,
                    command=command,
                    exitCode=result.exit_code,
                    output=outcome["output"],
                    timedOut=result.timed_out,
                    seconds=round(result.seconds, 1),
                )
        outcomes.append(context.journal[entry])
        if failure_of(outcomes):
            break
    return outcomes


def failure_of(outcomes: list[Outcome]) -> str:
    """What went wrong, for an agent or a person to act on. Empty if nothing did."""
    for outcome in outcomes:
        if outcome["timed_out"] or outcome["exit_code"] != 0:
            how = "timed out" if outcome["timed_out"] else f"exited with {outcome['exit_code']}"
            output = excerpt(outcome["output"].rstrip(), 8000)
            return f"`{outcome['command']}` {how}.\n\n~~~~~~\n{output}\n~~~~~~"
    return ""
