"""The run page's buttons. htmx posts them, so a refusal is a toast and typed text stays put."""

from typing import Any
from uuid import UUID

from django.forms import Form
from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRedirect

from projects.llm.budgets.forms import RaiseForm
from projects.models import Role
from projects.people.access import UserRequest
from projects.refusals import Refusal
from runs import actions
from runs.models import Run
from runs.web.access import get_run
from runs.web.pages.forms import (
    AnswerForm,
    ApprovalForm,
    FollowUpForm,
    OutcomeForm,
    SteerForm,
)


@require_POST
def outcome(request: UserRequest, run_id: UUID, request_id: UUID) -> HttpResponse:
    run = get_run(request.user, run_id, Role.CONTRIBUTOR)
    answered = cleaned(OutcomeForm(request.POST))
    if answered["decision"] == "confirm":
        actions.confirm_outcome(request.user, run, request_id)
    else:
        actions.revise_outcome(request.user, run, answered["feedback"], request_id)
    return show(request, run)


@require_POST
def steer(request: UserRequest, run_id: UUID) -> HttpResponse:
    run = get_run(request.user, run_id, Role.CONTRIBUTOR)
    actions.steer_run(request.user, run, **cleaned(SteerForm(request.POST)))
    return stay(request, run)


@require_POST
def answer(request: UserRequest, run_id: UUID, request_id: UUID) -> HttpResponse:
    run = get_run(request.user, run_id, Role.CONTRIBUTOR)
    actions.answer_question(request.user, run, request_id, **cleaned(AnswerForm(request.POST)))
    return show(request, run)


@require_POST
def decide(request: UserRequest, run_id: UUID, request_id: UUID) -> HttpResponse:
    run = get_run(request.user, run_id, Role.CONTRIBUTOR)
    decision = cleaned(ApprovalForm(request.POST))["decision"]
    actions.decide_tool_approval(
        request.user, run, request_id, approved=decision != "deny", for_run=decision == "run"
    )
    return show(request, run)


@require_POST
def carry_on(request: UserRequest, run_id: UUID, request_id: UUID) -> HttpResponse:
    run = get_run(request.user, run_id, Role.CONTRIBUTOR)
    actions.carry_on(request.user, run, request_id)
    return show(request, run)


@require_POST
def raise_budget(request: UserRequest, run_id: UUID, request_id: UUID) -> HttpResponse:
    run = get_run(request.user, run_id, Role.CONTRIBUTOR)
    actions.raise_and_carry_on(request.user, run, request_id, **cleaned(RaiseForm(request.POST)))
    return show(request, run)


@require_POST
def cancel(request: UserRequest, run_id: UUID) -> HttpResponse:
    run = get_run(request.user, run_id, Role.CONTRIBUTOR)
    actions.cancel_run(request.user, run)
    return show(request, run)


@require_POST
def retry(request: UserRequest, run_id: UUID) -> HttpResponse:
    run = get_run(request.user, run_id, Role.CONTRIBUTOR)
    return show(request, actions.retry_run(request.user, run))


@require_POST
def follow_up(request: UserRequest, run_id: UUID) -> HttpResponse:
    run = get_run(request.user, run_id, Role.CONTRIBUTOR)
    following = actions.follow_up_run(request.user, run, **cleaned(FollowUpForm(request.POST)))
    return show(request, following)


def cleaned(form: Form) -> dict[str, Any]:
    if not form.is_valid():
        problems = (str(error) for errors in form.errors.values() for error in errors)
        raise Refusal("invalid_request", " ".join(problems))
    return form.cleaned_data


def stay(request: UserRequest, run: Run) -> HttpResponse:
    """The socket brings the result, and the page's other forms keep what was typed into them."""
    return HttpResponse(status=204) if getattr(request, "htmx", False) else redirect(run)


def show(request: UserRequest, run: Run) -> HttpResponse:
    # Children are mostly answered on their parent's page, side by side. The editor asks to stay.
    if run.parent_id or "Stay-On-Page" in request.headers:
        return stay(request, run)
    if getattr(request, "htmx", False):
        return HttpResponseClientRedirect(run.get_absolute_url())
    return redirect(run)
