"""Making a run's worktree ready for work, and keeping its dependencies current."""

from runs.engine.commands import approved, failure_of, may_run, run_commands
from runs.engine.context import StepContext
from runs.engine.exits import StepFailed, WorktreeLost

DEPENDENCIES_CHANGED = "The dependency files changed. Setup must run again, with network access."


def open_worktree(context: StepContext) -> None:
    """Create or rebuild the worktree, with the ignored files and environment that it needs."""
    context.lease.checkpoint()
    run, worktree = context.run, context.bench.worktree
    if worktree.prepare(run.head_commit):
        context.save(is_set_up=False, sandbox=context.bench.backend.name)
        if context.journal:
            raise WorktreeLost
    if run.is_set_up:
        return
    worktree.copy_in(context.settings.copy)
    if not run.dependencies:
        if failure := _set_up(context, "setup", run.head_commit):
            raise StepFailed("setup_failed", f"The project's setup failed: {failure}")
    elif failure := _set_up_again(context, "setup", trusted=run.dependencies):
        raise StepFailed("setup_failed", f"Setup failed in the rebuilt worktree: {failure}")
    context.save(is_set_up=True, dependencies=worktree.fingerprint())


def refresh_dependencies(context: StepContext, key: str) -> str:
    """Run setup again if an agent changed what it installs. Returns what failed, if anything."""
    if not context.settings.setup:
        return ""
    fingerprint = context.bench.worktree.fingerprint()
    if fingerprint == context.run.dependencies:
        return ""
    failure = _set_up_again(context, f"setup:{key}", trusted=context.run.dependencies)
    if not failure:
        context.save(dependencies=fingerprint)
    return failure


def _set_up_again(context: StepContext, key: str, trusted: str) -> str:
    worktree, script = context.bench.worktree, "\n".join(context.settings.setup)
    saved = f"{key}:saved"
    if saved not in context.journal:
        changed = script and worktree.fingerprint() != trusted
        if changed and not approved(context, key, script, DEPENDENCIES_CHANGED):
            return ""
        commit = worktree.snapshot("Before setup").commit
        worktree.remove_ignored()  # Or an agent's ignored files would pass for setup's own.
        context.journal.save(saved, commit)
    return _set_up(context, key, context.journal[saved])


def _set_up(context: StepContext, key: str, commit: str) -> str:
    commands = context.settings.setup
    if not commands:
        return ""
    if not may_run(context, key, "\n".join(commands)):
        raise StepFailed("setup_denied", "The project's setup was not allowed to run.")
    outcomes = run_commands(context, key, commands, purpose="setup", network=True)
    context.bench.worktree.keep_untracked_out()
    context.bench.worktree.restore(commit)
    return failure_of(outcomes)


def move_to(context: StepContext, commit: str) -> None:
    """Make a commit that was built elsewhere the run's own, in its worktree too."""
    open_worktree(context)
    context.bench.worktree.restore(commit)
    context.run.head_commit = commit
    context.run.tree_hash = context.bench.repository.tree_of(commit)
