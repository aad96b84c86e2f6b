"""The YAML that people write: read as typed, and edited in place. No Django here.

``reading`` makes a tree of text that knows its lines, and tells ``problems`` what is wrong.
To edit, ``spans`` finds where each value is written, ``spelling`` writes new ones, ``splices``
works out what to cut and paste, and ``source`` checks that the result means what was intended.
"""

from projects.base.yaml.source import CannotEdit, Path, Source, retyped
from projects.base.yaml.spelling import Data, dump

__all__ = ["CannotEdit", "Data", "Path", "Source", "dump", "retyped"]
