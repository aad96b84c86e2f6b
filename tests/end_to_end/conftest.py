import pytest

from tests.support.runs import agreeable


@pytest.fixture
def installation(installation, model):
    """Every command that these tests start reaches the scripted model."""
    model.respond_with(agreeable)
    installation.environment |= model.environment()
    return installation
