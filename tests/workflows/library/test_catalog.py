import pytest

from projects.squads import binding
from tests.workflows.sources import valid
from workflows.language import Meaning, dump, grammar, meaning
from workflows.library.entries import built_in_templates, built_in_workflows

ENTRIES = {entry.id: entry for entry in built_in_workflows()}

# The success path of each, and the step to which its gates send rework.
SHAPES = {
    "default": ("agent rai review merge push-pr scribe done", "agent"),
    "agent-evaluation": ("eval-setup eval-run eval-collect report safety-gate done", "eval-setup"),
    "bug-fix": ("triage fix build-test verify rai-check human-review done", "fix"),
    "content-authoring": ("research draft rai-check edit human-review done", "draft"),
    "incident-response": (
        "triage mitigate build-test verify review-gate merge push-pr postmortem done",
        "mitigate",
    ),
    "infra-ops": (
        "plan implement build-test rai-check validate-gate infra-review human-review done",
        "implement",
    ),
    "pm-discovery": (
        "discovery-fan-out customer-signal-research discovery-fan-in synthesis review "
        "review-gate done",
        "synthesis",
    ),
    "software-delivery": (
        "plan implement build-test rai-check test-gate rubberduck code-review review-gate done",
        "implement",
    ),
}


def test_the_catalog_holds_the_default_and_eight_more():
    assert list(ENTRIES) == ["default", *sorted({*SHAPES, "pull-request-review"} - {"default"})]


@pytest.mark.parametrize("workflow_id", SHAPES)
def test_a_built_in_keeps_its_published_shape(workflow_id):
    workflow = valid(ENTRIES[workflow_id].text)
    path = [workflow.start]
    while node := workflow.follow(path[-1]):
        path.append(node.id)
    [producer] = {edge.target for edge in workflow.edges if meaning(edge.when) is Meaning.REWORK}
    assert (" ".join(path), producer) == SHAPES[workflow_id]


@pytest.mark.parametrize("workflow_id", SHAPES)
def test_a_built_in_briefs_every_agent_and_states_every_outcome(workflow_id):
    for node in ENTRIES[workflow_id].workflow.nodes:
        assert bool(node.prompt) == (node.type in ("prompt", "peer_review"))
        assert bool(node.outcome) == (node.type == "terminal")
        assert all(path in node.prompt for path in node.declared_output_paths)


@pytest.mark.parametrize("workflow_id", SHAPES)
def test_a_built_in_round_trips(workflow_id):
    workflow = ENTRIES[workflow_id].workflow
    assert valid(dump(workflow)) == workflow


@pytest.mark.parametrize(
    "entry", [*built_in_workflows(), *built_in_templates()], ids=lambda entry: entry.id
)
def test_a_built_in_is_brief_and_no_reviewer_can_write(entry):
    for node in entry.workflow.nodes:
        assert len(node.prompt) / 4 <= (90 if entry.id == "default" else 150)
        assert (node.type, node.role) != ("prompt", "review")


def test_the_squad_and_the_language_agree_on_what_is_only_a_lane():
    assert set(grammar.LANE_LABELS) == binding.LANE_LABELS
