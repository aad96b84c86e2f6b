from uuid import UUID

from django import forms
from django.contrib import auth, messages
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import UsernameField
from django.contrib.auth.password_validation import validate_password
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from projects.models import Role
from projects.people.access import UserRequest, get_project
from projects.people.accounts.models import User
from projects.people.accounts.throttling import address_of, count_failed_sign_in
from projects.people.forms import RoleForm
from projects.people.invitations import actions
from projects.people.invitations.links import full_link
from projects.people.invitations.models import Invitation
from projects.refusals import refusals_on


class InviteForm(RoleForm):
    email = forms.EmailField(label="Email (optional)", required=False, max_length=254)

    field_order = ["email", "role"]
    prefix = "invite"


class NewcomerForm(forms.Form):
    username = UsernameField(max_length=150, help_text="One word, or an email address.")
    password = forms.CharField(
        strip=False,
        validators=[validate_password],
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        help_text="At least 8 characters, and not a common password.",
    )
    repetition = forms.CharField(
        label="Repeat it", strip=False, widget=forms.PasswordInput({"autocomplete": "new-password"})
    )

    def clean_repetition(self) -> None:
        if self.cleaned_data["repetition"] != self.data.get("password"):
            raise forms.ValidationError("The two passwords differ.")


@never_cache
def invite(request: UserRequest, project_id: UUID) -> HttpResponse:
    project = get_project(request.user, project_id, Role.OWNER)
    form = InviteForm(request.POST or None)
    if form.is_valid():
        with refusals_on(form):
            invitation, path = actions.invite(request.user, project, **form.cleaned_data)
            link = full_link(request, path)
            not_sent = actions.email_link(invitation, link)
            made = {"invitation": invitation, "link": link, "not_sent": not_sent}
            return render(
                request, "projects/people/invitations/made.html", {"project": project, **made}
            )
    return render(
        request, "projects/people/invitations/new.html", {"project": project, "form": form}
    )


@require_POST
def revoke(request: UserRequest, project_id: UUID, invitation_id: int) -> HttpResponse:
    project = get_project(request.user, project_id, Role.OWNER)
    actions.revoke(request.user, get_object_or_404(project.invitations, pk=invitation_id))
    messages.success(request, "Revoked the invitation.")
    return redirect("projects:people", project.pk)


@login_not_required
@never_cache
@sensitive_post_parameters()
def accept(request: HttpRequest, secret: str) -> HttpResponse:
    """Only a POST uses the link up, so a mail scanner that opens it does no harm."""
    invitation = Invitation.objects.opened_by(secret).first()
    if invitation is None:
        count_failed_sign_in(address_of(request))
        return render(request, "projects/people/invitations/closed.html", status=410)
    if isinstance(request.user, User):
        if request.method != "POST":
            return render(
                request, "projects/people/invitations/join.html", {"invitation": invitation}
            )
        actions.accept(request.user, invitation)
        return redirect(invitation.project)

    form = NewcomerForm(request.POST or None)
    if form.is_valid():
        with refusals_on(form):
            username, password = form.cleaned_data["username"], form.cleaned_data["password"]
            auth.login(request, actions.accept_as_newcomer(invitation, username, password))
            return redirect(invitation.project)
    return render(
        request, "projects/people/invitations/join.html", {"invitation": invitation, "form": form}
    )
