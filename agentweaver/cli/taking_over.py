"""Working on a run with your own editor, and giving it back."""

import sys
from typing import Annotated
from uuid import UUID

import typer

from agentweaver.cli.bootstrap import exit_on_refusal, start_django

RunId = Annotated[UUID, typer.Argument(metavar="RUN_ID", show_default=False)]


def open_run(run_id: RunId) -> None:
    """Pause a run's agents, and open its worktree in $VISUAL or $EDITOR.

    If the output is no terminal, only print the path, as for: cd "$(agentweaver open RUN_ID)"
    """
    start_django()
    from agentweaver.cli.terminal import Terminal, taking_over
    from projects.people.accounts.actions import ensure_first_owner

    with exit_on_refusal():
        user = ensure_first_owner()
        run = taking_over.find(user, run_id)
        if sys.stdout.isatty() and sys.stdin.isatty():
            taking_over.work_by_hand(Terminal(), user, run)
        else:
            typer.echo(taking_over.take(user, run))


def hand_back(
    run_id: RunId,
    note: Annotated[
        str, typer.Argument(help="For the agents, who then go on from your files.")
    ] = "",
) -> None:
    """Give back a run that you took over. Your edits join its change."""
    start_django()
    from agentweaver.cli.terminal import Terminal, taking_over
    from projects.people.accounts.actions import ensure_first_owner

    with exit_on_refusal():
        user = ensure_first_owner()
        taking_over.give_back(Terminal(), user, taking_over.find(user, run_id), note)
