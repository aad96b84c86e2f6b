"""Each folder here is what one release promised. See docs/releasing.md."""

import gzip
import json
import re
from dataclasses import fields, is_dataclass
from pathlib import Path

import typer

from agentweaver.cli import app
from projects.policies.schema import ProjectSettings
from runs.agents.tools import Call, Tool, ToolError
from runs.agents.tools.registry import registry
from workflows.language import grammar, trigger_grammar
from workflows.language.verdicts import MEANINGS
from workflows.library import built_in_templates, built_in_workflows

HERE = Path(__file__).parent
RELEASES = sorted(each.parent for each in HERE.glob("*/names.txt"))

PASSWORD = "saved with the release"
MODEL_KEY = "key-stored-with-the-release"


def saved_openapi(release):
    return json.loads(gzip.decompress((release / "openapi.json.gz").read_bytes()))


def public_names():
    """All that a script, a workflow or a settings file may name, apart from the REST routes."""
    names = {f"python {each.__name__}" for each in (Call, Tool, ToolError)}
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


def _variables():
    """Those of the manual, since that is where a user learns of one."""
    pages = (HERE.parents[1] / "docs").rglob("*.md")
    text = "\n".join(page.read_text(encoding="utf-8") for page in pages)
    return set(re.findall(r"AGENTWEAVER_\w*[A-Z]\b", text))


def _keys(settings):
    for field in fields(settings):
        yield field.name
        if is_dataclass(inner := getattr(settings, field.name)):
            yield from (f"{field.name}.{key}" for key in _keys(inner))


def with_stored_model(model):
    """Variables under which the model's name and its key come from the database."""
    return {"AGENTWEAVER_MODEL": "", "ANTHROPIC_BASE_URL": model.url}
