"""The ``agentweaver`` command. Each subcommand imports Django only when it runs."""

import typer

from agentweaver.cli import access, backups, check, doctor, mcp, run, save, serve, taking_over

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


@app.callback()
def agentweaver() -> None:
    """A squad of AI agents works on your git repository; you review what lands."""


app.command()(run.run)
app.command()(run.demo)
app.command("open")(taking_over.open_run)
app.command()(taking_over.hand_back)
app.command()(serve.serve)
app.command()(serve.web)
app.command()(serve.worker)
app.command()(access.token)
app.command()(access.login)
app.command()(check.check)
app.command()(save.save)
app.command()(mcp.mcp)
app.command()(doctor.doctor)
app.command()(backups.backup)
app.command()(backups.restore)
app.command()(backups.move_to_postgresql)
