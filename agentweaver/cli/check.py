"""Checks workflow files. It needs no database, so it suits a commit hook or CI."""

import json
import os
from collections.abc import Collection
from functools import cache
from pathlib import Path
from typing import Annotated

import typer

from agentweaver.cli.bootstrap import installed_tools
from workflows import flows
from workflows.language import MAX_DOCUMENT_BYTES, Loaded, load
from workflows.language.calls import Find, with_own_faults
from workflows.language.tools import tool_catalog

SUFFIXES = (".yaml", ".yml")


def check(
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE...", help="Workflow files.", readable=False)
    ],
    as_json: Annotated[bool, typer.Option("--json", help="Print the results as JSON.")] = False,
) -> None:
    """Validate workflow files and JSON flows. Exits with 1 if any has an error."""
    tool_catalog.fill(installed_tools)
    results = [
        (typer.format_filename(path), with_own_faults(_load_file(path), _beside(path)))
        for path in files
    ]
    if as_json:
        typer.echo(json.dumps([_as_json(name, loaded) for name, loaded in results], indent=2))
    else:
        for name, loaded in results:
            _show(name, loaded)
    if any(loaded.errors for _, loaded in results):
        raise typer.Exit(1)


def _load_file(path: Path) -> Loaded:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_DOCUMENT_BYTES + 1)
    except OSError as error:
        message = f"The file cannot be read: {error.strerror}."
        return Loaded.failure("unreadable_file", message, "Give the path of a workflow file.")
    return flows.convert(content, _check_sets(path)) if flows.is_flow(content) else load(content)


def _beside(file: Path) -> Find:
    """Finds a workflow among the files of this one's folder, which it reads when first asked."""

    @cache
    def by_id() -> dict[str, Loaded]:
        paths = [each for each in file.parent.iterdir() if each.suffix.lower() in SUFFIXES]
        siblings = map(_load_file, filter(Path.is_file, paths))
        return {each.declared_id: each for each in siblings if each.workflow}

    return lambda workflow_id: by_id().get(workflow_id)


def _check_sets(flow: Path) -> Collection[str] | None:
    """Those in the nearest settings file above the flow. None without a readable one."""
    # These load pydantic, which a workflow file has no need of.
    from projects.settings.document import InvalidSettings
    from projects.settings.parsing import parse
    from projects.settings.schema import SETTINGS_PATH
    from projects.settings.storage import read_text

    for folder in flow.resolve().parents:
        if os.path.lexists(folder / SETTINGS_PATH):
            try:
                return parse(read_text(folder))[0].checks
            except InvalidSettings:
                return None
    return None


def _as_json(name: str, loaded: Loaded) -> dict[str, object]:
    return {
        "file": name,
        "id": loaded.declared_id or None,
        "valid": not loaded.errors,
        "problems": [problem.as_json() for problem in loaded.problems],
    }


def _show(name: str, loaded: Loaded) -> None:
    for problem in loaded.problems:
        colour = "red" if problem in loaded.errors else "yellow"
        severity = typer.style(problem.severity, fg=colour, bold=True)
        place = f"{name}:{problem.line}:{problem.column}"
        typer.echo(f"{place}: {severity}: {problem.message} [{problem.code}]\n  {problem.remedy}")
    if workflow := loaded.workflow:
        status = f"valid: {workflow.id}"
        counts = {"node": len(workflow.nodes), "edge": len(workflow.edges)}
    else:
        status, counts = "invalid", {"error": len(loaded.errors)}
    counts["warning"] = len(loaded.warnings)
    tally = ", ".join(f"{n} {noun}{'s' if n > 1 else ''}" for noun, n in counts.items() if n)
    typer.echo(f"{name}: {status} ({tally})")
