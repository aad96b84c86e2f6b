"""Running a draft, or trying one of its steps, and showing that run on the canvas."""

# The sources of what a run pins from the editor, where another run's is a file.
DRAFT = "unsaved draft"
TRIED_STEP = "step tried in the editor"
