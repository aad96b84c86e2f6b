"""The grammar as plain data, for clients that write workflows."""

from collections.abc import Iterable
from itertools import product
from typing import Any

from projects.base.yaml import reading
from workflows.language import grammar, trigger_grammar
from workflows.language.fields import Field, Kind
from workflows.language.verdicts import MEANINGS

TEXTS = (Kind.LINE, Kind.TEXT, Kind.NODE_ID)
LISTS = (Kind.LIST, Kind.RECORDS, Kind.VERDICTS, Kind.PATHS, Kind.NAMES, Kind.GLOBS)


def describe_grammar() -> dict[str, Any]:
    return {
        "grammar_version": grammar.VERSION,
        "format": "yaml",
        "root": {
            **_fields(grammar.ROOT_FIELDS.values()),
            "maximum_document_characters": reading.MAX_DOCUMENT_CHARACTERS,
            "maximum_nodes": grammar.ROOT_FIELDS["nodes"].limit,
            "maximum_edges": grammar.ROOT_FIELDS["edges"].limit,
            "maximum_triggers": grammar.ROOT_FIELDS["triggers"].limit,
            "maximum_depth": reading.MAX_DEPTH,
            "maximum_values": reading.MAX_VALUES,
        },
        "node_fields": {
            **_fields(grammar.NODE_FIELDS.values()),
            "maximum_prompt_characters": grammar.NODE_FIELDS["prompt"].limit,
            "maximum_charter_characters": grammar.NODE_FIELDS["charter"].limit,
            "lane_labels": list(grammar.LANE_LABELS),
            "pull_request_placeholders": list(grammar.PLACEHOLDERS),
        },
        "node_types": [_node_type(node_type) for node_type in grammar.NODE_TYPES.values()],
        "edge": {
            **_fields(grammar.EDGE_FIELDS.values()),
            "conditions_are_case_sensitive": False,
            "meanings": {when: meant.value for when, meant in MEANINGS.items() if when},
            "transitions": _transitions(),
        },
        "stage": _fields(grammar.STAGE_FIELDS.values()),
        "limits": _fields(grammar.LIMIT_FIELDS.values()),
        "triggers": _triggers(),
        "compatibility": {
            "legacy_loading_only": True,
            "check_gate_id_matching": (
                "A check without gate_kind takes it from its id, "
                "ignoring letter case, spaces, hyphens and underscores."
            ),
            "check_gate_id_fallbacks": dict(grammar.GATE_KIND_BY_NODE_ID),
        },
    }


def _fields(fields: Iterable[Field]) -> dict[str, Any]:
    fields = list(fields)
    return {
        "required_fields": [field.name for field in fields if field.required],
        "optional_fields": [field.name for field in fields if not field.required],
        "fields": [_field(field) for field in fields],
    }


def _field(field: Field) -> dict[str, Any]:
    described: dict[str, Any] = {"name": field.name, "kind": field.kind.value, "help": field.help}
    if field.kind in TEXTS:
        described["maximum_characters"] = field.limit
    if field.kind in LISTS:
        described["maximum_items"] = field.limit
    if field.bounds:
        described["minimum"], described["maximum"] = field.bounds
    if field.choices:
        described["choices"] = list(field.choices)
    if field.parts:
        described["item"] = _fields(field.parts.values())
    return described


def _node_type(node_type: grammar.NodeType) -> dict[str, Any]:
    used = node_type.used_fields
    required = [n for n in used if grammar.NODE_FIELDS[n].required or n in node_type.required]
    return {
        "yaml_type": node_type.name,
        "api_type": node_type.api_name,
        "label": node_type.label,
        "group": node_type.group,
        "help": node_type.help,
        "authorable": node_type.authorable,
        "runtime_bindable": True,
        "can_start": node_type.can_start,
        "runtime_kinds": list(node_type.runtime_kinds),
        "required_fields": required,
        "optional_fields": [name for name in used if name not in required],
        "allowed_gate_kinds": list(grammar.GATE_KINDS) if "gate_kind" in used else [],
        "verdicts": {
            kind: list(node_type.verdicts or grammar.RUNTIME_KINDS[kind].verdicts)
            for kind in node_type.runtime_kinds
        },
    }


def _transitions() -> list[dict[str, Any]]:
    return [
        {
            "from_kind": source,
            "to_kind": target,
            "unconditional": "" in conditions,
            "when": [when for when in conditions if when],
        }
        for source, target in product(grammar.RUNTIME_KINDS, repeat=2)
        if (conditions := grammar.transitions(source, target))
    ]


def _triggers() -> dict[str, Any]:
    return {
        "types": list(trigger_grammar.TRIGGER_FIELDS),
        "schedule_intervals": list(trigger_grammar.INTERVALS),
        "review_states": list(trigger_grammar.REVIEW_STATES),
        "ref_match_modes": list(trigger_grammar.REF_MATCH_MODES),
        "predicate_types": list(trigger_grammar.PREDICATE_NAMES),
        "github_events": list(trigger_grammar.GITHUB_EVENTS),
        "schedule": _fields(trigger_grammar.SCHEDULE_FIELDS.values()),
        "event": _fields(trigger_grammar.EVENT_FIELDS.values()),
        "predicates": [
            {
                "yaml_type": predicate.name,
                "api_type": predicate.api_name,
                "events": list(predicate.events),
                **_fields(predicate.fields.values()),
            }
            for predicate in trigger_grammar.PREDICATE_TYPES.values()
        ],
    }
