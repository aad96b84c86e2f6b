"""A small workflow file, as a person would write one."""

NOTES = """\
# Keeps the notes tidy.
id: notes
name: Notes  # Shown in lists.
start: write
nodes:
  - id: write
    type: prompt
    prompt: Write the notes.
  - {id: done, type: terminal}
edges:
  - {from: write, to: done}
"""


def notes(workflow_id="notes", *, node="", root=""):
    """``node`` is a further line for the writing step, and ``root`` for the workflow."""
    text = NOTES.replace("id: notes", f"id: {workflow_id}") + root
    return text.replace("    prompt:", f"    {node}\n    prompt:") if node else text


OLDER_GATE = """\
id: notes
name: Notes  # Shown in lists.
start: write
nodes:
  - {id: write, type: prompt}
  - id: review
    type: check
    branches: [approved]
  - {id: done, type: terminal}
edges:
  - {from: write, to: review}
  - {from: review, to: done, when: approved}
"""
"""Its check has no gate_kind, so the id gives it one."""
