"""Each folder here is what one release promised. See docs/releasing.md."""

import gzip
import json
import re
from dataclasses import fields, is_dataclass
from pathlib import Path

import typer

from agentweaver.cli import app
from agentweaver.mcp_server.catalog import TOOLS as MCP_TOOLS
from projects.settings.schema import ProjectSettings
from runs.agents.tools import Call, Tool, ToolError
from runs.agents.tools.registry import ENTRY_POINT_GROUP, registry
from workflows.language import grammar, trigger_grammar
from workflows.language.verdicts import MEANINGS
from workflows.library.entries import built_in_templates, built_in_workflows

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
SOURCE = ("agentweaver", "projects", "workflows", "runs", "memory")
RELEASES = sorted(each.parent for each in HERE.glob("*/names.txt"))

PASSWORD = "saved with the release"
MODEL_KEY = "key-stored-with-the-release"


def saved_openapi(release):
    return json.loads(gzip.decompress((release / "openapi.json.gz").read_bytes()))


def public_names():
    """All that a script, a workflow or a settings file may name, apart from the REST routes."""
    names = {f"python {name}" for name in _plug_in_names()} | {f"entry point {ENTRY_POINT_GROUP}"}
    names |= {f"mcp tool {name}" for name in MCP_TOOLS}
    for name, command in typer.main.get_command(app).commands.items():
        flags = [flag for each in command.params for flag in each.opts if flag.startswith("-")]
        names |= {f"command {name}", *(f"command {name} {flag}" for flag in flags)}
    names |= {f"variable {name}" for name in _variables()}
    names |= {f"setting {name}" for name in _keys(ProjectSettings())}
    for name, node_type in grammar.NODE_TYPES.items():
        names |= {f"node {name} {field}" for field in node_type.used_fields}
    for part, words in {
        "workflow": grammar.ROOT_FIELDS,
        "edge": grammar.EDGE_FIELDS,
        "stage": grammar.STAGE_FIELDS,
        "limit": grammar.LIMIT_FIELDS,
        "schedule": trigger_grammar.SCHEDULE_FIELDS,
        "event": trigger_grammar.EVENT_FIELDS,
        "condition": trigger_grammar.PREDICATE_TYPES,
        "verdict": filter(None, MEANINGS),
        "built-in": [entry.id for entry in (*built_in_workflows(), *built_in_templates())],
    }.items():
        names |= {f"{part} {word}" for word in words}
    for name, tool in registry().tools.items():
        names |= {f"tool {name}", *(f"tool {name} {field}" for field in tool.model_fields)}
    return names


def _plug_in_names():
    """The classes, and those of their members that the manual names."""
    words = set(re.findall(r"\w+", _text_of("tools.md", "docs")))
    for each in (Call, Tool, ToolError):
        yield each.__name__
        members = {*vars(each), *each.__annotations__}
        yield from (f"{each.__name__}.{member}" for member in members & words)


def _variables():
    """Those that the manual names and the source reads, with or without their prefix."""
    documented = re.findall(r"AGENTWEAVER_(\w*[A-Z])\b", _text_of("*.md", "docs"))
    read = re.findall(r'"(?:AGENTWEAVER_)?([A-Z_]+)"', _text_of("*.py", *SOURCE))
    return {f"AGENTWEAVER_{name}" for name in {*documented} & {*read}}


def _text_of(pattern, *folders):
    files = (file for folder in folders for file in (ROOT / folder).rglob(pattern))
    return "\n".join(file.read_text(encoding="utf-8") for file in files)


def _keys(settings):
    for field in fields(settings):
        yield field.name
        if is_dataclass(inner := getattr(settings, field.name)):
            yield from (f"{field.name}.{key}" for key in _keys(inner))


def with_stored_model(model):
    """Variables under which the model's name and its key come from the database."""
    return {"AGENTWEAVER_MODEL": "", "ANTHROPIC_BASE_URL": model.url}
