"""What each thing that a person does in the editor means. The page posts one at a time."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field

from django.http import QueryDict
from django.template.defaultfilters import pluralize

from projects.base.yaml import CannotEdit, Source, retyped
from projects.people.accounts.models import User
from projects.refusals import Conflict, Refusal, Unprocessable, refusals_on
from projects.web.editing import LOADED, STALE, Change, unseal
from workflows.editor import actions, nested
from workflows.editor.forms import RenameForm
from workflows.editor.inspector import verdicts_between
from workflows.editor.merging import merged
from workflows.editor.models import Draft
from workflows.editor.operations import clipboard, graph, schedule, steps
from workflows.editor.operations.presets import PRESETS
from workflows.editor.operations.values import rename_value
from workflows.editor.saving import plan_save
from workflows.editor.screen import TEXT, Entered, Reply, Screen, TextConflict
from workflows.editor.starter import take_id_from_name
from workflows.editor.viewpoint import Viewpoint, whole_number
from workflows.language import Edge, EventTrigger, Node, meaning
from workflows.triggers.forms import EventForm
from workflows.triggers.text import remove_trigger, set_trigger, written_trigger

SELECTION = "selection"


@dataclass
class Gesture:
    user: User
    draft: Draft
    data: QueryDict
    viewpoint: Viewpoint
    reply: Reply = field(default_factory=Reply)

    def __getitem__(self, name: str) -> str:
        return self.data.get(name, "")

    @property
    def revision(self) -> int:
        return whole_number(self["revision"]) or 0

    def editing(self) -> AbstractContextManager[Source]:
        return actions.editing(self.user, self.draft, self.revision)

    def screen(self) -> Screen:
        return Screen(self.draft, self.viewpoint, self.reply)

    def node(self, name: str = "node") -> Node:
        if node := self.screen().sketch.nodes_by_id.get(self[name]):
            return node
        raise Unprocessable("nothing_selected", "Select a step first.")

    def select(self, node: str = "", edge: int | None = None) -> None:
        self.viewpoint.select(node, edge)
        self.reply.focus = SELECTION

    def ask(self, dialog: str, **details: object) -> None:
        self.reply.dialog, self.reply.details = dialog, details

    def tell(self, tone: str, notice: str) -> None:
        self.reply.tone, self.reply.notice = tone, notice


GESTURES: dict[str, Callable[[Gesture], None]] = {}


def gesture(function: Callable[[Gesture], None]) -> Callable[[Gesture], None]:
    GESTURES[function.__name__] = function
    return function


@gesture
def look(g: Gesture) -> None:
    """Only the viewpoint has changed."""


@gesture
def retype(g: Gesture) -> None:
    """Typing can outlast other gestures, so it names the text that it began from."""
    g.reply.is_retyped = True
    if LOADED not in g.data:
        return actions.retype(g.user, g.draft, g.revision, g["text"])
    before, now = unseal(g[LOADED]).get(TEXT, ""), g.draft.text
    text = retyped(now, g["text"])
    if now not in (before, text):
        both = merged(before, retyped(before, g["text"]), now)
        if both is None or not g["merge"]:
            g.reply.conflict = TextConflict(Change(TEXT, before, now), can_merge=both is not None)
            raise Conflict("draft_changed", STALE)
        text = both
    return actions.retype(g.user, g.draft, g.draft.revision, text)


@gesture
def undo(g: Gesture) -> None:
    actions.travel(g.user, g.draft, g.revision, -1)


@gesture
def redo(g: Gesture) -> None:
    actions.travel(g.user, g.draft, g.revision, 1)


@gesture
def revert(g: Gesture) -> None:
    actions.revert(g.user, g.draft, g.revision)
    g.tell("neutral", "Back at the last save. Undo brings your changes back.")


@gesture
def merge(g: Gesture) -> None:
    actions.merge_file(g.user, g.draft, g.revision)
    g.tell("neutral", "The draft now has the file's changes as well as yours.")
    review_save(g)


@gesture
def validate(g: Gesture) -> None:
    if errors := g.screen().errors:
        g.tell("failed", f"The workflow has {len(errors)} error{pluralize(errors)}, listed below.")
        g.reply.focus = "problem-1"
    elif warnings := g.screen().problems:
        count = f"{len(warnings)} warning{pluralize(warnings)}"
        g.tell("attention", f"The workflow can be saved, but has {count}, listed below.")
        g.reply.focus = "problem-1"
    else:
        g.tell("done", "The YAML parses, every step is reached, and every verdict has its route.")


@gesture
def set_field(g: Gesture) -> None:
    part, name, values = g["part"], g["field"], g.data.getlist("value")
    try:
        with g.editing() as source:
            _set_field(g, source, part, name, values)
    except Conflict:
        raise  # The page holds what was typed, and needs to see what the field has now.
    except Refusal as refusal:
        g.reply.refused = Entered(part, name, values, refusal.message)
        raise


def _set_field(g: Gesture, source: Source, part: str, name: str, values: list[str]) -> None:
    form, viewpoint = g.screen().form(part), g.viewpoint
    if form is None or name not in form.fields:
        raise Unprocessable("cannot_edit", "The draft no longer has that field.")
    form.enter(name, values)
    if name in form.errors:
        raise Unprocessable("invalid_value", str(form.errors[name][0]))
    value = form.entered(name)
    is_record_key = name == "key" and isinstance(form.path[-1], int) and part != "node"
    is_result_name = (part, name) == ("node", "save_as") and value
    if (is_record_key or is_result_name) and source.line((*form.path, name)):
        rename_value(source, (*form.path, name), str(value))
    elif part == "workflow":
        graph.set_workflow_field(source, name, value)
        if name == "name" and not g.draft.workflow_id:
            take_id_from_name(source, g.draft.project)
    elif part == "schedule":
        schedule.set_schedule_field(source, name, value)
    elif part not in ("node", "edge"):
        graph.set_part(source, (*form.path, name), value or None, form.fields)
    elif viewpoint.edge is not None:
        graph.set_edge_field(source, viewpoint.edge, name, value)
    else:
        graph.set_node_field(source, viewpoint.node, name, value)
        viewpoint.select(str(value) if name == "id" else viewpoint.node)


@gesture
def add_record(g: Gesture) -> None:
    with g.editing() as source:
        _record_list(g, source).add(source)
    g.reply.focus = g["list"]


@gesture
def remove_record(g: Gesture) -> None:
    with g.editing() as source:
        _record_list(g, source).remove(source, whole_number(g["index"]))


def _record_list(g: Gesture, source: Source) -> nested.RecordList:
    for each in nested.record_lists(source, g.screen().node):
        if each.field.name == g["list"]:
            return each
    raise CannotEdit("The draft no longer has that list.")


@gesture
def choose_step(g: Gesture) -> None:
    """With a selection, the step that is chosen follows that node or divides that edge."""
    g.ask("palette")


@gesture
def add_step(g: Gesture) -> None:
    preset, roles = PRESETS.get(g["preset"]), dict(g.screen().staffing.roles)
    if preset is None or (g["role"] and g["role"] not in roles):
        raise Unprocessable("unknown_preset", "The palette no longer has that step.")
    if g["role"]:
        preset = preset.for_role(g["role"], roles[g["role"]])
    with g.editing() as source:
        node_id = steps.place_step(source, preset, g["node"], whole_number(g["edge"]))
    g.select(node_id)


@gesture
def copy(g: Gesture) -> None:
    """The page puts the answer's text on the clipboard or, if it may not, shows it."""
    node = g.node()
    g.reply.copied = clipboard.copied(g.screen().sketch, node)
    if g["by_hand"]:
        g.ask("copy")
        return
    whole = ", with its branches and their join" if node.type == "fan_out" else ""
    g.tell("neutral", f"Copied “{node.label}”{whole}.")
    g.select(node.id)


