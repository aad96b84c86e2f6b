"""Random edits of randomly written files, against the same edits of plain data."""

import json
import re
from contextlib import suppress
from random import Random

import pytest
import yaml

from projects.base.yaml import CannotEdit, Source
from workflows.editor.operations import graph, schedule, steps
from workflows.editor.operations.presets import PRESETS
from workflows.language import Edge, load
from workflows.library.entries import built_in_workflows

TEXTS = [
    *["plain words", "no", "null", "17:30", "1.10", "a: b", "a #b", "it's", 'say "hi"', "- dash"],
    *["[x], {y}", "*star", "&amp", "!bang", "%", "|", "? q", "é 😀", "back\\slash", "tab\there"],
    *["two\nlines", "gap\n\n  indented\n#hash", "line\u2028break", "---", "word " * 40 + "end"],
]


class Author:
    """Writes data as YAML in a random mix of styles, with a numbered comment where one fits."""

    def __init__(self, random):
        self.random = random
        self.comments = {}

    def comment(self, owner, key=None):
        if self.random.random() < 0.5:
            return ""
        text = f"# note {len(self.comments)}."
        self.comments[text] = owner, key
        return f"  {text}"

    def scalar(self, text):
        styles = [json.dumps(text, ensure_ascii=False).replace("\u2028", "\\L")]
        if text.isprintable():
            styles.append("'{}'".format(text.replace("'", "''")))
        if re.fullmatch(r"[a-m][\w -]*", text):
            styles += [text] * 3
        return self.random.choice(styles)

    def flow(self, value):
        if isinstance(value, str):
            return self.scalar(value)
        if isinstance(value, list):
            return f"[{', '.join(map(self.flow, value))}]"
        pad = self.random.choice(["", " "])
        return "{" + pad + ", ".join(f"{k}: {self.flow(v)}" for k, v in value.items()) + pad + "}"

    def mapping(self, data, margin):
        lines = []
        for key, value in data.items():
            if lines and (above := self.comment(None)):
                lines.append(margin + above.strip())
            lines += self.pair(data, key, value, margin)
        return lines

    def pair(self, owner, key, value, margin):
        note, roll = self.comment(owner, key), self.random.random()
        if key == "prompt" and roll < 0.6 and "\u2028" not in value:
            header = self.random.choice(["|", "|-"] if "\n" in value else ["|", ">-", ">"])
            body = [f"{margin}   {line}".rstrip() for line in value.split("\n")]
            return [f"{margin}{key}: {header}{note}", *body]
        if key not in ("nodes", "edges") or roll < 0.15:
            return [f"{margin}{key}: {self.flow(value)}{note}"]
        if roll < 0.35:
            commas = [","] * (len(value) - 1) + [self.random.choice(["", ","])]
            rows = zip(value, commas, strict=True)
            lines = [f"  {self.flow(each)}{comma}{self.comment(each)}" for each, comma in rows]
            return [f"{key}: [{note}", *lines, "  ]"]
        dash = self.random.choice(["- ", "  - ", "    -   "])
        return [f"{key}:{note}", *(line for each in value for line in self.item(each, dash))]

    def item(self, data, dash):
        lines = [""] * self.random.randint(0, 1) + [self.comment(None).strip()]
        if self.random.random() < 0.4:
            return [*lines, dash + self.flow(data) + self.comment(data)]
        known = set(self.comments)
        first, *rest = self.mapping(data, " " * len(dash))
        for text in self.comments.keys() - known:
            self.comments[text] = data, self.comments[text][1]
        return [*lines, dash + first.lstrip(), *rest]


def random_workflow(random):
    ids = [f"a{n}" for n in range(random.randint(2, 5))]
    nodes = [{"id": each, "type": "prompt"} for each in ids]
    for node in nodes:
        extra = random.sample(["label", "prompt"], random.randint(0, 2))
        pairs = [*node.items(), *((key, random.choice(TEXTS)) for key in extra)]
        node.clear()
        node.update(random.sample(pairs, len(pairs)))
    edges = [{"from": random.choice(ids), "to": random.choice(ids), "when": "fail"} for _ in ids]
    pairs = [("id", "flow"), ("name", "Flow"), ("start", "a0"), ("nodes", nodes), ("edges", edges)]
    return dict(random.sample(pairs, len(pairs)))


