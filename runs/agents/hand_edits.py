"""An agent that goes on after a wait is told which of its files a person has edited meanwhile."""

from itertools import chain

from projects.prompts import render_prompt
from runs.engine.context import StepContext
from runs.engine.hand_edits import edits_of
from runs.wording import named_paths


def hear_of_hand_edits(context: StepContext) -> list[str]:
    unheard = unheard_edits(context)
    for commit in unheard:
        context.journal.save(f"edited:{commit}", True)
    return [render_prompt("hand_edits", paths=named_paths(sorted({*chain(*unheard.values())})))]


def unheard_edits(context: StepContext) -> dict[str, list[str]]:
    return {
        edit["after"]: edit["paths"]
        for edit in edits_of(context.step)
        if edit["continued"] and f"edited:{edit['after']}" not in context.journal
    }
