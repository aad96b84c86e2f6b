import pytest

from tests.support.mcp import mcp  # noqa: F401
from tests.support.runs import agreeable
from tests.support.world import world  # noqa: F401


@pytest.fixture
def installation(installation, model):
    """Every command that these tests start reaches the scripted model."""
    model.respond_with(agreeable)
    installation.environment |= model.environment()
    return installation