@gesture
def choose_paste(g: Gesture) -> None:
    """For a browser that does not let the page read the clipboard."""
    g.ask("paste")


@gesture
def paste(g: Gesture) -> None:
    with g.editing() as source:
        node_id = clipboard.paste(source, g["text"], g["node"], whole_number(g["edge"]))
    g.select(node_id)


@gesture
def choose_target(g: Gesture) -> None:
    node, nodes = g.node(), g.screen().sketch.nodes
    g.ask("target", targets=[other for other in nodes if verdicts_between(node, other)])


@gesture
def connect(g: Gesture) -> None:
    """Asks for the verdict, unless only one could join the two."""
    node, target = g.node(), g.node("target")
    verdicts = verdicts_between(node, target)
    if not verdicts:
        raise Unprocessable("cannot_connect", f"“{node.label}” cannot lead to “{target.label}”.")
    if len(verdicts) > 1 and g["when"] not in verdicts:
        ways = {edge.when: label for _, edge, label in g.screen().ways_out}
        options = [(each, meaning(each).value, ways.get(each)) for each in verdicts]
        g.ask("verdict", target=target, verdicts=options)
        return
    with g.editing() as source:
        graph.connect(source, Edge(node.id, target.id, g["when"] if verdicts[1:] else verdicts[0]))
    g.select(node.id)


