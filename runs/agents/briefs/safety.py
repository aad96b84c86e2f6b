"""What the safety check is told: what people asked for, and the diff. It hears no agent's word."""

from typing import TypedDict

from django.db.models import Q

from memory.context.block import Block
from memory.context.compiler import Compiled, binding_context
from projects.llm.prompts import as_data, render_prompt
from projects.llm.providers.usage import BYTES_PER_TOKEN
from projects.llm.providers.windows import context_window
from projects.squads.binding import built_in_member
from projects.squads.catalog import roles
from runs.agents.assignment import model_of
from runs.agents.briefs.briefing import announce_start, answers_in
from runs.agents.briefs.given import MAX_PATHS, uncommitted_paths
from runs.agents.briefs.history import history_of
from runs.agents.briefs.portions import portions_of
from runs.agents.briefs.recalling import announce_recall
from runs.engine.context import StepContext
from runs.engine.hand_edits import edited_paths
from runs.guardrails.screening import Screen
from runs.models import Run
from runs.wording import first_few
from runs.workspace.changes import changed_files, diff_text

PORTION_CHARACTERS = 100_000
MAX_PORTIONS = 6
SHARE_OF_WINDOW = 0.4


class SafetyBrief(TypedDict):
    system: str
    prompts: list[str]
    """One for each portion of the diff."""
    is_whole: bool
    binary: list[str]


def safety_brief(context: StepContext) -> SafetyBrief:
    """Written once, so that a resumed step judges the same portions."""
    if "portions" not in context.journal:
        member = built_in_member(context.project, "rai")
        context.step.agent_name = member.name
        bypass = context.options.bypass_memory
        recalled = Compiled(Block([])) if bypass else binding_context(context.project)
        # The prompt says all that the stock charter does.
        charter = "" if member.charter == roles()["rai"].charter else member.charter
        told = _write(context, charter, recalled.block)
        with context.journal.saving("portions", told):
            announce_start(context, member)
            announce_recall(context, recalled)
    brief: SafetyBrief = context.journal["portions"]
    return brief


def _write(context: StepContext, charter: str, memory: Block) -> SafetyBrief:
    run, repository, screen = context.run, context.bench.repository, Screen(context)
    diff = diff_text(repository, *run.diff_range)
    fitting = context_window(model_of(context)) * BYTES_PER_TOKEN * SHARE_OF_WINDOW
    size = min(int(fitting), PORTION_CHARACTERS)
    portions = portions_of(screen.prompt(diff.text), size, MAX_PORTIONS)
    facts = {
        "run": run,
        "node": context.node,
        "name": context.step.agent_name,
        "charter": charter,
        "decisions": memory.decisions,
        "is_redacted": screen.redacts_prompts,
        "terse": context.options.terse,
        "requests": _requests(run) + _own_work(run),
        "answers": answers_in(run),
        "count": len(portions.texts),
    }
    prompts = [
        render_prompt("rai", diff=text, number=number, **facts)
        for number, text in enumerate(portions.texts, 1)
    ]
    system, *prompts = screen.prompt([render_prompt("rai_system", **facts), *prompts])
    changes = changed_files(repository, *run.diff_range) if "\nBinary files " in diff.text else []
    return SafetyBrief(
        system=system,
        prompts=prompts,
        is_whole=portions.is_whole and not diff.truncated,
        binary=[each.path for each in changes if each.is_binary and each.status != "deleted"],
    )


def _own_work(run: Run) -> list[str]:
    paths = first_few(sorted({*uncommitted_paths(run), *edited_paths(run)}), MAX_PATHS)
    return [f"Include my own edits to:\n{as_data(paths, 'file names')}"] if paths else []


def _requests(run: Run) -> list[str]:
    """All that people have asked of this change, oldest first."""
    is_continued = run.follows and run.follows.has_unlanded_changes
    earlier = [each.task for each in history_of(run)] if is_continued else []
    by_people = Q(kind="human-review") | Q(kind="outcome-spec", verdict="revise")
    since = (
        run.steps.filter(by_people)
        .exclude(verdict="")
        .exclude(output="")
        .values_list("output", flat=True)
    )
    return [*earlier, run.task, *since]
