import pytest

from tests.support.workflows import notes
from workflows.blueprints import actions, exchange


@pytest.fixture
def document():
    """A blueprint with a bespoke role and a workflow of its own."""
    return {
        "name": "Archive",
        "roster": ["writer", "archivist", "editor", "writer"],
        "bespoke_roles": [{"id": "archivist", "title": "Archivist", "charter": "Keep it all.\n"}],
        "workflows": ["notes", "content-authoring", "agent-evaluation"],
        "generated_workflow_yaml": notes(node="role: archivist"),
        "sandbox_profile": "restricted",
    }


@pytest.fixture
def blueprint(owner, document):
    return actions.create_blueprint(owner, exchange.read(document).definition)
