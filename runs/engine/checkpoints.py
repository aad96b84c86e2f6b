"""What a run had when a step began. A fork starts from that."""

from collections.abc import Iterable
from typing import Any

from projects.git import Repository
from runs.models import Run

FILES = (
    *("target_branch", "base_commit", "base_tree", "head_commit", "tree_hash"),
    *("landed_commit", "landed_tree", "conflicts"),
    "dependencies",  # Setup has network, so it asks before it installs what an agent changed.
)


def files_of(run: Run) -> dict[str, Any]:
    return {name: getattr(run, name) for name in FILES}


def checkpoint(run: Run, plans: Iterable[tuple[int, str]]) -> dict[str, Any]:
    """Empty for a child, which is forked only along with the step of its parent."""
    if run.parent_id:
        return {}
    statuses = {str(pk): status for pk, status in plans}
    return {"files": files_of(run), "context": run.context, "plans": statuses}


def retain_checkpoints(repository: Repository, run: Run) -> None:
    """Keep git from collecting the steps' commits, which a merge leaves on no branch."""
    known = run.steps.own().values_list("checkpoint__files", flat=True)
    heads = {files["head_commit"] for files in known if files and _has_own_commit(files)}
    if heads:
        repository.set_refs({f"refs/agentweaver/steps/{run.pk}/{head}": head for head in heads})


def _has_own_commit(files: dict[str, str]) -> bool:
    return files["head_commit"] != files["base_commit"]
