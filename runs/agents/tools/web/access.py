"""Which addresses the tools may open."""

import httpx2

from projects.base import outbound
from projects.llm.prompts import as_data
from projects.settings.hosts import Host
from projects.settings.schema import WebPolicy
from runs.agents.tools.base import ToolError
from runs.agents.tools.conversation import THE_WEB
from runs.workspace.browser.proxy import not_allowed

WEB_IS_OFF = "An owner can allow hosts in the project's settings, under Web."


def host_of(address: str) -> Host:
    try:
        url = outbound.parse_url(address)
        return Host.parse(f"{_name_in(url)}:{url.port or (443 if url.scheme == 'https' else 80)}")
    except (outbound.Forbidden, ValueError):
        raise ToolError(
            f"Give an http:// or https:// address of up to {outbound.MAX_URL_LENGTH:,} characters, "
            "with no space, user name or password in it."
        ) from None


def _name_in(url: httpx2.URL) -> str:
    name = url.raw_host.decode()
    if "*" in name:  # Host would take it for a wildcard, and match it without its first label.
        raise ValueError(name)
    return f"[{name}]" if ":" in name else name


def require_allowed(policy: WebPolicy, address: str) -> None:
    """By its name. Whatever connects also checks what that name resolves to."""
    if not policy.covers(host := host_of(address)):
        raise ToolError(not_allowed(host))


def untrusted(text: str) -> str:
    return as_data(text, THE_WEB)
