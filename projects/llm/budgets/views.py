from dataclasses import asdict
from decimal import Decimal
from uuid import UUID

from django.contrib import messages
from django.forms import model_to_dict
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from projects.llm.budgets import actions
from projects.llm.budgets.allowances import Allowance, allowance, allowances
from projects.llm.budgets.forms import RaiseForm, SiteBudgetForm
from projects.llm.budgets.models import SITE_SCOPES, Scope, SiteBudget
from projects.models import Role
from projects.people.access import UserRequest, get_project, require_site_admin
from projects.refusals import Refusal, refusals_on
from projects.settings.actions import save_budget
from projects.settings.forms import BudgetForm
from projects.settings.views import SettingsPage
from projects.web.editing import locked


def site_budget(request: UserRequest) -> HttpResponse:
    require_site_admin(request.user)
    with locked(request, SiteBudget.objects.select_for_update().get_or_create):
        initial = {
            name: f"{limit.normalize():f}" if isinstance(limit, Decimal) else limit
            for name, limit in model_to_dict(SiteBudget.current()).items()
        }
        form = SiteBudgetForm(request.POST if request.method == "POST" else None, initial=initial)
        if form.is_valid():
            with refusals_on(form):
                actions.save_site_budget(request.user, **form.cleaned_data)
                messages.success(request, "Saved the site's budget.")
                return redirect("budgets:site")
    context = {"form": form, "allowances": allowances(None)}
    return render(request, "projects/llm/budgets/site.html", context, status=form.status_code)


@require_POST
def raise_for_site(request: UserRequest, scope: str) -> HttpResponse:
    require_site_admin(request.user)
    if scope not in SITE_SCOPES:
        raise Http404("The site has no such budget.")
    _raise(request, allowance(Scope(scope)))
    return redirect("budgets:site")


@require_POST
def raise_for_project(request: UserRequest, project_id: UUID) -> HttpResponse:
    project = get_project(request.user, project_id, Role.OWNER)
    _raise(request, allowance(Scope.PROJECT_DAY, project))
    return redirect("budgets:project", project.pk)


def _raise(request: UserRequest, budget: Allowance) -> None:
    form = RaiseForm(request.POST)
    if not form.is_valid():
        problems = (str(error) for errors in form.errors.values() for error in errors)
        raise Refusal("invalid_budget", " ".join(problems))
    actions.raise_budget(request.user, budget, **form.cleaned_data)
    messages.success(request, f"{budget.scope.label} is raised.")


def project_budget(request: UserRequest, project_id: UUID) -> HttpResponse:
    page = SettingsPage(request, project_id)
    with page.locked():
        initial = vars(page.settings) | asdict(page.settings.budget)
        form = BudgetForm(page.data, initial=initial, editable=page.is_owner)
        if form.is_valid():
            with refusals_on(form):
                save_budget(page.user, page.project, **form.cleaned_data)
                return page.saved("the budget", "budgets:project")
    today = allowance(Scope.PROJECT_DAY, page.project)
    return page.render(
        "projects/llm/budgets/project.html", form.status_code, form=form, budget=today
    )
