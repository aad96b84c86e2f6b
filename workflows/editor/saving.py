"""What Save would do, for the person to see first."""

from dataclasses import dataclass

from projects.base.yaml.reading import LINE_END
from projects.web.line_diff import Line, hunks_between
from workflows.editor.merging import merged
from workflows.editor.models import Draft
from workflows.language import load
from workflows.library import storage
from workflows.library.actions import NO_FILE
from workflows.library.entries import Entry, built_in_workflows, find_file
from workflows.library.rewriting import as_copy_of, with_gate_kinds


@dataclass(frozen=True)
class SavePlan:
    workflow_id: str
    path: str
    file: Entry | None
    hunks: list[list[Line]]
    clash: str
    """Why the file is not the one that the draft came from: "changed", "deleted" or "taken"."""
    can_merge: bool
    overrides_built_in: bool

    @property
    def digest(self) -> str:
        return self.file.digest if self.file else NO_FILE


def text_to_save(draft: Draft) -> str:
    """Under a new id the draft is a copy, since the file that it came from stays."""
    is_copy = draft.workflow_id not in ("", draft.loaded.declared_id)
    text = with_gate_kinds(draft.text)
    if is_copy and (original := find_file(draft.project, draft.workflow_id)):
        return as_copy_of(original.workflow, as_copy_of(load(draft.saved_text).workflow, text))
    return text


def plan_save(draft: Draft) -> SavePlan:
    workflow_id = draft.loaded.declared_id
    file = find_file(draft.project, workflow_id)
    if workflow_id != draft.workflow_id:
        clash = "taken" if file else ""
    elif file is None:
        clash = "deleted"
    else:
        clash = "" if file.digest == draft.saved_digest else "changed"
    theirs = file.file_text if file else ""
    return SavePlan(
        workflow_id,
        path=file.source if file else storage.free_source(draft.project, workflow_id),
        file=file,
        hunks=hunks_between(_lines(theirs), _lines(text_to_save(draft))),
        clash=clash,
        can_merge=clash == "changed" and merged(draft.saved_text, draft.text, theirs) is not None,
        overrides_built_in=not file and any(e.id == workflow_id for e in built_in_workflows()),
    )


def _lines(text: str) -> list[str]:
    lines = LINE_END.split(text.removeprefix("\ufeff"))
    return lines if lines[-1] else lines[:-1]
