"""The small edits that a person makes in a review, as a commit on the tree that they looked at."""

from collections.abc import Iterable

from projects.refusals import Conflict, Refusal
from projects.repository.git import Repository
from projects.repository.git.command import printable
from runs.checks.reviews.models import FileEdit
from runs.models import Run
from runs.workspace.changes import changed_files
from runs.workspace.git.readable_trees import indexed
from runs.workspace.git.trees import differences, entries_at, with_entries
from runs.workspace.hand_edits import MESSAGE

MAX_BYTES = 256 * 1024


def changed_path(repository: Repository, run: Run, path: str) -> str:
    """Git's name for a file of the change, given the name that a person is shown."""
    names = differences(repository, _before(run), run.head_commit)
    if (name := next((each for each in names if printable(each) == path), None)) is None:
        raise Refusal("file_not_changed", f"{path} is no part of the change.")
    return name


def editable_text(repository: Repository, run: Run, path: str) -> str:
    """The file as the run has it. One that an edit in a browser could damage is refused."""
    name = changed_path(repository, run, path)
    entry = repository.git.ls_tree("--long", run.head_commit, "--", name).get(name)
    if entry is None or not entry.mode.startswith("100"):
        raise _not_editable(path, "is no ordinary file")
    if (entry.size or 0) > MAX_BYTES:
        raise _not_editable(path, f"is larger than {MAX_BYTES // 1024} KB")
    with indexed(repository, run.tree_hash) as folder:
        if folder.filters.saved([name]):
            raise _not_editable(path, "goes through a git filter")
    try:
        text = repository.git.run("cat-file", "blob", entry.object_id).stdout.decode()
    except UnicodeDecodeError:
        raise _not_editable(path, "is not UTF-8 text") from None
    if "\0" in text:
        raise _not_editable(path, "is not text")
    if text.count("\r") != text.count("\r\n") or text.count("\r\n") not in (0, text.count("\n")):
        raise _not_editable(path, "mixes its line ends")
    return text


def commit_of(repository: Repository, run: Run, edits: Iterable[FileEdit]) -> str:
    """A dropped file is as it was before the change, under its old name if it was renamed."""
    before = entries_at(repository, _before(run), unlike=run.head_commit)
    after = entries_at(repository, run.head_commit, unlike=_before(run))
    names = {printable(name): name for name in after}
    renamed = {f.path: f.old_path for f in changed_files(repository, _before(run), run.head_commit)}
    entries: dict[str, str] = {}
    for edit in edits:
        if edit.is_dropped:
            paths = filter(None, (edit.path, renamed.get(edit.path)))
            entries |= {names[path]: before[names[path]] for path in paths}
        else:
            blob = repository.git.text("hash-object", "-w", "--stdin", stdin=edit.text.encode())
            entries[names[edit.path]] = f"{after[names[edit.path]].split()[0]} {blob}"
    tree = with_entries(repository, run.tree_hash, entries)
    return repository.commit_tree(tree, [run.head_commit], MESSAGE)


def _before(run: Run) -> str:
    return run.landed_tree or run.base_tree


def _not_editable(path: str, why: str) -> Conflict:
    return Conflict("file_not_editable", f"{path} {why}. Take the run over to edit it.")
