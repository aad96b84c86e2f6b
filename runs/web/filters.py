"""Narrowing a project's runs. The list, the board and REST take the same parameters."""

import re
from dataclasses import astuple, dataclass

from django import forms
from django.db.models import Exists, OuterRef, Q, TextChoices
from django.http import QueryDict
from rest_framework import serializers

from projects.base.text_search import MAX_QUERY_CHARACTERS, containing
from projects.models import Project
from projects.people.accounts.models import User
from projects.refusals import Refusal
from projects.web.rest.bodies import validated
from runs.models import Run
from runs.models.run import RunQuerySet
from runs.web.waits import needing_a_person
from workflows.library.entries import list_workflows

MAX_NAME_CHARACTERS = 200

_START_OF_AN_ID = re.compile(r"[0-9a-f]{8}[-0-9a-f]{0,28}", re.IGNORECASE)


class RunState(TextChoices):
    """Every run is in exactly one."""

    WAITING = "waiting", "Waiting for a person"
    ACTIVE = "active"
    MERGED = "merged"
    COMPLETED = "completed"
    FAILED = "failed"
    DECLINED = "declined"
    CANCELLED = "cancelled"


@dataclass(frozen=True)
class Filters:
    """What is empty narrows nothing."""

    q: str = ""
    state: str = ""
    workflow_id: str = ""
    started_by: str = ""

    def __bool__(self) -> bool:
        return any(astuple(self))

    def narrow(self, roots: RunQuerySet) -> RunQuerySet:
        return roots.filter(self._in_state(roots), self.on_workflow_and_person(), with_text(self.q))

    def on_workflow_and_person(self) -> Q:
        """Tasks have these two fields too."""
        wanted = Q(workflow_id=self.workflow_id) if self.workflow_id else Q()
        if self.started_by:
            # Not a join, which SQLite would answer by going through all of that person's runs.
            wanted &= Q(
                Exists(User.objects.filter(pk=OuterRef("created_by"), username=self.started_by))
            )
        return wanted

    def _in_state(self, roots: RunQuerySet) -> Q:
        match self.state:
            case "":
                return Q()
            case RunState.WAITING:
                return Q(ended_at=None) & needing_a_person(roots)
            case RunState.ACTIVE:
                return Q(ended_at=None) & ~needing_a_person(roots)
            case RunState.FAILED:
                return Q(status__in=Run.PROBLEMS)
        return Q(status=self.state)


def with_text(query: str) -> Q:
    """Runs whose task has every word, or whose id starts so."""
    found = containing(query, "task")
    return found | Q(id__istartswith=query) if _START_OF_AN_ID.fullmatch(query) else found


class TextQuery(serializers.Serializer[Filters]):
    q = serializers.CharField(
        max_length=MAX_QUERY_CHARACTERS,
        required=False,
        allow_blank=True,
        help_text="Words that the task holds, in any order, or the start of a run's id.",
    )


class BoardQuery(TextQuery):
    workflow_id = serializers.CharField(
        max_length=MAX_NAME_CHARACTERS, required=False, allow_blank=True
    )
    started_by = serializers.CharField(
        max_length=MAX_NAME_CHARACTERS, required=False, allow_blank=True, help_text="A username."
    )


class RunQuery(BoardQuery):
    state = serializers.ChoiceField(RunState.choices, required=False, allow_blank=True)


def filters_in(query: QueryDict, shape: type[TextQuery] = RunQuery) -> Filters:
    """For REST, which answers 400 and names the parameter that is wrong."""
    return Filters(**validated(shape, query))


def page_filters_in(query: QueryDict, shape: type[TextQuery] = RunQuery) -> Filters:
    """For a page, which shows a refusal."""
    read = shape(data=query)
    if not read.is_valid():
        name, (problem, *_) = next(iter(read.errors.items()))
        raise Refusal("invalid_filter", f"The address has a bad filter. {name}: {problem}")
    return Filters(**read.validated_data)


class FilterForm(forms.Form):
    """The controls. They also offer whatever the address names, such as a deleted workflow."""

    q = forms.CharField(
        label="Search",
        max_length=MAX_QUERY_CHARACTERS,
        required=False,
        widget=forms.SearchInput({"placeholder": "Search", "autocomplete": "off"}),
    )
    state = forms.ChoiceField(choices=[("", "Any state"), *RunState.choices], required=False)
    workflow_id = forms.CharField(label="Workflow filter", required=False, widget=forms.Select)
    started_by = forms.CharField(required=False, widget=forms.Select)

    def __init__(self, project: Project, filters: Filters, *, by_state: bool = True) -> None:
        super().__init__(initial=vars(filters), auto_id="filter-%s")
        if not by_state:
            del self.fields["state"]
        workflows = {e.id: e.workflow.name for e in list_workflows(project) if e.workflow}
        # A site admin starts runs without being a member.
        has_started = Exists(project.runs.filter(created_by=OuterRef("pk")))
        is_member = Q(pk__in=project.memberships.values("user"))
        people = User.objects.filter(is_member | Q(has_started, is_superuser=True))
        names = sorted(people.values_list("username", flat=True), key=str.casefold)
        self._offer("workflow_id", {"": "Any workflow"} | workflows)
        self._offer("started_by", {"": "Anyone"} | {name: name for name in names})

    def _offer(self, name: str, choices: dict[str, str]) -> None:
        choices.setdefault(self.initial[name], self.initial[name])
        self.fields[name].widget.choices = list(choices.items())
