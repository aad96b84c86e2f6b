"""The web pages that a run opened. The engine lists them, whatever a model says that it read."""

import hashlib
import re
from typing import NamedTuple
from urllib.parse import quote

from markdown_it import MarkdownIt

from runs.engine.context import StepContext
from runs.engine.events import scrub
from runs.guardrails.screening import Screen
from runs.models import Event, Run

OPENED = "web.opened"
TITLE_CHARACTERS = 200
MOST_IN_A_REPORT = 50
NONE_OPENED = "No web sources: this step opened no page."
NONE_ALLOWED = "No web sources: the project allows agents no host on the web."

_RESEARCH = re.compile("research", re.IGNORECASE)
_WEB_TOOL = re.compile(r"\b(fetch_page|search_web)\b")
_ADDRESS = re.compile(r"https?://", re.IGNORECASE)


class Source(NamedTuple):
    url: str
    title: str


def is_research(context: StepContext) -> bool:
    """Its id, label or role says so, or its prompt names a tool of the web."""
    node = context.node
    is_named = _RESEARCH.search(f"{node.id} {node.label} {node.role_id}")
    return node.type == "prompt" and bool(is_named or _WEB_TOOL.search(node.prompt))


def has_use_for_the_web(context: StepContext) -> bool:
    run = context.run.parent or context.run
    asked = f"{run.task} {run.inputs} {context.node.prompt}"
    return is_research(context) or bool(_ADDRESS.search(asked) or _RESEARCH.search(asked))


def cite(context: StepContext, url: str, title: str) -> None:
    """Note that a page was opened. The event outlasts the journal, which old runs lose."""
    url, title = Screen(context).shown(scrub([url.partition("#")[0], title]))
    # Spelt so that nothing in it can end a link in Markdown.
    url = quote(url, safe="%/:?&=+,;@$!*'()~[]")
    key = hashlib.sha256(url.encode()).hexdigest()[:16]
    context.announce(OPENED, key, url=url, title=title[:TITLE_CHARACTERS])


def sources_of(run: Run) -> list[Source]:
    """With those of its children, each once, in the order in which they were opened."""
    events = Event.objects.filter(run__in=Run.objects.family_of(run.pk), type=OPENED)
    payloads = events.order_by("pk").values_list("payload", flat=True)
    return list({each["url"]: Source(each["url"], each["title"]) for each in payloads}.values())


def with_sources(context: StepContext, report: str) -> str:
    """A step's report, and what it opened. A title is a stranger's text, and is left out."""
    opened = context.step.events.filter(type=OPENED).values_list("payload__url", flat=True)
    if urls := list(dict.fromkeys(opened)):
        lines = [f"- <{url}>" for url in urls[:MOST_IN_A_REPORT]]
        if len(urls) > len(lines):
            lines.append(f"- And {len(urls) - len(lines)} more, which the run's page lists.")
        note = "\n".join(["Pages opened:", "", *lines])
    elif is_research(context):
        note = NONE_OPENED if context.settings.web.is_on else NONE_ALLOWED
    else:
        return report
    last = MarkdownIt().parse(f"{report}\n\n{note}")[-1]
    closing = f"\n{last.markup}" if last.type == "fence" else ""  # One that the model left open.
    return f"{report}{closing}\n\n{note}".strip()