@gesture
def choose_name(g: Gesture) -> None:
    node = g.node()
    g.ask("rename", form=RenameForm(initial={"id": node.id, "label": node.label}))


@gesture
def rename(g: Gesture) -> None:
    node, form = g.node(), RenameForm(g.data)
    if form.is_valid():
        label, node_id = form.cleaned_data["label"], form.cleaned_data["id"]
        with refusals_on(form), g.editing() as source:
            if label != node.label:
                graph.set_node_field(source, node.id, "label", label)
            graph.rename_node(source, node.id, node_id)
    if form.errors:
        g.ask("rename", form=form)
    else:
        g.select(form.cleaned_data["id"])


@gesture
def set_start(g: Gesture) -> None:
    with g.editing() as source:
        graph.set_workflow_field(source, "start", g.node().id)
    g.select(g["node"])


@gesture
def delete(g: Gesture) -> None:
    edge = g.screen().edge
    with g.editing() as source:
        if g.viewpoint.edge is not None:
            graph.delete_edge(source, g.viewpoint.edge)
        else:
            consequences = graph.consequences_of_deleting(g.screen().sketch, g.node())
            graph.delete_node(source, g.node().id)
            g.tell("neutral", consequences)
    g.select(edge.source if edge else "")


@gesture
def add_schedule(g: Gesture) -> None:
    with g.editing() as source:
        schedule.add_schedule(source)
    g.reply.focus = "schedule"


@gesture
def remove_schedule(g: Gesture) -> None:
    with g.editing() as source:
        schedule.remove_schedule(source)
    g.reply.focus = "schedule"


@gesture
def choose_event(g: Gesture) -> None:
    """Opens the event editor, and draws it again when one of its pickers changes."""
    g.ask("event", form=_event_form(g, is_final=False))


@gesture
def set_event(g: Gesture) -> None:
    form = _event_form(g, is_final=True)
    if form.is_valid():
        with refusals_on(form), g.editing() as source:
            set_trigger(source, form.trigger)
    if form.errors:
        g.ask("event", form=form)
    else:
        g.reply.focus = "event-trigger"


def _event_form(g: Gesture, *, is_final: bool) -> EventForm:
    try:
        current = written_trigger(Source(g.draft.text), EventTrigger)
    except CannotEdit as error:
        raise Unprocessable("cannot_edit", str(error)) from error
    return EventForm(current, g.data if "event" in g.data else None, is_final=is_final)


@gesture
def remove_event(g: Gesture) -> None:
    with g.editing() as source:
        remove_trigger(source, EventTrigger.type)
    g.reply.focus = "event-trigger"


@gesture
def review_save(g: Gesture) -> None:
    if g.screen().errors:
        validate(g)
        g.reply.notice += " The draft is kept, but cannot be saved yet."
    else:
        g.ask("save", plan=plan_save(g.draft))


@gesture
def save(g: Gesture) -> None:
    try:
        entry = actions.save_draft(g.user, g.draft, g.revision, g["digest"])
    except Conflict:
        # The file or the draft has moved on since the diff was shown, so show the new one.
        g.draft.refresh_from_db()
        review_save(g)
        raise
    g.tell("done", f"Saved {entry.source}.")
