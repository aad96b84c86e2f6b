"""A workflow in words: its triggers, its steps in order, and its YAML in colour."""

from collections.abc import Iterator

from django import template
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString
from pygments.lexer import Lexer
from pygments.lexers.data import YamlLexer
from pygments.token import Token

from projects.base.yaml.reading import LINE_END
from workflows.language import Node, Workflow
from workflows.library.entries import Entry
from workflows.triggers.wording import in_words

register = template.Library()

# The lexer is slow over very long lines.
LONGEST_COLOURED_LINE = 2000
CLASSES = {Token.Comment: "comment", Token.Name.Tag: "key", Token.Punctuation: "mark"}


register.filter(in_words)


@register.filter
def has_trigger(workflow: Workflow, trigger_type: str) -> bool:
    return any(trigger.type == trigger_type for trigger in workflow.triggers)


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


@register.inclusion_tag("workflows/library/source.html")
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
        lexer: Lexer = YamlLexer()
        tokens = [(kind, part) for _, kind, part in lexer.get_tokens_unprocessed(text)]
    if "".join(part for _, part in tokens) != text:  # What is shown must be what was written.
        tokens = [(Token.Text, text)]
    line: list[tuple[str]] = []
    for kind, part in tokens:
        name = next((name for family, name in CLASSES.items() if family in kind.split()), "")
        for index, piece in enumerate(part.split("\n")):
            if index:
                yield format_html_join("", "{}", line)
                line = []
            coloured = name and piece.strip()
            html = (
                format_html('<span class="yaml-{}">{}</span>', name, piece) if coloured else piece
            )
            line.append((html,))
