"""A filter's rule may be committed after a run has saved a file that it covers."""

from projects.repository.git import Repository
from projects.repository.git.command import join_records
from runs.wording import named_paths
from runs.workspace.git.filters import FilterFailed, by_filter
from runs.workspace.git.readable_trees import indexed
from runs.workspace.git.trees import entry_changes


def missed_filters(
    repository: Repository, old: str, new: str, *, saved_in: str, rules: str
) -> dict[str, str]:
    """The filter that the tree `rules` gives each changed file, where `saved_in` gave another."""
    changes = entry_changes(repository, old, new)
    paths = [path for path, change in changes.items() if (change.new or "").startswith("100")]
    if not (wanted := _filters_in(repository, rules, paths)):
        return {}
    had = _filters_in(repository, saved_in, paths)
    return {path: name for path, name in wanted.items() if name != had.get(path)}


def apply_new_filters(repository: Repository, target: str, head: str, merged: str) -> str:
    """The merged tree, with the run's files stored as its rules say. Raises `FilterFailed`."""
    missed = missed_filters(repository, target, merged, saved_in=head, rules=merged)
    if not missed:
        return merged
    if stuck := _filters_in(repository, head, list(missed)):
        raise FilterFailed(
            f"This run saved {named_paths([*stuck])} through another git filter than the branch "
            "now asks for. Cancel it, and start a new run."
        )
    with indexed(repository, merged) as folder:
        folder.git.run("checkout-index", "-z", "--stdin", stdin=join_records(missed))
        folder.contents.unstage(list(missed))  # Or git takes them to be up to date.
        for name, paths in by_filter(missed, missed).items():
            try:
                folder.filters.clean(name, paths)
            except FilterFailed as failure:
                said = f"The branch now has a git filter for {named_paths(paths)}. {failure}"
                raise FilterFailed(said) from None
        return folder.git.text("write-tree")


def _filters_in(repository: Repository, tree: str, paths: list[str]) -> dict[str, str]:
    with indexed(repository, tree) as folder:
        return folder.filters.saved(paths)
