from django.contrib import auth, messages
from django.contrib.auth.decorators import login_not_required
from django.db.models import OuterRef, Subquery
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from projects.models import Project
from projects.people.access import UserRequest, require_site_admin
from projects.people.accounts import actions
from projects.people.accounts.forms import ApiTokenForm, ChoosePasswordForm, InvitationForm
from projects.people.accounts.models import SignInLink, User
from projects.people.accounts.throttling import address_of, count_failed_sign_in
from projects.refusals import refusals_on


@login_not_required
@never_cache
@sensitive_post_parameters()
def sign_in_link(request: HttpRequest, secret: str) -> HttpResponse:
    """Only a POST uses the link up, so a chat app that previews it does no harm."""
    link = SignInLink.objects.opened_by(secret).select_related("user").first()
    if link is None:
        count_failed_sign_in(address_of(request))
        if request.user.is_authenticated:
            messages.info(request, f"That link no longer works. You are still {request.user}.")
            return redirect(_destination(request))
        return render(request, "projects/people/accounts/link_expired.html", status=410)

    skipped = "skip" in request.POST
    form = ChoosePasswordForm(link.user, None if skipped else request.POST or None)
    if skipped or form.is_valid():
        password = "" if skipped else form.cleaned_data["new_password1"]
        actions.use_sign_in_link(link.user, secret, password)
        auth.login(request, link.user)
        return redirect(_destination(request))
    return render(
        request, "projects/people/accounts/link.html", {"form": form, "person": link.user}
    )


def _destination(request: HttpRequest) -> str:
    wanted = request.GET.get("next", "")
    if wanted.startswith("/") and url_has_allowed_host_and_scheme(wanted, allowed_hosts=None):
        return wanted
    return reverse("projects:list")


@never_cache
def tokens(request: UserRequest) -> HttpResponse:
    user = request.user
    form, secret = ApiTokenForm(user, request.POST or None), ""
    if form.is_valid():
        form, secret = ApiTokenForm(user), actions.create_api_token(user, **form.cleaned_data)
    project = Project.objects.accessible_to(user).filter(pk=OuterRef("project_id"))
    held = user.api_tokens.annotate(project_name=Subquery(project.values("name")))
    context = {"form": form, "secret": secret, "tokens": held}
    return render(request, "projects/people/accounts/tokens.html", context)


@require_POST
def revoke_token(request: UserRequest, token_id: int) -> HttpResponse:
    token = get_object_or_404(request.user.api_tokens, pk=token_id)
    actions.revoke_api_token(request.user, token)
    messages.success(request, f"Revoked {token.name}.")
    return redirect("accounts:tokens")


@never_cache
def account_list(request: UserRequest) -> HttpResponse:
    require_site_admin(request.user)
    form = InvitationForm(request.POST or None)
    if form.is_valid():
        with refusals_on(form):
            return _show_link(request, *actions.invite(request.user, **form.cleaned_data))
    people = User.objects.order_by("-is_active", "username")
    return render(request, "projects/people/accounts/list.html", {"form": form, "people": people})


@require_POST
@never_cache
def new_link(request: UserRequest, user_id: int) -> HttpResponse:
    require_site_admin(request.user)
    person = get_object_or_404(User, pk=user_id)
    return _show_link(request, person, actions.replace_sign_in_link(request.user, person))


def _show_link(request: UserRequest, person: User, path: str) -> HttpResponse:
    context = {"person": person, "link": request.build_absolute_uri(path)}
    return render(request, "projects/people/accounts/invitation.html", context)


@require_POST
def set_active(request: UserRequest, user_id: int, active: bool) -> HttpResponse:
    require_site_admin(request.user)
    person = get_object_or_404(User, pk=user_id)
    actions.set_active(request.user, person, active=active)
    messages.success(request, f"{'Reactivated' if active else 'Deactivated'} {person}.")
    return redirect("accounts:list")
