"""Everything that the editor's templates show, worked out when first asked for."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from json import dumps

from django.utils.functional import cached_property

from projects.base.yaml import CannotEdit, Source
from projects.base.yaml.problems import Origin, Severity
from projects.squads.models import Member
from projects.web.editing import Change, seal
from workflows.editor import inspector, nested
from workflows.editor.canvas import Canvas, draw
from workflows.editor.dry_run import DryRun, Visit, dry_run
from workflows.editor.forms import PartForm
from workflows.editor.models import Draft
from workflows.editor.operations.presets import PRESETS, Preset
from workflows.editor.pickers import Pickers
from workflows.editor.running import single_step
from workflows.editor.running.watching import WatchedRun, find_watched_run
from workflows.editor.staffing import Staffing
from workflows.editor.viewpoint import Viewpoint
from workflows.language import Edge, EventTrigger, Node, Problem, Schedule, Workflow, grammar
from workflows.library.entries import Entry, find_file
from workflows.library.resources import Resources
from workflows.triggers.text import written_trigger

GROUPS = (grammar.GATES, grammar.AGENTS, grammar.ACTIONS, grammar.FLOW)
TEXT = "YAML"


@dataclass(frozen=True)
class Entered:
    """A value that was refused. It stays in its field, with the reason."""

    part: str
    name: str
    values: list[str]
    reason: str


@dataclass(frozen=True)
class TextConflict:
    """What changed in the draft while YAML was typed over an earlier text of it."""

    change: Change
    can_merge: bool


@dataclass
class Reply:
    """What one gesture adds to the screen, until the next."""

    notice: str = ""
    tone: str = "failed"
    dialog: str = ""
    details: dict[str, object] = field(default_factory=dict)
    focus: str = ""
    """The id of an element, or "selection"."""
    refused: Entered | None = None
    copied: str = ""
    is_retyped: bool = False
    conflict: TextConflict | None = None


@dataclass(frozen=True)
class Section:
    form: PartForm
    problems: list[Problem]
    """Those that no one field accounts for."""


class Screen:
    def __init__(self, draft: Draft, viewpoint: Viewpoint, reply: Reply | None = None) -> None:
        self.draft = draft
        self.viewpoint = viewpoint
        self.reply = reply or Reply()
        self.staffing = Staffing(draft.project)
        self.resources = Resources(draft.project)
        self.pickers = Pickers(self.resources)
        self.sketch = draft.last_sketch() or Workflow("", "")
        viewpoint.settle(self.sketch)

    @cached_property
    def source(self) -> Source | None:
        """None while the text is such that only the YAML tab can change it."""
        try:
            return Source(self.draft.text) if self.draft.loaded.sketch else None
        except CannotEdit:
            return None

    @cached_property
    def problems(self) -> list[Problem]:
        loaded = self.resources.checked(self.draft.loaded)
        unstaffed = self.staffing.warnings(loaded.sketch) if loaded.sketch else []
        return [*loaded.errors, *loaded.warnings, *unstaffed]

    @property
    def errors(self) -> list[Problem]:
        """With those that only the project shows, such as a call of a workflow that it lacks."""
        return [problem for problem in self.problems if problem.severity is Severity.ERROR]

    @property
    def annotations(self) -> str:
        return dumps([problem.as_json() for problem in self.problems])

    @property
    def loaded_token(self) -> str:
        return seal({TEXT: self.draft.text})

    @cached_property
    def file(self) -> Entry | None:
        draft = self.draft
        return find_file(draft.project, draft.workflow_id) if draft.workflow_id else None

    @property
    def file_has_changed(self) -> bool:
        return self.file is not None and self.file.digest != self.draft.saved_digest

    @property
    def is_saved(self) -> bool:
        return self.draft.is_saved and self.file is not None and not self.file_has_changed

    @cached_property
    def canvas(self) -> Canvas | None:
        if not self.sketch.nodes:
            return None
        problems = self.problems if self.draft.loaded.sketch else []
        return draw(
            self.sketch, self.viewpoint, problems, self.staffing, self.dry_run, self.watched
        )

    @cached_property
    def watched(self) -> WatchedRun | None:
        run_id = self.viewpoint.run
        return find_watched_run(self.draft.project, run_id) if run_id else None

    @property
    def has_left_run_behind(self) -> bool:
        return self.watched is not None and not self.watched.is_of(self.sketch)

    @property
    def can_try_node(self) -> bool:
        return self.node is not None and self.node.type in single_step.TYPES

    @property
    def palette(self) -> list[tuple[str, list[Preset]]]:
        presets = PRESETS.values()
        return [(group, [each for each in presets if each.group == group]) for group in GROUPS]

    @cached_property
    def dry_run(self) -> DryRun | None:
        workflow = self.draft.loaded.workflow
        is_on = self.viewpoint.tab == "dry-run"
        return (
            dry_run(workflow, self.viewpoint.verdicts)
            if workflow and is_on and not self.errors
            else None
        )

    @property
    def visits(self) -> list[tuple[Visit, Member | None]]:
        visits = self.dry_run.visits if self.dry_run else []
        return [(visit, self.staffing.member_for(visit.node)) for visit in visits]

    @property
    def node(self) -> Node | None:
        return self.sketch.nodes_by_id.get(self.viewpoint.node)

    @property
    def edge(self) -> Edge | None:
        return None if self.viewpoint.edge is None else self.sketch.edges[self.viewpoint.edge]

    @property
    def ways_out(self) -> list[tuple[int, Edge, str]]:
        """The selected node's edges, each with its index and the label of where it leads."""
        nodes = self.sketch.nodes_by_id
        return [
            (index, edge, nodes[edge.target].label if edge.target in nodes else edge.target)
            for index, edge in enumerate(self.sketch.edges)
            if edge.source == self.viewpoint.node
        ]

    @property
    def event_trigger(self) -> EventTrigger | None:
        return next((t for t in self.sketch.triggers if isinstance(t, EventTrigger)), None)

    @property
    def valid_schedule(self) -> Schedule | None:
        with suppress(CannotEdit):
            return written_trigger(self.source, Schedule) if self.source else None
        return None

    @cached_property
    def selection(self) -> Section | None:
        """The fields of the selected node or edge, or else of the workflow."""
        form = self.form("node" if self.node else "edge" if self.edge else "workflow")
        if form is None:
            return None
        if node := self.node:
            own = [problem for problem in self.problems if problem.node_id == node.id]
            return self._section(form, own, node.origin)
        origin = (self.edge or self.sketch).origin
        lines = {origin.position.line, *(at.line for at in origin.fields.values())}
        section = self._section(form, (p for p in self.problems if p.line in lines), origin)
        return section if self.edge else Section(form, [])

    @cached_property
    def schedule(self) -> PartForm | None:
        origin = next((t.origin for t in self.sketch.triggers if isinstance(t, Schedule)), Origin())
        form = self.form("schedule")
        return self._section(form, self.problems, origin).form if form else None

    @cached_property
    def params(self) -> PartForm | None:
        form = self.form("params")
        return self._section(form, (), Origin()).form if form else None

    @cached_property
    def record_lists(self) -> list[tuple[nested.RecordList, list[PartForm]]]:
        """The lists of the selected node, or else of the workflow."""
        if (source := self.source) is None:
            return []
        lists = []
        for each in nested.record_lists(source, self.node):
            read = getattr(self.node or self.sketch, each.field.attribute)
            origins = {record.key: record.origin for record in read}
            forms = each.forms(source)
            for form in forms:
                self._section(form, self.problems, origins.get(form.values["key"], Origin()))
            lists.append((each, forms))
        return lists

    def form(self, part: str) -> PartForm | None:
        source, node, edge = self.source, self.node, self.viewpoint.edge
        if source and part == "workflow":
            return inspector.workflow_form(source, self.sketch, self.pickers)
        if source and part == "schedule":
            return inspector.schedule_form(source)
        if source and part == "node" and node:
            return inspector.node_form(source, self.sketch, node, self.staffing, self.pickers)
        if source and part == "edge" and edge is not None:
            return inspector.edge_form(source, self.sketch, edge)
        if source and part == "params" and node:
            return nested.params_form(source, self.sketch, node, self.pickers)
        lists = nested.record_lists(source, node) if source else ()
        forms = (form for each in lists if source for form in each.forms(source))
        return next((form for form in forms if form.part == part), None)

    def _section(self, form: PartForm, problems: Iterable[Problem], origin: Origin) -> Section:
        refused = self.reply.refused
        if refused and refused.part == form.part and refused.name in form.fields:
            form.enter(refused.name, refused.values)
            if refused.name not in form.errors:
                form.add_error(refused.name, refused.reason)
        return Section(form, form.show(problems, origin))
