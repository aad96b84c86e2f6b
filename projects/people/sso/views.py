import logging
from collections.abc import Callable
from functools import wraps

from allauth.socialaccount.adapter import get_adapter
from allauth.socialaccount.models import SocialAccount, SocialApp
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST, require_safe
from requests import RequestException

from projects.people.access import UserRequest
from projects.people.sso import actions
from projects.people.sso.adapter import turn_back

logger = logging.getLogger(__name__)

View = Callable[..., HttpResponse]


def guarded(view: View) -> View:
    """allauth lets two errors through: a provider that is not set up, and one that is down."""

    @wraps(view)
    def call(request: HttpRequest, **kwargs: str) -> HttpResponse:
        try:
            return view(request, **kwargs)
        except SocialApp.DoesNotExist:
            raise Http404 from None
        except RequestException as error:
            logger.warning("The sign-in provider could not be reached: %s", error)
            return turn_back(request, "The sign-in provider could not be reached. Try again later.")

    return call


def departing(view: View) -> View:
    """Leave by a page, since our Content-Security-Policy stops a form's redirect off the site."""

    @wraps(view)
    def call(request: HttpRequest, **kwargs: str) -> HttpResponse:
        address = view(request, **kwargs)["Location"]
        response = render(request, "projects/people/sso/departing.html", {"address": address})
        response["Refresh"] = f"0; url={address}"
        return response

    return require_POST(guarded(call))


@require_safe
def methods(request: UserRequest) -> HttpResponse:
    names = {app.provider_id or app.provider: app.name for app in get_adapter().list_apps(request)}
    identities = [
        (identity, names.get(identity.provider, identity.provider))
        for identity in SocialAccount.objects.filter(user=request.user).order_by("pk")
    ]
    return render(request, "projects/people/sso/methods.html", {"identities": identities})


@require_POST
def disconnect(request: UserRequest, identity_id: int) -> HttpResponse:
    user = request.user
    actions.unlink(user, get_object_or_404(SocialAccount, user=user, pk=identity_id))
    messages.success(request, "Disconnected.")
    return redirect("sso:methods")
