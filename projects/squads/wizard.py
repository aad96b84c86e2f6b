"""The casting wizard's pages: choose how to cast, then amend and confirm the proposal."""

from uuid import UUID

from django.contrib import messages
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_POST

from projects.jobs.views import earlier_input
from projects.models import Role
from projects.people.access import UserRequest, get_project
from projects.refusals import refusals_on
from projects.squads import casting, catalog, forms
from projects.squads.definitions import RoleDefinition
from projects.squads.models import Proposal, Squad
from projects.squads.seating import Seat
from projects.web.editing import locked


@require_http_methods(["GET", "POST"])
def cast(request: UserRequest, project_id: UUID) -> HttpResponse:
    project = get_project(request.user, project_id, Role.OWNER)
    initial = {
        "mode": Proposal.Mode.SCENARIO,
        "template_id": "software-development",
        "universe": Squad.of(project).universe,
        **earlier_input(request, kind=casting.SUGGESTION_JOB.name, project=project),
    }
    form = forms.CastingForm(request.POST or None, initial=initial)
    if form.is_valid():
        with refusals_on(form):
            made = casting.cast(request.user, project, **form.cleaned_data)
            return redirect("squads:proposal", project.pk, made.pk)
    scenarios = [
        (scenario, [catalog.roles()[role_id].title for role_id in scenario.role_ids])
        for scenario in catalog.scenarios().values()
    ]
    context = {"project": project, "form": form, "scenarios": scenarios}
    return render(request, "projects/squads/cast.html", context)


@require_POST
def import_roster(request: UserRequest, project_id: UUID) -> HttpResponse:
    project = get_project(request.user, project_id)
    return redirect("squads:proposal", project.pk, casting.cast(request.user, project, "import").pk)


@require_http_methods(["GET", "POST"])
def proposal(request: UserRequest, project_id: UUID, proposal_id: UUID) -> HttpResponse:
    project = get_project(request.user, project_id, Role.OWNER)
    if job := casting.unfinished_jobs(request.user).filter(project=project, pk=proposal_id).first():
        return render(request, "projects/squads/suggesting.html", {"project": project, "job": job})
    found = get_object_or_404(project.casting_proposals, pk=proposal_id)
    if found.status != Proposal.Status.OPEN:
        messages.info(request, f"This proposal has already been {found.status}.")
        return redirect("squads:team", project.pk)

    with locked(request, project.lock, found):
        proposed = [forms.SeatForm.initial_for(seat) for seat in casting.seats_of(found)]
        initial = {"universe": found.universe}
        stored = initial | {f"Member {seat['name']}": seat for seat in proposed}
        form = forms.AmendmentForm(request.POST or None, initial=initial, stored=stored)
        rows = forms.SeatFormSet(request.POST or None, initial=proposed)
        if form.is_valid() and rows.is_valid():
            kept = [row for row in rows if row.cleaned_data and not row.cleaned_data["remove"]]
            with refusals_on(form):
                return _apply(request, found, form, [row.seat() for row in kept])
    context = {
        "project": project,
        "proposal": found,
        "form": form,
        "rows": rows,
        "leavers": casting.leavers(found),
        "present": list(project.members.assignable().values_list("name", flat=True)),
    }
    return render(request, "projects/squads/proposal.html", context, status=form.status_code)


@transaction.atomic
def _apply(
    request: UserRequest, proposal: Proposal, form: forms.AmendmentForm, seats: list[Seat]
) -> HttpResponse:
    user, given = request.user, form.cleaned_data
    if given["another"]:
        seats.append(Seat(RoleDefinition.from_catalog(given["another"])))
    casting.amend(user, proposal, seats=seats, universe=given["universe"])
    if "intent" not in request.POST:
        return redirect(proposal)
    casting.confirm(user, proposal, request.POST.get("intent", ""))
    messages.success(request, "The team is cast.")
    return redirect("squads:team", proposal.project_id)


@require_POST
def discard(request: UserRequest, project_id: UUID, proposal_id: UUID) -> HttpResponse:
    project = get_project(request.user, project_id)
    casting.discard(request.user, get_object_or_404(project.casting_proposals, pk=proposal_id))
    messages.success(request, "The proposal is discarded. The team is as it was.")
    return redirect("squads:team", project_id)
