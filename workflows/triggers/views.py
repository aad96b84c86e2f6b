"""The editors behind a workflow's row. They save to the file at once, with no draft."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods

from projects.models import Role
from projects.people.access import UserRequest, get_project
from projects.refusals import refusals_on
from projects.web.editing import EditForm, locked
from workflows.language import EventTrigger, Schedule, Workflow
from workflows.language.dumping import trigger_data
from workflows.library.listing import get_listed
from workflows.triggers import actions
from workflows.triggers.forms import EventForm, ScheduleForm, TriggerForm
from workflows.triggers.text import trigger_of


@require_http_methods(["GET", "POST"])
def edit(request: UserRequest, project_id: UUID, key: str, trigger_type: str) -> HttpResponse:
    project = get_project(request.user, project_id, Role.CONTRIBUTOR)
    intent = request.POST.get("do")
    with locked(request, project.lock):
        entry = get_listed(project, key).entry
        workflow = actions.own_workflow(entry)
        form = _form(request, workflow, trigger_type)
        # The trigger's own form has other fields for each kind, so it is compared as a whole.
        stored = [trigger_data(each) for each in workflow.triggers if each.type == trigger_type]
        whole = EditForm(request.POST if intent else None, stored={"Trigger": stored})
        if whole.is_valid() and intent == "remove":
            actions.remove_trigger(request.user, project, entry, trigger_type)
            messages.success(request, f"Removed the {trigger_type} trigger of {workflow.name}.")
            return redirect("workflows:list", project.pk)
        if form.is_valid() and whole.is_valid() and intent == "save":
            with refusals_on(form):
                actions.set_trigger(request.user, project, entry, form.trigger)
                messages.success(request, f"Saved the {trigger_type} trigger of {workflow.name}.")
                return redirect("workflows:list", project.pk)
    context = {
        "project": project,
        "entry": entry,
        "workflow": workflow,
        "trigger_type": trigger_type,
        "exists": bool(stored),
        "whole": whole,
        "form": form,
    }
    return render(request, "workflows/triggers/edit.html", context, status=whole.status_code)


def _form(request: UserRequest, workflow: Workflow, trigger_type: str) -> TriggerForm:
    if trigger_type == Schedule.type:  # Always judged, since it shows the next firings.
        return ScheduleForm(trigger_of(workflow, Schedule), request.POST, is_final=True)
    is_final = request.POST.get("do") == "save"
    return EventForm(trigger_of(workflow, EventTrigger), request.POST, is_final=is_final)
