"""The design system's tags. docs/design-system.md shows each one in use."""

import re
from datetime import UTC, datetime
from functools import cache

from django import template
from django.contrib.messages.storage.base import Message
from django.template import Context
from django.utils import timezone
from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe
from lucide.templatetags.lucide import lucide

from projects.models import Project, Role
from projects.people.admin_site import owns_a_project
from projects.web.markdown import to_html

register = template.Library()

TONE_ICONS = {
    "running": "loader-circle",
    "attention": "circle-alert",
    "done": "circle-check",
    "failed": "circle-x",
    "neutral": "circle-dashed",
}
MESSAGE_TONES = {"success": "done", "warning": "attention", "error": "failed"}
TIME_UNITS = {"y": 365 * 86400, "mo": 30 * 86400, "d": 86400, "h": 3600, "min": 60}


@register.simple_tag
@cache
def icon(name: str, size: int = 16) -> SafeString:
    return mark_safe(lucide(name, size=size, aria_hidden="true", **{"class": "icon"}))


@register.simple_tag
def state(tone: str, word: str, icon_name: str = "") -> SafeString:
    """Show a state as icon, word and colour together."""
    symbol = icon(icon_name or TONE_ICONS[tone])
    return format_html('<span class="state tone-{}">{}{}</span>', tone, symbol, word)


@register.simple_tag
def notice(tone: str, text: object) -> SafeString:
    return format_html(
        '<div class="notice tone-{}" role="{}">{}<p>{}</p></div>',
        tone,
        "alert" if tone == "failed" else "status",
        icon("info" if tone == "neutral" else TONE_ICONS[tone]),
        text,
    )


@register.simple_tag
def message_notice(message: Message) -> SafeString:
    return notice(MESSAGE_TONES.get(message.level_tag, "neutral"), message)


@register.filter
def markdown(text: str | None) -> SafeString:
    """Render untrusted Markdown. HTML in it stays text."""
    return format_html('<div class="prose">{}</div>', mark_safe(to_html(text or "")))


@register.filter
def code_spans(text: str) -> SafeString:
    """Plain text, with what stands between backticks set as code."""
    return mark_safe(re.sub(r"`([^`\n]+)`", r"<code>\1</code>", escape(text)))


@register.simple_tag
def relative_time(moment: datetime | None) -> str:
    """Say "5 min ago". The browser keeps it fresh and adds the local time as a tooltip."""
    if not moment:
        return ""
    seconds = (timezone.now() - moment).total_seconds()
    text = "just now"
    for unit, size in TIME_UNITS.items():
        if count := int(abs(seconds) // size):
            text = f"{count} {unit} ago" if seconds > 0 else f"in {count} {unit}"
            break
    return format_html(
        '<time datetime="{}" title="{}" data-relative>{}</time>',
        moment.isoformat(timespec="seconds"),
        f"{moment.astimezone(UTC):%Y-%m-%d %H:%M} UTC",
        text,
    )


@register.simple_tag(takes_context=True)
def has_role(context: Context, project: Project, role: str) -> bool:
    return (project.role_of(context["request"].user) or 0) >= Role[role.upper()]


register.filter(owns_a_project)


@register.simple_tag(takes_context=True)
def nav_link(context: Context, url: str, label: str, icon_name: str, section: str = "") -> str:
    """A sidebar link, current on its own page or throughout the named section."""
    current = context.get("section") == section if section else context["request"].path == url
    return format_html(
        '<a class="nav-link" href="{}"{}>{}{}</a>', url, _mark(current), icon(icon_name), label
    )


@register.simple_tag(takes_context=True)
def tab(context: Context, url: str, label: str) -> str:
    """Current on its own page, or on one below it that sets ``current_tab`` to its URL."""
    current = context.get("current_tab", context["request"].path) == url
    return format_html('<a href="{}"{}>{}</a>', url, _mark(current), label)


def _mark(current: bool) -> SafeString:
    return mark_safe(' aria-current="page"' if current else "")
