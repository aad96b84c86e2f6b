"""The other files that a repository or an upload brings are read, or refused with the cause."""

import re

from django.db import transaction

from memory.mirror.importing import import_inbox
from memory.mirror.inbox_file import FOLDER
from projects.settings.document import InvalidSettings
from projects.settings.parsing import parse
from tests.support.damage import damaged, fuzzed
from workflows.skills.document import read_skill

PROPOSAL = """---
agent: vega
slug: use-utc
type: scope
title: Use UTC
---

Store every time: in UTC.

**Rationale:** Clocks change.
"""
SETTINGS = """setup: [npm ci]
copy: [.env]
checks:
  default: [npm test]
preview: {command: npm start, path: /health, timeout_seconds: 30}
max_turns: 20
fallback_model: openai:small
budget: {tokens_per_run: 5000000, usd_per_run: 10}
sandbox:
  network_enabled: false
  destructive_command_patterns: [drop]
  max_output_bytes: 4096
"""
SKILL = """---
name: triage
description: Sorts bugs.
allowed-tools: Read Bash(git:*)
metadata:
  tags: [bugs]
---
Reproduce it first.
"""


@fuzzed(examples=100)
def test_a_damaged_proposal_is_filed_once_or_named_and_the_next_is_still_read(
    owner, project, random
):
    folder = project.path / FOLDER
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "a.md").write_bytes(damaged(random, [PROPOSAL]).encode())
    (folder / "b.md").write_text(PROPOSAL.replace("Clocks change", "A sound neighbour"))

    with transaction.atomic():
        first, second = import_inbox(owner, project), import_inbox(owner, project)
        transaction.set_rollback(True)

    assert first.entries[-1].rationale == "A sound neighbour."
    assert len(first.entries) + len(first.problems) == 2
    assert {entry.status for entry in first.entries} == {"pending"}
    assert all(0 < len(reason.encode()) < 2000 for reason in first.problems.values())
    assert (second.entries, second.problems) == ([], first.problems)


@fuzzed(examples=100)
def test_damaged_settings_are_read_or_refused(random):
    try:
        settings, _ = parse(damaged(random, [SETTINGS]))
    except InvalidSettings as refusal:
        assert 0 < len(refusal.message.encode()) < 2000  # noqa: PT017
    else:
        assert not re.search(r"\\x00|\\ud8|=(nan|inf)\b", repr(settings), re.IGNORECASE)


@fuzzed(examples=100)
def test_a_damaged_skill_is_read_or_explained(random):
    skill = read_skill("triage", damaged(random, [SKILL], ["tags", "license"]).encode())

    assert skill.errors or skill.description
    assert "\0" not in "".join([skill.description, *skill.tags, *(skill.allowed_tools or ())])
    assert all(problem.remedy and str(problem).encode() for problem in skill.problems)