def edit_both(random, source, data, number):
    """Make one edit in the text and in the data. Returns the (part, key) pairs that it removed."""
    nodes, edges = data["nodes"], data["edges"]
    node, text = random.choice(nodes), random.choice(TEXTS)
    index = random.randrange(len(edges)) if edges else None
    match random.choice(
        ["root", "set", "set", "clear", "paths", "add", "rename", "delete", "edge"]
    ):
        case "root":
            key = random.choice(["name", "description", "version"])
            graph.set_workflow_field(source, key, text)
            data[key] = text
        case "set":
            key = random.choice(["label", "prompt", "charter"])
            graph.set_node_field(source, node["id"], key, text)
            node[key] = text
        case "clear":
            key = random.choice(["label", "prompt"])
            graph.set_node_field(source, node["id"], key, "")
            node.pop(key, None)
            return [(node, key)]
        case "paths":
            node["declared_output_paths"] = paths = random.sample(TEXTS, random.randint(1, 3))
            graph.set_node_field(source, node["id"], "declared_output_paths", paths)
        case "add":
            new = {"id": f"b{number}", "type": "prompt", "prompt": text}
            graph.add_node(source, new, after=node["id"])
            nodes.insert(nodes.index(node) + 1, new)
        case "rename":
            old, new = node["id"], random.choice(["c", "no: ", "7, "]) + str(number)
            graph.rename_node(source, old, new)
            for part, key in [(data, "start"), (node, "id"), *((e, k) for e in edges for k in e)]:
                if part.get(key) == old:
                    part[key] = new
        case "delete" if len(nodes) > 1 and node["id"] != data["start"]:
            graph.delete_node(source, node["id"])
            gone = [node, *(edge for edge in edges if node["id"] in edge.values())]
            nodes.remove(node)
            edges[:] = [edge for edge in edges if edge not in gone]
            return [(part, ...) for part in gone]
        case "edge" if edges and random.random() < 0.4:
            graph.delete_edge(source, index)
            return [(edges.pop(index), ...)]
        case "edge" if edges and random.random() < 0.5:
            graph.set_edge_field(source, index, "to", node["id"])
            edges[index]["to"] = node["id"]
        case "edge":
            edge = {"from": node["id"], "to": random.choice(nodes)["id"], "when": "revise"}
            edges.insert(graph.add_edge(source, Edge(*edge.values())), edge)
    return []


def as_data(text):
    """Read by PyYAML's own typed loader, so that `no` or `17:30` left unquoted would show."""

    def trimmed(value):
        if isinstance(value, dict):
            return {key: trimmed(each) for key, each in value.items()}
        return [*map(trimmed, value)] if isinstance(value, list) else value.rstrip("\n")

    return trimmed(yaml.load(text, yaml.CSafeLoader))


@pytest.mark.parametrize(
    "seeds", [range(60), pytest.param(range(60, 400), marks=pytest.mark.slow)], ids=str
)
def test_edits_mean_what_they_mean_on_plain_data_and_keep_untouched_comments(seeds):
    for random in map(Random, seeds):
        data, author = random_workflow(random), Author(random)
        bom, newline = random.choice(["", "\ufeff"]), random.choice(["\n", "\r\n"])
        ending = random.choice(["", newline])
        text = bom + newline.join(author.mapping(data, "")) + ending
        removed = []
        for number in range(12):
            source = Source(text)
            removed += edit_both(random, source, data, number)
            text = source.text
            assert as_data(text) == data
        kept = [
            comment
            for comment, (owner, key) in author.comments.items()
            if not any(owner is part and gone in (key, ...) for part, gone in removed)
        ]
        assert [each for each in re.findall(r"# note \d+\.", text) if each in kept] == kept
        assert text.startswith("\ufeff") == bool(bom)
        assert set(re.findall(r"\r?\n", text)) == {newline}


@pytest.mark.parametrize("entry", built_in_workflows(), ids=lambda entry: entry.id)
def test_a_step_put_into_a_built_in_and_deleted_again_leaves_the_text_as_it_was(entry):
    for node in entry.workflow.nodes:
        source = Source(entry.text)
        with suppress(CannotEdit):
            added = steps.add_next_step(source, PRESETS["prompt"], node.id)
            assert load(source.text).errors == ()
            graph.delete_node(source, added)
        schedule.add_schedule(source)
        schedule.remove_schedule(source)
        assert source.text == entry.text
