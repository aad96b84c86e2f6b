"""Searching through the site's SearXNG."""

from urllib.parse import urlencode

from django.conf import settings
from pydantic import AliasChoices, BaseModel, Field, ValidationError

from projects.base import outbound
from projects.base.storable import storable_json
from projects.models import Project
from projects.refusals import Refusal
from projects.settings.schema import WebPolicy
from runs.agents.sources import has_use_for_the_web
from runs.agents.tools.base import Call, Offer, Tool, ToolError
from runs.agents.tools.web.access import WEB_IS_OFF, host_of, untrusted
from runs.agents.tools.web.fetching import FETCH_SECONDS, MAX_BYTES, FetchPage
from runs.engine.context import StepContext

MOST_RESULTS = 8
SNIPPET_CHARACTERS = 300
SETTING = "AGENTWEAVER_SEARCH_URL"


class Hit(BaseModel):
    url: str | None = None
    title: str | None = None
    content: str | None = None

    def __str__(self) -> str:
        title, snippet = (" ".join((each or "").split()) for each in (self.title, self.content))
        lines = [title[:SNIPPET_CHARACTERS], self.url, snippet[:SNIPPET_CHARACTERS]]
        return "\n".join(filter(None, lines))

    def can_be_opened(self, policy: WebPolicy) -> bool:
        try:
            return policy.covers(host_of(self.url or ""))
        except ToolError:
            return False


class Infobox(Hit):
    """SearXNG gives Wikipedia's article in this form alone."""

    url: str | None = Field(None, validation_alias=AliasChoices("id", "url"))
    title: str | None = Field(None, validation_alias="infobox")


class Found(BaseModel):
    results: list[Hit]
    infoboxes: list[Infobox] = []
    unresponsive_engines: list[object] = []


class SearchWeb(Tool):
    """Search the web. A result is a lead: fetch it before you cite it."""

    name = "search_web"
    for_reviewers = True
    offered_as = Offer.NAMED
    how_to_offer = f"A site admin must set {SETTING}. {WEB_IS_OFF}"

    query: str = Field(min_length=1, max_length=400)

    @classmethod
    def is_offered_in(cls, project: Project) -> bool:
        return bool(settings.AGENTWEAVER_SEARCH_URL) and FetchPage.is_offered_in(project)

    @classmethod
    def is_of_use(cls, context: StepContext) -> bool:
        return has_use_for_the_web(context)

    def run(self, call: Call) -> str:
        policy = call.context.settings.web
        if not policy.is_on:
            raise ToolError(f"The web is off. {WEB_IS_OFF}")
        found = _search(call.context, self.query)
        leads = {hit.url: hit for hit in (*found.infoboxes, *found.results) if hit.url}
        if not leads and found.unresponsive_engines:
            raise ToolError("Nothing was found, but some of the search engines did not answer.")
        hits = [hit for hit in leads.values() if hit.can_be_opened(policy)]
        FetchPage.call_for(call.context)
        parts = [untrusted("\n\n".join(map(str, hits[:MOST_RESULTS]))) if hits else "[No results.]"]
        if closed := len(leads) - len(hits):
            parts.append(f"[Left out: {closed} on hosts that are not allowed. Try site:HOST.]")
        return "\n".join(parts)


def _search(context: StepContext, query: str) -> Found:
    base = settings.AGENTWEAVER_SEARCH_URL.removesuffix("/search")
    if problem := outbound.url_problem(base):
        raise ToolError(f"A site admin must mend {SETTING}. {problem}")
    url = f"{base}/search?{urlencode({'q': query, 'format': 'json'})}"
    if len(url) > outbound.MAX_URL_LENGTH:
        raise ToolError("The query is too long.")
    try:
        answer = outbound.get(
            url,
            {},
            allow_private=True,
            max_bytes=MAX_BYTES,
            seconds=FETCH_SECONDS,
            meanwhile=context.lease.raise_if_stopped,
        )
    except Refusal as refusal:
        raise ToolError(f"The search provider could not be used. {refusal.message}") from None
    if answer.status_code == 403:
        raise ToolError("SearXNG refused. A site admin must add json to its search.formats.")
    if not answer.is_success:
        raise ToolError(f"The search provider answered with status {answer.status_code}.")
    try:
        return Found.model_validate_json(storable_json(answer.content))
    except ValidationError:
        raise ToolError(f"The answer is not SearXNG's. A site admin can check {SETTING}.") from None
