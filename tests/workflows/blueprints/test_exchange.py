import json

import pytest

from tests.support.workflows import notes
from workflows.blueprints import exchange
from workflows.blueprints.catalog import built_in_blueprints
from workflows.blueprints.checking import InvalidBlueprint

OLDER = {
    "id": "blueprint-software-development",
    "name": "Software",
    "roster": ["lead-architect", "qa-engineer"],
    "workflow": "default",
    "review_policy": "default",
    "sandbox_profile": "default",
}
TEXT = json.dumps(OLDER, indent=2)


@pytest.mark.parametrize("blueprint_id", built_in_blueprints())
def test_a_built_in_staffs_its_workflows_and_survives_export(blueprint_id):
    definition = built_in_blueprints()[blueprint_id].definition

    assert exchange.read(exchange.export(definition)) == (definition, [])


def test_everything_in_a_blueprint_survives_export(document):
    document |= {
        "additional_workflow_yaml": [notes("more").replace("\n", "\r\n")],
        "review_gates": ["rubberduck"],
        "sandbox": {"destructive_command_patterns": ["terraform"], "network_enabled": True},
    }
    definition = exchange.read(document).definition

    assert definition.workflow_ids[-1] == "more"
    assert exchange.read_file(json.dumps(exchange.export(definition)).encode())[0] == definition


@pytest.mark.parametrize(
    "content",
    [
        TEXT.encode(),
        TEXT.replace("\n", "\r\n").encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        f"// Ours\n{TEXT.rstrip().removesuffix('}')}, /* no more */ }}".encode(),
        TEXT.replace("sandbox_profile", "sandboxProfile").replace("qa-e", " QA-E").encode(),
        json.dumps({"blueprint": {**OLDER, "workflows": None, "bespoke_roles": None}}).encode(),
    ],
)
def test_an_older_file_reads_the_same_however_it_was_saved(content):
    definition, warnings = exchange.read_file(content)

    assert [seat.id for seat in definition.roster] == ["lead-architect", "qa-engineer"]
    assert (definition.workflow_ids, definition.review_gates, warnings) == (
        ("default",),
        ("rai",),
        [],
    )


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"name": " "}, "needs a name"),
        ({"roster": []}, "roster needs 1 to"),
        ({"roster": "writer"}, "roster: Input should be a valid list"),
        ({"roster": ["qa-enginer"]}, "Did you mean 'qa-engineer'?"),
        ({"roster": ["scribe"]}, "Every squad has it already"),
        ({"bespoke_roles": [{"id": "review", "title": "R", "charter": "C"}]}, "is reserved"),
        ({"bespoke_roles": [{"id": "x", "title": "X", "charter": ""}]}, "The charter of X"),
        ({"workflow": "bugfix"}, "Did you mean 'bug-fix'?"),
        ({"workflow": None}, "needs 1 to 40 workflows"),
        ({"generated_workflow_yaml": "id: x\nname: X"}, "In the workflow 'x': Line 1"),
        ({"generated_workflow_yaml": notes(".x")}, "cannot name a file"),
        ({"generated_workflow_yaml": "#" * 600_000}, "512 KiB"),
        ({"additional_workflow_yaml": [notes(), notes()]}, "Two of its workflows"),
        ({"sandbox_profile": "open"}, "'default' or 'restricted'"),
        ({"sandbox": {"destructive_command_patterns": ["("]}}, "destructive_command_patterns"),
        ({"Name": "Other"}, "name is given twice"),
        ({"name": "a\0b"}, "NUL"),
    ],
)
def test_a_fault_is_named(change, words):
    with pytest.raises(InvalidBlueprint) as invalid:
        exchange.read_file(json.dumps(OLDER | change).encode())

    assert words in invalid.value.message


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"sandbox_profil": "restricted"}, "Did you mean 'sandbox_profile'?"),
        ({"sandbox": {"direct": True}}, "'direct' is ignored"),
        ({"skill_bindings": [{"role_id": "writer"}]}, "no skills"),
        ({"review_policy": "strict"}, "the default one applies"),
        ({"workflows": ["bug-fix", "code-review"]}, "no longer built in"),
        ({"workflows": ["infra-ops"]}, "needs devops-engineer, security-engineer"),
    ],
)
def test_what_has_no_effect_is_said(change, words):
    [warning] = exchange.read(OLDER | change).warnings

    assert words in warning


def test_a_file_in_a_legacy_encoding_is_refused_with_the_remedy():
    with pytest.raises(InvalidBlueprint, match="Save it as UTF-8"):
        exchange.read_file('{"name": "Café"}'.encode("latin-1"))
