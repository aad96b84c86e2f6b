"""The workflow that a new draft starts as."""

import re
from pathlib import Path

from django.utils.text import slugify

from projects.base.yaml import Source
from projects.models import Project
from workflows.editor.operations.steps import free_id
from workflows.library.entries import list_workflows

STARTER = Path(__file__).with_suffix(".yaml")
_PLACEHOLDER_ID = re.compile(r"new-workflow(-\d+)?")


def starter_text(project: Project) -> str:
    source = Source(STARTER.read_text(encoding="utf-8"))
    take_id_from_name(source, project)
    return source.text


def take_id_from_name(source: Source, project: Project) -> None:
    """Replace the starter's id, and no other, with a free one that the workflow's name gives."""
    name = slugify(source.line(("name",)))
    if re.search("[a-z]", name) and _PLACEHOLDER_ID.fullmatch(source.line(("id",))):
        source.set(("id",), free_id(name, {entry.id for entry in list_workflows(project)}))
