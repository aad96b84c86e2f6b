"""A browser for an agent's step. It shows the allowed hosts, and the run's own preview."""

import re
from collections import Counter
from contextlib import ExitStack
from typing import Literal, Self

from pydantic import Field, model_validator

from projects.base.connections import release_connection
from projects.models import Project
from projects.settings.hosts import Host
from projects.settings.reading import read_settings
from runs.agents.sources import cite
from runs.agents.tools.base import Call, Offer, Result, Tool, ToolError
from runs.agents.tools.files.images import show_image
from runs.agents.tools.shell import require_leave
from runs.agents.tools.web.access import WEB_IS_OFF, host_of, require_allowed, untrusted
from runs.checks.commands.approval import may_run
from runs.checks.previews.live import LivePreview, PreviewFailed
from runs.engine.context import StepContext
from runs.engine.routing.reviewers import is_reviewer
from runs.workspace.browser.process import BrowserFailed, Chromium, View, installation, launch
from runs.workspace.browser.proxy import WebProxy

MOST_REFUSALS_SHOWN = 5
NO_PAGE = "No page is open. The browser closes whenever your work is paused. Open a url."

_REF = re.compile(r"\[ref=\w+\]")


class Visit:
    """What lasts from one call to the next, until the step ends or waits."""

    def __init__(self, context: StepContext) -> None:
        self.proxy = WebProxy(context.settings.web)
        self.sandbox_policy = context.settings.sandbox
        self.preview = LivePreview()
        self.chromium: Chromium | None = None
        self.resources = ExitStack()
        self.resources.callback(self.preview.stop)
        self.last_outline = ""


_visits: dict[ExitStack, Visit] = {}


def _visit_of(context: StepContext) -> Visit:
    """Open connections keep the access that they began with, so a new policy ends the visit."""
    settings, visit = context.settings, _visits.get(context.resources)
    if visit and (visit.proxy.policy, visit.sandbox_policy) == (settings.web, settings.sandbox):
        return visit
    _end_visit(context)
    context.resources.callback(_end_visit, context)
    return _visits.setdefault(context.resources, Visit(context))


def _end_visit(context: StepContext) -> None:
    if visit := _visits.pop(context.resources, None):
        visit.resources.close()


