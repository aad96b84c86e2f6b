"""Edits to a workflow's YAML that leave the rest of the text as it was. No Django here.

``spans`` finds where each value is written, ``spelling`` writes new ones, ``splices`` works out
what to cut and paste, and ``source`` checks that the result means what was intended.
"""

from workflows.text.source import CannotEdit, Path, Source, retyped
from workflows.text.spelling import Data

__all__ = ["CannotEdit", "Data", "Path", "Source", "retyped"]
