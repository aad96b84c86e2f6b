"""Making a run's worktree ready for work, and keeping its dependencies current."""

from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context

from projects.connections import release_connection
from runs.commands.approval import approved, may_run
from runs.commands.running import failure_of, run_commands
from runs.engine.context import StepContext
from runs.engine.exits import StepFailed, WorktreeLost

DEPENDENCIES_CHANGED = "The dependency files changed. Setup must run again, with network access."
# Marks a fingerprint that a person refused. No other worktree, such as a child's, may trust it.
_DENIED = "denied:"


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
    elif not _may_install(context, "setup"):
        context.save(is_set_up=True, dependencies=_DENIED + worktree.fingerprint())
        return
    elif failure := _set_up_again(context, "setup"):
        where = "for this part" if run.parent_id else "in the rebuilt worktree"
        raise StepFailed("setup_failed", f"Setup failed {where}: {failure}")
    context.save(is_set_up=True, dependencies=worktree.fingerprint())


def open_worktree_meanwhile(context: StepContext) -> None:
    """Check a large tree out while the model thinks, unless there is more to getting it ready.

    Nothing can use the files before the run is marked as set up. So until then a checkout that a
    crash cut short is simply made again, and the step's journal still holds.
    """
    run, bench, settings = context.run, context.bench, context.settings
    if run.is_set_up or settings.setup or settings.copy or not bench.repository.is_large:
        open_worktree(context)
        return
    context.lease.checkpoint()
    worktree, thread = bench.worktree, context.resources.enter_context(ThreadPoolExecutor(1))
    # The copy of the context has our file locks, for git to inherit.
    checkout = thread.submit(copy_context().run, worktree.prepare, run.head_commit)
    context.save(sandbox=bench.backend.name)

    def finish() -> None:
        release_connection()
        checkout.result()
        context.save(is_set_up=True, dependencies=worktree.fingerprint())

    bench.finish_opening = finish


def refresh_dependencies(context: StepContext, key: str) -> str:
    """Run setup again if an agent changed what it installs. Returns what failed, if anything."""
    if not context.settings.setup:
        return ""
    fingerprint = context.bench.worktree.fingerprint()
    if fingerprint == context.run.dependencies.removeprefix(_DENIED):
        return ""
    if not _may_install(context, f"setup:{key}"):
        context.save(dependencies=_DENIED + fingerprint)
        return ""
    failure = _set_up_again(context, f"setup:{key}")
    if not failure:
        context.save(dependencies=fingerprint)
    return failure


def _may_install(context: StepContext, key: str) -> bool:
    script = "\n".join(context.settings.setup)
    if not script or f"{key}:saved" in context.journal:
        return True
    is_trusted = context.bench.worktree.fingerprint() == context.run.dependencies
    return is_trusted or approved(context, key, script, DEPENDENCIES_CHANGED)


def _set_up_again(context: StepContext, key: str) -> str:
    if not context.settings.setup:
        return ""
    worktree, saved = context.bench.worktree, f"{key}:saved"
    if saved not in context.journal:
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
    if context.bench.worktree.clean_at != commit:
        context.bench.worktree.restore(commit)
    context.run.head_commit = commit
    context.run.tree_hash = context.bench.repository.tree_of_tip(commit)
