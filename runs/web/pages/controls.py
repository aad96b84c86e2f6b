"""The run page's buttons. htmx posts them, so a refusal is a toast and typed text stays put."""

from typing import Any
from uuid import UUID

from django.forms import Form
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRedirect

from projects.llm.budgets.forms import RaiseForm
from projects.models import Role
from projects.people.access import acting_user, require_role
from projects.people.accounts.models import User
from projects.refusals import Refusal
from runs import actions
from runs.models import Run
from runs.web.access import get_run
from runs.web.pages.forms import (
    AnswerForm,
    ApprovalForm,
    FollowUpForm,
    OutcomeForm,
    ReviewForm,
    SteerForm,
)


@require_POST
def review(request: HttpRequest, run_id: UUID) -> HttpResponse:
    user, run = _acting_on(request, run_id)
    actions.review_run(user, run, **_cleaned(ReviewForm(request.POST)))
    return _show(request, run)


@require_POST
def outcome(request: HttpRequest, run_id: UUID, request_id: UUID) -> HttpResponse:
    user, run = _acting_on(request, run_id)
    answered = _cleaned(OutcomeForm(request.POST))
    if answered["decision"] == "confirm":
        actions.confirm_outcome(user, run, request_id)
    else:
        actions.revise_outcome(user, run, answered["feedback"], request_id)
    return _show(request, run)


@require_POST
def steer(request: HttpRequest, run_id: UUID) -> HttpResponse:
    user, run = _acting_on(request, run_id)
    actions.steer_run(user, run, **_cleaned(SteerForm(request.POST)))
    return _stay(request, run)


@require_POST
def answer(request: HttpRequest, run_id: UUID, request_id: UUID) -> HttpResponse:
    user, run = _acting_on(request, run_id)
    actions.answer_question(user, run, request_id, **_cleaned(AnswerForm(request.POST)))
    return _show(request, run)


@require_POST
def decide(request: HttpRequest, run_id: UUID, request_id: UUID) -> HttpResponse:
    user, run = _acting_on(request, run_id)
    decision = _cleaned(ApprovalForm(request.POST))["decision"]
    actions.decide_tool_approval(
        user, run, request_id, approved=decision != "deny", for_run=decision == "run"
    )
    return _show(request, run)


@require_POST
def carry_on(request: HttpRequest, run_id: UUID, request_id: UUID) -> HttpResponse:
    user, run = _acting_on(request, run_id)
    actions.carry_on(user, run, request_id)
    return _show(request, run)


@require_POST
def raise_budget(request: HttpRequest, run_id: UUID, request_id: UUID) -> HttpResponse:
    user, run = _acting_on(request, run_id)
    actions.raise_and_carry_on(user, run, request_id, **_cleaned(RaiseForm(request.POST)))
    return _show(request, run)


@require_POST
def cancel(request: HttpRequest, run_id: UUID) -> HttpResponse:
    user, run = _acting_on(request, run_id)
    actions.cancel_run(user, run)
    return _show(request, run)


@require_POST
def retry(request: HttpRequest, run_id: UUID) -> HttpResponse:
    return _show(request, actions.retry_run(*_acting_on(request, run_id)))


@require_POST
def follow_up(request: HttpRequest, run_id: UUID) -> HttpResponse:
    user, run = _acting_on(request, run_id)
    return _show(request, actions.follow_up_run(user, run, **_cleaned(FollowUpForm(request.POST))))


def _acting_on(request: HttpRequest, run_id: UUID) -> tuple[User, Run]:
    user = acting_user(request)
    run = get_run(user, run_id)
    require_role(user, run.project, Role.CONTRIBUTOR)
    return user, run


def _cleaned(form: Form) -> dict[str, Any]:
    if not form.is_valid():
        problems = (str(error) for errors in form.errors.values() for error in errors)
        raise Refusal("invalid_request", " ".join(problems))
    return form.cleaned_data


def _stay(request: HttpRequest, run: Run) -> HttpResponse:
    """The socket brings the result, and the page's other forms keep what was typed into them."""
    return HttpResponse(status=204) if getattr(request, "htmx", False) else redirect(run)


def _show(request: HttpRequest, run: Run) -> HttpResponse:
    if run.parent_id:  # Children are mostly answered on their parent's page, side by side.
        return _stay(request, run)
    if getattr(request, "htmx", False):
        return HttpResponseClientRedirect(run.get_absolute_url())
    return redirect(run)
