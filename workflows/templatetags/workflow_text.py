"""A workflow in words: its triggers, its steps in order, and its YAML in colour."""

from collections.abc import Iterator

from django import template
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString
from pygments.lexers.data import YamlLexer
from pygments.token import Token

from workflows.language import Node, Predicate, Schedule, Trigger, Workflow
from workflows.language.document import LINE_END
from workflows.library import Entry

register = template.Library()

# The lexer is slow over very long lines.
LONGEST_COLOURED_LINE = 2000
CLASSES = {Token.Comment: "comment", Token.Name.Tag: "key", Token.Punctuation: "mark"}


@register.filter
def in_words(trigger: Trigger) -> str:
    if not isinstance(trigger, Schedule):
        conditions = " and ".join(map(_condition, trigger.conditions))
        return f"On {trigger.event_name}{f' if {conditions}' if conditions else ''}"
    if trigger.cron:
        return f"Cron {trigger.cron} {trigger.timezone}"
    day = "the last day" if trigger.day_of_month == "last" else f"day {trigger.day_of_month}"
    days = {"weekly": f"Every {trigger.day_of_week.title()}", "monthly": f"Monthly on {day}"}
    return f"{days.get(trigger.interval, 'Daily')} at {trigger.time_of_day} {trigger.timezone}"


def _condition(predicate: Predicate) -> str:
    operands = [_condition(each) for each in predicate.operands]
    if operands:
        return f"({' or '.join(operands)})" if predicate.name == "or" else f"not {operands[0]}"
    words = [predicate.name.replace("_", " "), predicate.match_mode, f"“{predicate.value}”"]
    return " ".join(filter(None, words))


@register.filter
def steps(workflow: Workflow) -> list[tuple[Node, list[tuple[str, Node]]]]:
    """Each node with where it leads, in the order that a run meets them. Endings come last."""
    order = [workflow.start]
    for node_id in order:
        for edge in workflow.edges_from(node_id):
            if edge.target not in order:
                order.append(edge.target)
    order += [node.id for node in workflow.nodes if node.id not in order]
    nodes = sorted(map(workflow.node, order), key=lambda node: node.type == "terminal")
    return [
        (node, [(edge.when, workflow.node(edge.target)) for edge in workflow.edges_from(node.id)])
        for node in nodes
    ]


@register.inclusion_tag("workflows/source.html")
def workflow_source(entry: Entry) -> dict[str, object]:
    """The YAML, line by line, with the lines that have a problem marked."""
    tones = {problem.line: "attention" for problem in entry.loaded.warnings}
    tones |= {problem.line: "failed" for problem in entry.loaded.errors}
    lines = enumerate(_coloured(LINE_END.sub("\n", entry.text)), start=1)
    return {"lines": [(number, html, tones.get(number)) for number, html in lines]}


def _coloured(text: str) -> Iterator[SafeString]:
    text = text.removesuffix("\n") + "\n"
    tokens = []
    if max(map(len, text.split("\n"))) <= LONGEST_COLOURED_LINE:
        tokens = [(kind, part) for _, kind, part in YamlLexer().get_tokens_unprocessed(text)]
    if "".join(part for _, part in tokens) != text:  # What is shown must be what was written.
        tokens = [(Token.Text, text)]
    line: list[tuple[str]] = []
    for kind, part in tokens:
        name = next((name for family, name in CLASSES.items() if kind in family), "")
        for index, piece in enumerate(part.split("\n")):
            if index:
                yield format_html_join("", "{}", line)
                line = []
            coloured = name and piece.strip()
            html = (
                format_html('<span class="yaml-{}">{}</span>', name, piece) if coloured else piece
            )
            line.append((html,))
