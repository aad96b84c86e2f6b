"""Running a draft, or trying one of its steps, and showing that run on the canvas."""

# The sources of what a run pins from the editor, where another run's is a file.
DRAFT = "unsaved draft"
TRIED_STEP = "step tried in the editor"
# It ends the description of a try's input that stands for a list, which no input can hold.
LIST_SAMPLE = "Write one item on each line, or a JSON list."
