"""Checks what nodes take from the context, and the tools that action nodes call."""

from dataclasses import dataclass
from functools import cached_property

from projects.base.yaml.problems import Report, either, quoted, suggestion
from workflows.language.context.commands import UnsafeReference, open_quote
from workflows.language.context.conditions import operator_of
from workflows.language.context.references import (
    PROSE_FIELDS,
    given_by,
    known_paths,
    references,
    texts_in,
)
from workflows.language.context.values import InvalidValue, number, typed
from workflows.language.context_grammar import DATE, ITEM, RESERVED_KEYS
from workflows.language.model import Input, Node, Output, Schedule, Workflow
from workflows.language.rules.paths import spread
from workflows.language.tools import ToolSpec, tool_catalog


def check_context(workflow: Workflow, report: Report) -> None:
    if not (known := known_paths(workflow)):
        return
    _check_triggers(workflow, report)
    for node in workflow.nodes:
        rules = _NodeRules(workflow, known, node, report)
        for name in PROSE_FIELDS:
            rules.check_text(name, getattr(node, name), is_prose=True)
        for name in ("for_each", "declared_output_paths", "inputs"):
            for text in texts_in(getattr(node, name)):
                rules.check_text(name, text)
        if node.type == "condition":
            rules.check_condition()
        if node.type == "action" and node.tool:
            rules.check_action()


def paths_set_before(workflow: Workflow, node: Node) -> list[str]:
    """What the context can hold when this node begins."""
    before = (edge.source for edge in workflow.edges_to(node.id))
    earlier = spread(before, ((edge.target, edge.source) for edge in workflow.edges))
    given = (path for each in workflow.nodes if each.id in earlier for path in given_by(each))
    item = [ITEM] if workflow.repeats(node.id) else []
    inputs = (each.key for each in workflow.inputs)
    return list(dict.fromkeys([*item, *inputs, *given, *RESERVED_KEYS, DATE]))


def _check_triggers(workflow: Workflow, report: Report) -> None:
    """A schedule and GitHub give no inputs. Whoever sends an event of their own can."""
    missing = [quoted(each.key) for each in workflow.inputs if each.required and not each.default]
    for trigger in workflow.triggers if missing else ():
        if isinstance(trigger, Schedule) or trigger.event_name.startswith("github."):
            message = f"This trigger gives no value for {', '.join(missing)}, so it starts no run."
            remedy = "Give each required input a default."
            report.warn(trigger.origin.position, "trigger_lacks_input", message, remedy)


