from dataclasses import dataclass

from django.conf import settings
from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from projects.base.outbound import url_problem
from projects.llm.providers import actions
from projects.llm.providers.catalog import PROVIDERS, Provider
from projects.llm.providers.coding_agents import PRESETS, coding_agents
from projects.llm.providers.forms import CredentialForm, CustomAgentForm, DefaultModelForm
from projects.llm.providers.selection import (
    Endpoint,
    default_model_name,
    endpoint_problem,
    find_endpoint,
    model_problem,
)
from projects.people.access import UserRequest, require_site_admin
from projects.refusals import refusals_on
from projects.web.editing import locked_credentials


@never_cache
def model_settings(request: UserRequest) -> HttpResponse:
    require_site_admin(request.user)
    with locked_credentials(request):
        form = DefaultModelForm(
            request.POST if request.method == "POST" else None,
            initial={"name": default_model_name()},
        )
        if form.is_valid():
            with refusals_on(form):
                actions.set_default_model(request.user, form.cleaned_data["name"])
                messages.success(request, "Saved the default model.")
                return redirect("providers:settings")
    return _page(request, default_form=form)


@require_POST
@never_cache
@sensitive_post_parameters()
def save_credential(request: UserRequest, provider_id: str) -> HttpResponse:
    require_site_admin(request.user)
    with locked_credentials(request):
        form = CredentialForm(_provider(provider_id), request.POST)
        if form.is_valid():
            with refusals_on(form):
                actions.save_credential(request.user, form.provider, **form.cleaned_data)
                messages.success(request, f"Saved the settings for {form.provider.label}.")
                return redirect("providers:settings")
    return _page(request, credential_form=form)


@require_POST
def remove_credential(request: UserRequest, provider_id: str) -> HttpResponse:
    provider = _provider(provider_id)
    with locked_credentials(request):
        actions.remove_credential(request.user, provider.id)
    messages.success(request, f"Removed what was stored for {provider.label}.")
    return redirect("providers:settings")


@require_POST
@never_cache
def save_agent(request: UserRequest) -> HttpResponse:
    require_site_admin(request.user)
    form = CustomAgentForm(request.POST)
    if form.is_valid():
        with refusals_on(form):
            agent = actions.save_custom_agent(request.user, **form.cleaned_data)
            messages.success(request, f"Saved acp:{agent.name}.")
            return redirect("providers:settings")
    return _page(request, agent_form=form)


@require_POST
def remove_agent(request: UserRequest, name: str) -> HttpResponse:
    actions.remove_custom_agent(request.user, name)
    messages.success(request, f"Removed acp:{name}.")
    return redirect("providers:settings")


@require_POST
def check_connection(request: UserRequest) -> HttpResponse:
    """Try the name as typed, so that a model can be tested before it is saved."""
    from projects.llm.providers.probe import probe  # Spares every start-up pydantic-ai's import.

    require_site_admin(request.user)
    finding = probe(request.POST.get("name", ""))
    return render(request, "projects/llm/providers/finding.html", {"finding": finding})


@dataclass(frozen=True)
class ProviderRow:
    form: CredentialForm
    endpoint: Endpoint
    is_default: bool

    @property
    def problem(self) -> str:
        return endpoint_problem(self.form.provider, self.endpoint)

    @property
    def address(self) -> str:
        """A malformed address is not shown, since it may hold a password."""
        return "" if url_problem(self.endpoint.base_url) else self.endpoint.base_url


def _page(
    request: UserRequest,
    default_form: DefaultModelForm | None = None,
    credential_form: CredentialForm | None = None,
    agent_form: CustomAgentForm | None = None,
) -> HttpResponse:
    name = default_model_name()
    submitted = {credential_form.provider.id: credential_form} if credential_form else {}
    rows = [
        ProviderRow(
            form=submitted.get(provider.id) or CredentialForm(provider),
            endpoint=find_endpoint(provider),
            is_default=name.lower().startswith(f"{provider.id}:"),
        )
        for provider in PROVIDERS.values()
    ]
    context = {
        "name": name,
        "problem": model_problem(),
        "from_environment": bool(settings.AGENTWEAVER_MODEL.strip()),
        "form": default_form or DefaultModelForm(initial={"name": name}),
        "rows": rows,
        "agents": list(coding_agents().values()),
        "presets": PRESETS,
        "agent_form": agent_form or CustomAgentForm(),
    }
    edited = default_form or credential_form
    status = edited.status_code if edited else 200
    return render(request, "projects/llm/providers/settings.html", context, status=status)


def _provider(provider_id: str) -> Provider:
    if provider_id not in PROVIDERS:
        raise Http404("There is no such provider.")
    return PROVIDERS[provider_id]
