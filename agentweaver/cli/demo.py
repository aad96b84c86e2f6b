import typer

from agentweaver.cli.bootstrap import exit_on_refusal, start_django


def demo() -> None:
    """Watch a bug being fixed, and review the fix. The model is scripted, so you need none."""
    start_django()
    from agentweaver.cli.terminal import Terminal, follow
    from projects.accounts.actions import ensure_first_owner
    from runs.actions.demo import start_demo
    from runs.engine.lease import lease_end

    with exit_on_refusal():
        user = ensure_first_owner()
        raise typer.Exit(follow(Terminal(), user, start_demo(user, attended_until=lease_end())))
