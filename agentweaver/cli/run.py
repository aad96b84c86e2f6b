"""The main job in a terminal. This process drives the run, so it needs no server."""

import os
from pathlib import Path
from typing import Annotated
from uuid import UUID

import typer

from agentweaver.cli.bootstrap import exit_on_refusal, start_django


def run(
    goal: Annotated[str, typer.Argument(help="What should be done.", show_default=False)] = "",
    repo: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            help="A git repository, or a folder of one. Default: the project you are in.",
        ),
    ] = None,
    workflow: Annotated[
        str,
        typer.Option(
            metavar="ID_OR_FILE",
            help="A workflow's id, or a .yaml file. Default: the Coordinator chooses.",
        ),
    ] = "",
    confirm: Annotated[
        bool, typer.Option("--confirm", help="Always wait for me to confirm the outcome.")
    ] = False,
    direct: Annotated[
        bool, typer.Option("--direct", help="Plan at once, with no outcome to confirm.")
    ] = False,
    autopilot: Annotated[
        bool,
        typer.Option("--autopilot", help="Confirm the outcome for me. It never approves a merge."),
    ] = False,
    as_drawn: Annotated[
        bool,
        typer.Option(
            "--as-drawn", help="Walk the workflow, or the project's default, with no planning."
        ),
    ] = False,
    model: Annotated[
        str, typer.Option(metavar="PROVIDER:NAME", help="Use this model for every agent.")
    ] = "",
    pairs: Annotated[
        list[str] | None,
        typer.Option("--input", metavar="KEY=VALUE", help="An input of the workflow. Repeatable."),
    ] = None,
    branch: Annotated[
        str,
        typer.Option(
            metavar="NAME",
            help="Start from this branch, and land on it. Default: the one you are on.",
        ),
    ] = "",
    uncommitted: Annotated[
        bool,
        typer.Option(
            "--uncommitted", help="Begin with my uncommitted work, and leave it in place."
        ),
    ] = False,
    attach: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="An image or a text for the agents. Repeatable."),
    ] = None,
    resume: Annotated[
        UUID | None, typer.Option(metavar="RUN_ID", help="Continue a run that was left.")
    ] = None,
) -> None:
    """Have the Coordinator divide GOAL among agents, then review their change here.

    Exit status: 0 merged or completed, 1 failed, declined or cancelled, 3 left waiting.
    """
    flags = {"confirm": confirm, "direct": direct, "autopilot": autopilot, "as_drawn": as_drawn}
    modes = [mode for mode, is_given in flags.items() if is_given]
    if len(modes) > 1:
        raise typer.BadParameter("Choose one of --confirm, --direct, --autopilot and --as-drawn.")
    if resume and any([goal, repo, workflow, model, modes, pairs, branch, uncommitted, attach]):
        raise typer.BadParameter("A run keeps what it was started with.", param_hint="--resume")
    if not resume and not goal.strip():
        raise typer.BadParameter("Say what the run should do.", param_hint="GOAL")
    inputs = _inputs(pairs or [])
    start_django()
    from agentweaver.cli.terminal import Terminal, find_run, follow, start_here
    from projects.people.accounts.actions import ensure_first_owner
    from runs.actions.starting import Given

    with exit_on_refusal():
        terminal, user = Terminal(), ensure_first_owner()
        if resume:
            started = find_run(user, resume)
        else:
            task = os.fsencode(goal).decode(errors="replace")
            started = start_here(
                terminal, user, task, repo, workflow, model, *modes,
                inputs=inputs, given=Given(branch, uncommitted), files=attach or [],
            )  # fmt: skip
        raise typer.Exit(follow(terminal, user, started))


def _inputs(pairs: list[str]) -> dict[str, str]:
    inputs = {}
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not equals or key in inputs:
            problem = f"{key} is given twice." if equals else f"Write {pair!r} as KEY=VALUE."
            raise typer.BadParameter(problem, param_hint="--input")
        inputs[key] = value
    return inputs


def demo() -> None:
    """Watch a bug being fixed, and review the fix. The model is scripted, so you need none."""
    start_django()
    from agentweaver.cli.terminal import Terminal, follow
    from projects.people.accounts.actions import ensure_first_owner
    from runs.actions.demo import start_demo
    from runs.engine.lease import lease_end

    with exit_on_refusal():
        user = ensure_first_owner()
        raise typer.Exit(follow(Terminal(), user, start_demo(user, attended_until=lease_end())))
