from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_http_methods, require_POST

from projects.base.outbound import MAX_URL_LENGTH
from projects.people.access import UserRequest
from projects.people.accounts.models import User
from projects.refusals import Refusal, refusals_on
from projects.web.editing import EditForm, locked
from projects.web.fields import SecretInput
from runs.ops.notifications import actions, chat
from runs.ops.notifications.models import Channel, Preferences


class PreferencesForm(EditForm):
    about = forms.ChoiceField(
        label="Tell me about",
        choices=Preferences.About,
        widget=forms.RadioSelect,
        help_text="The first also covers whatever the person who started a run cannot answer.",
    )
    browser = forms.BooleanField(label="Show browser notifications", required=False)
    email = forms.EmailField(
        label="Email address",
        required=False,
        max_length=254,
        help_text="Leave it empty to get no mail.",
    )

    def __init__(self, user: User, *args: Any) -> None:
        chosen = Preferences.of(user)
        initial = {"about": chosen.about, "browser": chosen.browser, "email": user.email}
        super().__init__(*args, initial=initial)


class ChatForm(forms.Form):
    chat_url = forms.CharField(
        label="Webhook address or Apprise URL",
        max_length=MAX_URL_LENGTH,
        widget=SecretInput,
        help_text=f"For {chat.SERVICE_NAMES}. It is stored encrypted, and never shown again.",
    )
    allow_private = forms.BooleanField(
        label="Allow a private address",
        required=False,
        help_text="For a service on this server or its network. Only site admins see this.",
    )

    def __init__(self, user: User, *args: Any) -> None:
        super().__init__(*args)
        if not user.is_superuser:
            del self.fields["allow_private"]


@never_cache
@require_http_methods(["GET", "POST"])
def preferences(request: UserRequest) -> HttpResponse:
    with locked(request, request.user):
        form = PreferencesForm(request.user, request.POST or None)
        if not form.is_valid():
            return _page(request, form.status_code, form=form)
        actions.save_preferences(request.user, **form.cleaned_data)
    messages.success(request, "Saved.")
    if "test" in request.POST:
        _test(request, Channel.EMAIL)
    return redirect("notifications:settings")


@sensitive_post_parameters()
@require_POST
def connect_chat(request: UserRequest) -> HttpResponse:
    form = ChatForm(request.user, request.POST)
    if form.is_valid():
        with refusals_on(form):
            actions.connect_chat(request.user, **form.cleaned_data)
            messages.success(request, "Saved. Send a test to see that it arrives.")
            return redirect("notifications:settings")
    return _page(request, chat_form=form)


@require_POST
def disconnect_chat(request: UserRequest) -> HttpResponse:
    actions.disconnect_chat(request.user)
    messages.success(request, "Removed your chat address.")
    return redirect("notifications:settings")


@require_POST
def try_chat(request: UserRequest) -> HttpResponse:
    _test(request, Channel.CHAT)
    return redirect("notifications:settings")


def _test(request: UserRequest, channel: Channel) -> None:
    try:
        messages.success(request, f"Sent a test. {actions.send_test(request.user, channel)}")
    except Refusal as refusal:
        messages.error(request, f"The test was not sent. {refusal.message}")


def _page(request: UserRequest, status: int = 200, **more: object) -> HttpResponse:
    context = {
        "form": PreferencesForm(request.user),
        "chat_form": ChatForm(request.user),
        "chat_service": Preferences.of(request.user).chat_service,
        "has_apprise": chat.is_installed(),
        "sends_email": bool(settings.AGENTWEAVER_EMAIL_URL),
    }
    return render(request, "runs/ops/notifications/settings.html", context | more, status=status)
