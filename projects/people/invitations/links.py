from urllib.parse import urlsplit

from django.conf import settings
from django.http import HttpRequest
from django.urls import Resolver404, resolve

from projects.people.invitations.models import Invitation


def full_link(request: HttpRequest, path: str) -> str:
    base = settings.AGENTWEAVER_PUBLIC_URL
    return base + path if base else request.build_absolute_uri(path)


def invitation_at(link: str) -> Invitation | None:
    """The open invitation that a link leads to, if it leads to one."""
    try:
        match = resolve(urlsplit(link).path)
    except Resolver404:
        return None
    if match.view_name != "invitations:accept":
        return None
    return Invitation.objects.opened_by(match.kwargs["secret"]).first()
