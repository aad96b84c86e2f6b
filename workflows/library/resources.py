"""What a workflow can name in a project: skills, guardrails, models, check sets and credentials.

A file that names a missing one is sound, and can be saved, so each is a warning. No run starts.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from django.utils.functional import cached_property

from projects.base.slots import Slot
from projects.base.yaml.problems import Report, quoted, suggestion
from projects.llm.providers.selection import choose_model
from projects.models import Project
from projects.refusals import Refusal
from projects.repository.forge.tokens import connection_with
from projects.settings.reading import read_settings
from projects.settings.schema import ProjectSettings
from workflows.language import AgentOptions, Loaded, Node, Workflow
from workflows.language.calls import every_called
from workflows.library.entries import linked_to
from workflows.skills.library import chosen_skills

CANNOT_START = "No run can start while this is so."
CODES = {
    "skills": "skill_missing",
    "skill_tags": "skill_missing",
    "guardrails": "guardrail_missing",
    "guardrail_tags": "guardrail_missing",
    "model": "model_missing",
    "checks": "check_set_missing",
    "credential": "credential_missing",
}
"""The fields that name a resource, each with the code of its warning."""


class Described(NamedTuple):
    description: str
    tags: tuple[str, ...]


describe_guardrails: Slot[[Project], Mapping[str, Described]] = Slot("describe_guardrails")


class Resources:
    """Looks each name up once, so one instance serves one request."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self._objections: dict[tuple[str, str], str] = {}

    @cached_property
    def settings(self) -> ProjectSettings | None:
        with suppress(Refusal):  # Unusable settings are reported where a run starts.
            return read_settings(self.project)
        return None

    @cached_property
    def guardrails(self) -> Mapping[str, Described]:
        return describe_guardrails(self.project)

    def checked(self, loaded: Loaded) -> Loaded:
        """With a warning at each name that the project cannot supply.

        A call that cannot be made is an error.
        """
        report, loaded = Report(), linked_to(self.project, loaded)
        if (workflow := loaded.workflow or loaded.sketch) is None:
            return loaded
        for holder, field, message in self._lacks(workflow):
            node_id = holder.id if isinstance(holder, Node) else ""
            report.warn(holder.origin.of(field), CODES[field], message, CANNOT_START, node_id)
        for call_id, called in workflow.called.items():
            at = workflow.node(call_id).origin.of("workflow")
            for each in (called, *every_called(called)):
                for _, field, message in self._lacks(each):
                    cause = f"It calls {quoted(each.id)}. {message}"
                    report.warn(at, CODES[field], cause, CANNOT_START, call_id)
        return replace(loaded, problems=(*loaded.problems, *report.problems))

    def _lacks(self, workflow: Workflow) -> Iterator[tuple[Workflow | Node, str, str]]:
        for holder, field, name in _names(workflow):
            if (field, name) not in self._objections:
                self._objections[field, name] = self._objection(field, name)
            if message := self._objections[field, name]:
                yield holder, field, message

    def _objection(self, field: str, name: str) -> str:
        try:
            match field:
                case "skills":
                    chosen_skills(self.project, AgentOptions(skills=(name,)))
                case "skill_tags":
                    chosen_skills(self.project, AgentOptions(skill_tags=(name,)))
                case "model" if not self.project.model:  # The project's pin comes first.
                    choose_model(name)
                case "credential":
                    connection_with(self.project, name)
                case "checks" if self.settings and self.settings.check_set(name) is None:
                    remedy = "Add it under 'checks' in .agentweaver/settings.yml."
                    return _lacking("check set", name, [*self.settings.checks], remedy)
                case "guardrails" | "guardrail_tags":
                    return self._guardrail_objection(name, is_tag=field == "guardrail_tags")
        except Refusal as refusal:
            return refusal.message
        return ""

    def _guardrail_objection(self, name: str, *, is_tag: bool) -> str:
        known = tags_of(self.guardrails) if is_tag else [*self.guardrails]
        what = "guardrail with the tag" if is_tag else "guardrail"
        remedy = "Add one under Settings, Guardrails."
        return "" if name.lower() in known else _lacking(what, name, known, remedy)


def tags_of(described: Mapping[str, Described]) -> list[str]:
    return sorted({tag for each in described.values() for tag in each.tags})


def _lacking(what: str, name: str, known: list[str], remedy: str) -> str:
    return f"This project has no {what} {quoted(name)}. {suggestion(name, known, remedy)}"


def _names(workflow: Workflow) -> Iterator[tuple[Workflow | Node, str, str]]:
    holders: list[Workflow | Node] = [workflow, *workflow.nodes]
    for holder in holders:
        for field in CODES:
            value = getattr(holder, field, "")
            if field != "checks" or (isinstance(holder, Node) and holder.type == "build_test"):
                names = value if isinstance(value, tuple) else [value]
                yield from ((holder, field, name) for name in names if name)
