"""Reads the fields that say whether a workflow may start, from where, and with whose token."""

import re
from typing import Any

from projects.base.yaml.problems import quoted
from workflows.language.records import Record

NAMES = ("active", "template", "from_template", "base_branch", "credential")
# What `git check-ref-format --branch` refuses, and the names that runs' own branches have.
_NOT_A_BRANCH = re.compile(
    r"[\s~^:?*\[\\]|\.\.|@\{|//|(^|/)\.|\.lock(/|$)|[/.]$|^[-/]|^(HEAD|@)$|^(refs|agentweaver)/"
)
_GITHUB_TOKEN = re.compile(r"(gh[pousr]|github_pat)_\w{20,}")


def read_standing(root: Record) -> dict[str, Any]:
    values = {name: root.values[name] for name in NAMES if name in root.values}
    if _NOT_A_BRANCH.search(branch := values.get("base_branch", "")):
        message = f"{quoted(branch)} is not a branch that a run can start from."
        root.error("base_branch", "invalid_value", message, "Use a name such as release/2.x.")
    if _GITHUB_TOKEN.search(values.get("credential", "")):
        message = "'credential' holds a token, and takes only a name."
        remedy = "Revoke this one. Store a new one in the project's settings, under GitHub."
        root.error("credential", "secret_in_workflow", message, remedy)
    return values
