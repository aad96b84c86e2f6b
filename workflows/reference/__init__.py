"""The grammar as a page of the manual and as a JSON Schema for editors. No Django here."""

import json

from workflows.reference.page import grammar_page
from workflows.reference.schema import workflow_schema


def reference_files() -> dict[str, str]:
    """Each file's text, by its name."""
    return {
        "grammar.md": grammar_page(),
        "workflow.schema.json": json.dumps(workflow_schema(), indent=2) + "\n",
    }