@dataclass
class _NodeRules:
    workflow: Workflow
    known: tuple[str, ...]
    node: Node
    report: Report

    def check_text(self, name: str, text: str, *, is_prose: bool = False) -> None:
        found = (
            each["path"]
            for each in references(text)
            # ${{ ... }} is how GitHub Actions writes its own.
            if each["key"] in self.known or not text.endswith("$", 0, each.start())
        )
        for path in dict.fromkeys(found):
            self.check_path(name, path, is_prose=is_prose)

    def check_path(self, name: str, path: str, *, is_prose: bool = False) -> None:
        say = self.report.warn if is_prose else self.report.error
        at, key = self.node.origin.of(name), path.partition(".")[0]
        if not self._exists(path):
            otherwise = "Declare it as an input, an output or a 'save_as'."
            if name != "key":
                otherwise += " To keep the braces as text, put a backslash before them."
            message = f"The context has no value {quoted(path)}."
            remedy = suggestion(path, self.known, otherwise)
            say(at, "unknown_reference", message, remedy, self.node.id)
        elif key == ITEM and key not in self._set_by_now and not self._declarations(key):
            message = f"{quoted(self.node.id)} is not the branch of a for_each, so it has no item."
            remedy = "Have the branch give it under 'outputs', which the join makes a list."
            say(at, "unknown_reference", message, remedy, self.node.id)
        elif key not in self._set_by_now:
            message = f"No step that runs before {quoted(self.node.id)} gives {quoted(key)}."
            remedy = "Move the step that gives it, or declare it as an input too."
            say(at, "reference_too_early", message, remedy, self.node.id)

    def check_condition(self) -> None:
        node = self.node
        if node.key:
            self.check_path("key", node.key)
        self.check_text("value", node.value)
        if not node.value or any(references(node.value)):
            return
        declared, operator = self._declarations(node.key), operator_of(node)
        try:
            if operator in ("greater_than", "less_than"):
                number(node.value)
            elif operator in ("equals", "not_equals") and len(declared) == 1:
                [each] = declared
                if each.options or each.type != "select":
                    typed(Input(each.key, type=each.type, options=each.options), node.value)
        except InvalidValue as error:
            message = f"The value to compare {quoted(node.key)} with {error}."
            self.error("value", "invalid_value", message, "Correct it, or the operator.")

    def check_action(self) -> None:
        catalog, name = tool_catalog(), self.node.tool
        for text in texts_in(self.node.params):
            self.check_text("params", text)
        if tool := catalog.tools.get(name):
            self._check_params(tool)
        elif name in catalog.unusable:
            message = f"An action cannot call {quoted(name)}. {catalog.unusable[name]}"
            self.error("tool", "unusable_tool", message, "Choose another tool.")
        else:
            remedy = suggestion(name, catalog.tools, f"Use {either(catalog.tools)}.")
            self.error("tool", "unknown_tool", f"There is no tool {quoted(name)}.", remedy)

    def _check_params(self, tool: ToolSpec) -> None:
        params = self.node.params or {}
        takes = f"It takes {either(tool.parameters)}." if tool.parameters else "It takes none."
        for name in (name for name in params if name not in tool.parameters):
            message = f"{tool.name} has no parameter {quoted(name)}."
            remedy = suggestion(name, tool.parameters, takes)
            self.error("params", "unknown_parameter", message, remedy)
        for name, parameter in tool.parameters.items():
            is_inherited = name in self._set_by_now and not parameter.is_shell
            if parameter.required and name not in params and not is_inherited:
                remedy = f"Add it under 'params'. {parameter.help}".strip()
                self.error("params", "missing_parameter", f"{tool.name} needs '{name}'.", remedy)
            if parameter.is_shell and isinstance(params.get(name), str):
                self._check_command(params[name])
        texts = {name for name, each in tool.parameters.items() if each.is_text}
        fixed = {
            name: value
            for name, value in params.items()
            if not any(any(references(text)) for text in texts_in(value))
            or (name in texts and not isinstance(value, str))
        }
        for name, objection in tool.objections(fixed).items():
            message = f"{tool.name} cannot take this {quoted(name or 'combination')}: {objection}."
            self.error("params", "invalid_parameter", message, "Correct the value.")

    def _check_command(self, command: str) -> None:
        for found in references(command):
            try:
                if found["key"] in self.known:
                    open_quote(command[: found.start()])
            except UnsafeReference as cause:
                message = (
                    f"After {quoted(str(cause))}, {found[0]} could become part of the command."
                )
                remedy = f'Begin with value={found[0]}; and use "$value" where it is not evaluated.'
                self.error("params", "unsafe_reference", message, remedy)

    def _exists(self, path: str) -> bool:
        """Below what is declared, only a list or a tool's result can have further parts."""
        nodes = self.workflow.nodes
        key, *parts = path.split(".")
        if not parts or key not in self.known:
            return path in self.known
        if any(node.save_as == key or (node.for_each and key == ITEM) for node in nodes):
            return True
        if any(self.workflow.repeats(node.id) and key in given_by(node) for node in nodes):
            return parts[0].isdigit()
        if any(each.startswith(f"{key}.") for each in self.known):
            return f"{key}.{parts[0]}" in self.known
        declared = self._declarations(key)
        is_list = key == "findings" or any(each.type == "list" for each in declared)
        return is_list and parts[0].isdigit()

    def _declarations(self, key: str) -> list[Input | Output]:
        workflow = self.workflow
        outputs = (
            Output(key, "list") if workflow.repeats(node.id) else each
            for node in workflow.nodes
            for each in node.outputs
            if each.key == key
        )
        return [*(each for each in workflow.inputs if each.key == key), *outputs]

    @cached_property
    def _set_by_now(self) -> set[str]:
        return set(paths_set_before(self.workflow, self.node))

    def error(self, name: str, code: str, message: str, remedy: str) -> None:
        self.report.error(self.node.origin.of(name), code, message, remedy, self.node.id)
