"""The workflow language: YAML in, a checked graph or a list of problems out. No Django here."""

from projects.base.yaml.problems import Problem, Severity
from projects.base.yaml.reading import MAX_DOCUMENT_BYTES
from workflows.language.description import describe_grammar
from workflows.language.dumping import dump
from workflows.language.model import (
    Edge,
    EventTrigger,
    Input,
    Limits,
    Node,
    Output,
    Predicate,
    Schedule,
    Stage,
    Trigger,
    Workflow,
)
from workflows.language.options import AgentOptions
from workflows.language.reading.loading import Loaded, load
from workflows.language.verdicts import Meaning, meaning

__all__ = [
    "MAX_DOCUMENT_BYTES",
    "AgentOptions",
    "Edge",
    "EventTrigger",
    "Input",
    "Limits",
    "Loaded",
    "Meaning",
    "Node",
    "Output",
    "Predicate",
    "Problem",
    "Schedule",
    "Severity",
    "Stage",
    "Trigger",
    "Workflow",
    "describe_grammar",
    "dump",
    "load",
    "meaning",
]
