from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_http_methods, require_POST

from projects.models import Project, Role
from projects.people.access import UserRequest, get_project, require_site_admin
from projects.people.accounts.models import User
from projects.refusals import Refusal, refusals_on
from projects.repository.forge import actions, tokens
from projects.repository.forge.forms import ConnectForm, DeliveryForm, NamedTokenForm, ServerForm
from projects.repository.forge.models import Connection, Server, connection_of
from projects.web.editing import locked, locked_credentials


@sensitive_post_parameters("private_key")
@require_http_methods(["GET", "POST"])
def site_settings(request: UserRequest) -> HttpResponse:
    require_site_admin(request.user)
    with locked_credentials(request):
        server = Server.current()
        form = ServerForm(server, request.POST or None)
        if form.is_valid():
            with refusals_on(form):
                actions.save_server(request.user, **form.cleaned_data)
                messages.success(request, "Saved.")
                return redirect("forge:site")
    connections = Connection.objects.select_related("project").order_by("repository")
    context = {"server": server, "form": form, "connections": connections}
    return render(request, "projects/repository/forge/site.html", context, status=form.status_code)


@sensitive_post_parameters("token", "repository")
@require_http_methods(["GET", "POST"])
def project_settings(request: UserRequest, project_id: UUID) -> HttpResponse:
    project = get_project(request.user, project_id, Role.OWNER if request.POST else Role.VIEWER)
    with locked_credentials(request):
        form = _connect_form(request.user, project, request.POST or None)
        if form.is_valid():
            with refusals_on(form):
                connection = actions.connect(request.user, project, **form.cleaned_data)
                messages.success(request, f"Connected to {connection} as {connection.login}.")
                return redirect("forge:settings", project.pk)
    return _page(request, project, form.status_code, form=form)


@require_POST
def delivery(request: UserRequest, project_id: UUID) -> HttpResponse:
    project = get_project(request.user, project_id, Role.OWNER)
    with locked(request, Connection.objects.select_for_update().filter(project=project).first):
        form = _delivery_form(project, request.POST)
        if form.is_valid():
            actions.set_delivery(request.user, project, **form.cleaned_data)
            messages.success(request, "Saved.")
            return redirect("forge:settings", project_id)
    if "delivery" in form.errors:
        raise Refusal("invalid_delivery", "Choose a pull request or a merge.")
    return _page(request, project, form.status_code, delivery_form=form)


def _connect_form(user: User, project: Project, data: QueryDict | None = None) -> ConnectForm:
    connection = connection_of(project)
    initial = {
        "forge": connection.forge if connection else Connection.Kind.GITHUB,
        "repository": connection.address if connection else project.source_repository,
    }
    return ConnectForm(user, data, initial=initial)


def _delivery_form(project: Project, data: QueryDict | None = None) -> DeliveryForm:
    connection = connection_of(project)
    return DeliveryForm(data, initial=vars(connection) if connection else {})


def _page(request: UserRequest, project: Project, status: int, **bound: object) -> HttpResponse:
    context = {
        "project": project,
        "server": Server.current(),
        "connection": connection_of(project),
        "form": _connect_form(request.user, project),
        "delivery_form": _delivery_form(project),
        "tokens": project.named_tokens.all(),
        "token_form": NamedTokenForm(),
    }
    return render(
        request, "projects/repository/forge/settings.html", context | bound, status=status
    )


@require_POST
def verify(request: UserRequest, project_id: UUID) -> HttpResponse:
    connection = actions.verify_connection(request.user, get_project(request.user, project_id))
    if not connection.problem:
        messages.success(request, f"{connection.login} can reach {connection}.")
    return redirect("forge:settings", project_id)


@require_POST
def update_clone(request: UserRequest, project_id: UUID) -> HttpResponse:
    project = get_project(request.user, project_id)
    actions.update_clone(request.user, project)
    messages.success(request, f"The clone has all of {project.default_branch} from its forge.")
    return redirect("forge:settings", project_id)


@require_POST
def disconnect(request: UserRequest, project_id: UUID) -> HttpResponse:
    actions.disconnect(request.user, get_project(request.user, project_id))
    messages.success(request, "Disconnected. New runs merge on this server.")
    return redirect("forge:settings", project_id)


@sensitive_post_parameters("token")
@require_POST
def save_token(request: UserRequest, project_id: UUID) -> HttpResponse:
    project, form = get_project(request.user, project_id, Role.OWNER), NamedTokenForm(request.POST)
    if not form.is_valid():
        raise Refusal("invalid_credential", "Give a name of up to 64 characters, and a token.")
    token = tokens.save_token(request.user, project, **form.cleaned_data)
    messages.success(request, f"Stored {token}, which acts as {token.login}.")
    return redirect("forge:settings", project_id)


@require_POST
def delete_token(request: UserRequest, project_id: UUID, name: str) -> HttpResponse:
    token = get_object_or_404(get_project(request.user, project_id).named_tokens, name=name)
    tokens.delete_token(request.user, token)
    messages.success(request, f"Deleted {name}.")
    return redirect("forge:settings", project_id)
