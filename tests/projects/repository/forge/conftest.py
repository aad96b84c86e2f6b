import pytest

from projects.repository.forge.connecting import forge_of
from projects.repository.forge.models import connection_of


@pytest.fixture
def ours(forge, project):
    """The product's side of ``forge``."""
    return forge_of(connection_of(project))
