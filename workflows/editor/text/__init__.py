"""Edits to a workflow's YAML that leave the rest of the text as it was. No Django here.

``spans`` finds where each value is written, ``spelling`` writes new ones, ``splices`` works out
what to cut and paste, and ``source`` checks that the result means what was intended. ``graph``,
``steps`` and ``schedule`` are the editor's operations, built on those.
"""

from workflows.editor.text.source import CannotEdit, Source, retyped

__all__ = ["CannotEdit", "Source", "retyped"]
