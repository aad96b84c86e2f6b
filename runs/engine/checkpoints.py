"""What a run had when a step began. A fork starts from that, and refs keep it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from projects.repository.git import Repository
from runs.models import Run

FILES = (
    *("target_branch", "base_commit", "base_tree", "head_commit", "tree_hash"),
    *("landed_commit", "landed_tree", "conflicts"),
    "dependencies",  # Setup has network, so it asks before it installs what an agent changed.
)
RUN_ID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_REF = re.compile(
    rf"refs/(?:heads/agentweaver|agentweaver/revisions|agentweaver/steps)/({RUN_ID})(?:/\w+)?"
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
        retain(repository, run, heads)


def retain(repository: Repository, run: Run, commits: Iterable[str]) -> None:
    repository.set_refs({f"refs/agentweaver/steps/{run.pk}/{each}": each for each in commits})


def refs_by_run(repository: Repository) -> dict[str, dict[str, str]]:
    """Each run's refs with their commits, but for the runs whose branch is checked out."""
    listing = repository.git.text(
        "for-each-ref",
        "--format=%(refname) %(objectname) %(if)%(worktreepath)%(then)in-use%(end)",
        *("refs/heads/agentweaver/", "refs/agentweaver/"),
    )
    refs: dict[str, dict[str, str]] = defaultdict(dict)
    in_use = set()
    for ref, commit, use in (line.split(" ") for line in listing.split("\n") if line):
        if found := _REF.fullmatch(ref):
            refs[found[1]][ref] = commit
            if use:
                in_use.add(found[1])
    return {run_id: own for run_id, own in refs.items() if run_id not in in_use}


def untouched_refs(refs: Mapping[str, dict[str, str]], run: Run) -> dict[str, str]:
    """The run's among `refs_by_run`, or none: a branch that someone has committed to is theirs."""
    own = refs.get(str(run.pk), {})
    tip = own.get(f"refs/heads/{run.worktree_branch}", run.head_commit)
    return own if tip == run.head_commit else {}


def _has_own_commit(files: dict[str, str]) -> bool:
    return files["head_commit"] != files["base_commit"]
