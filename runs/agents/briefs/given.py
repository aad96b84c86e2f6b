"""What the person gave with the task: attached files, and their own uncommitted work.

It stands beside the brief in a conversation's opening, so it is never summarised or hidden.
"""

from dataclasses import replace

from projects.llm.prompts import render_prompt
from projects.repository.git import Repository
from projects.repository.git.command import printable
from runs.agents.briefs.brief import Brief, Image
from runs.agents.tools.attachments import ReadAttachment, numbered
from runs.engine.context import StepContext
from runs.engine.events import scrub
from runs.guardrails.screening import Screen
from runs.models import Attachment, Run
from runs.wording import excerpt
from runs.workspace.uncommitted import edits_in

GIVEN = "given"
TEXT_CHARACTERS = 16_000
"""Of all the texts together. The rest is read with a tool."""
MAX_IMAGES = 10
MAX_PATHS = 100


def with_given(context: StepContext, brief: Brief) -> Brief:
    """A run that was given nothing more keeps its brief as it is."""
    run = context.run.parent or context.run
    files = numbered(run)
    if not (files or run.uncommitted_work):
        return brief
    told = context.journal.once(GIVEN, lambda: _write(context, run, files, bool(brief.tools)))
    stored = Attachment.objects.kept().filter(pk__in=told["images"]).defer("content")
    images = [Image(told["images"][str(each.pk)], each.for_models) for each in stored]
    tools = list(brief.tools)
    if told["needs_tool"]:
        tools.append(ReadAttachment)
    return replace(brief, given=told["text"], images=images, tools=tools)


def uncommitted_paths(run: Run) -> list[str]:
    edits = edits_in(Repository(run.project.path), run.uncommitted_work)
    return [printable(run.project.from_folder(path)) for path in edits]


def _write(
    context: StepContext, run: Run, files: dict[int, Attachment], has_tools: bool
) -> dict[str, object]:
    screen = Screen(context)
    kept = {number: file for number, file in files.items() if not file.cleared_at}
    images = [number for number, file in kept.items() if file.is_image and screen.allows_images]
    shown = images[-MAX_IMAGES:]
    texts = {number: file.for_models for number, file in kept.items() if not file.is_image}
    share = TEXT_CHARACTERS // max(len(texts), 1)
    is_partial = len(images) > len(shown) or any(len(text) > share for text in texts.values())
    # Screened whole, since a cut could halve what a guardrail looks for.
    screened = screen.prompt(scrub(list(texts.values())), "an attachment")
    text = render_prompt(
        "given",
        files=files,
        earlier=list(run.follows.attached_files()) if run.follows else [],
        texts={n: excerpt(text, share) for n, text in zip(texts, screened, strict=True)},
        shown=shown,
        allows_images=screen.allows_images,
        can_read_more=is_partial and has_tools,
        paths=uncommitted_paths(run),
        max_paths=MAX_PATHS,
    )
    return {
        "text": screen.prompt(text),
        "images": {str(files[number].pk): f"Attachment {number}:" for number in shown},
        "needs_tool": is_partial and has_tools,
    }