class Browser(Tool):
    """Use a web browser. All but a screenshot give the page's outline, with a ref for each element.

    A url such as / is on the project's own app, which is started from your files as they are now.
    """

    name = "browser"
    offered_as = Offer.NAMED
    load_hint = "see and use a page, or the app that you changed"
    how_to_offer = f"It needs a preview, or a host. {WEB_IS_OFF}"

    action: Literal["open", "click", "type", "read", "screenshot"]
    url: str = Field("", max_length=2000, description="To open, also before a screenshot")
    ref: str = Field("", pattern=r"^((f\d+)?e\d+)?$", description="Such as e5")
    text: str = Field("", max_length=10_000, description="Replaces a field's, or picks an option")
    submit: bool = Field(False, description="Press Enter after typing")

    @model_validator(mode="after")
    def _has_what_it_needs(self) -> Self:
        if self.action == "open" and not self.url:
            raise ValueError("open needs a url")
        if self._is_effect and (self.url or not self.ref):
            raise ValueError(f"{self.action} needs a ref from the open page, and takes no url")
        if self.ref and self.action in ("open", "read"):
            raise ValueError(f"{self.action} takes no ref")
        return self

    @property
    def _is_effect(self) -> bool:
        return self.action in ("click", "type")

    @classmethod
    def is_offered_in(cls, project: Project) -> bool:
        settings = read_settings(project)
        return settings.web.is_on or bool(settings.preview and settings.sandbox.shell_enabled)

    def run(self, call: Call) -> Result:
        context = call.context
        if self._is_effect:
            call.begin_effect()
        visit = _visit_of(context)
        try:
            url = self._prepare(call, visit) if self.url else ""
            if visit.chromium is None:
                raise ToolError(NO_PAGE)
            visit.proxy.refusals.clear()
            release_connection()
            view = visit.chromium.ask(self.model_dump() | {"url": url})
        except PreviewFailed as failure:
            raise ToolError(f"{failure.message}\n{untrusted(failure.log)}") from None
        except BrowserFailed as failure:
            _end_visit(context)
            context.lease.raise_if_stopped()
            raise ToolError(f"The browser has stopped.\n{untrusted(failure.message)}") from None
        return self._result(context, visit, view)

    def _prepare(self, call: Call, visit: Visit) -> str:
        """Start what the url needs, and return its whole address."""
        context, url = call.context, self.url.strip()
        try:
            program = installation()[1]
        except BrowserFailed as missing:
            raise ToolError(missing.message) from None
        if (app := visit.preview.app) and not url.startswith("/") and app.is_at(host_of(url)):
            url = "/" + url.partition(str(app.port))[2].removeprefix("/")
        if not url.startswith("/"):
            require_allowed(visit.proxy.policy, url)
        if not may_run(context, f"{call.key}:browser", str(program)):
            raise ToolError("A person refused to start the browser without a sandbox.")
        if url.startswith("/"):
            url = _start_preview(call, visit) + url
        if visit.chromium is None:
            workspace = context.bench
            starting = launch(workspace.backend, visit.proxy, workspace.should_stop)
            visit.chromium = visit.resources.enter_context(starting)
        return url

    def _result(self, context: StepContext, visit: Visit, view: View) -> Result:
        refusals, host = dict(visit.proxy.refusals), _host_shown(view)
        notes = [*[*refusals.values()][:MOST_REFUSALS_SHOWN], *view.notes]
        if view.problem or host is None or (view.status >= 400 and host in refusals):
            problem = view.problem or "The page could not be loaded."
            raise ToolError("It did not work.\n" + untrusted("\n".join([problem, *notes])))
        if (app := visit.preview.app) and app.is_at(host):
            if (printed := visit.preview.output()) and (view.status >= 500 or refusals.get(host)):
                notes.append(f"The app printed:\n{printed}")
        elif view.status < 400 and visit.proxy.policy.covers(host):
            cite(context, view.url, view.title)
        body = view.outline
        if self._is_effect and body == visit.last_outline:
            body = "[The outline is unchanged.]"
        elif self.action == "type" and not self.submit:
            body = min(body, _changes(visit.last_outline, body), key=len)
        visit.last_outline = view.outline or visit.last_outline
        heading = [view.url, view.title, f"Status {view.status}" * (view.status >= 400), *notes]
        text = untrusted("\n".join([*filter(None, heading), "", body]).strip())
        if view.status >= 400 and self.action == "open":
            raise ToolError(f"The page is an error.\n{text}")
        picture = show_image("The screenshot", view.image).picture if view.image else None
        return Result(text, picture=picture)


def _changes(before: str, after: str) -> str:
    """Typing changes a field, and perhaps a hint or a list of suggestions."""
    old, new = (Counter(each.replace(" [active]", "").split("\n")) for each in (before, after))
    refs = set(_REF.findall(after))
    gone = [line for line in old - new if refs.isdisjoint(_REF.findall(line))]
    lines = [*(f"+ {line}" for line in new - old), *(f"- {line}" for line in gone)]
    return "\n".join(["[The rest of the outline is unchanged.]", *lines])


def _host_shown(view: View) -> Host | None:
    """None on Chromium's own page for an address that it could not load."""
    try:
        return host_of(view.url.partition("#")[0])
    except ToolError:
        return None


def _start_preview(call: Call, visit: Visit) -> str:
    context = call.context
    if (wanted := context.settings.preview) is None:
        raise ToolError("The project's settings have no preview, so give a whole address.")
    require_leave(context, call.key, wanted.command)
    worktree = context.bench.worktree
    known = context.run.head_commit if is_reviewer(context.node) else worktree.clean_at
    commit = known or worktree.interim_snapshot("Before a preview").commit
    visit.proxy.app = None
    visit.proxy.app = visit.preview.refresh(context, wanted, commit)
    return visit.proxy.app.url
