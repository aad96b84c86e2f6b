import pytest

from workflows.library.entries import DIRECTORY


@pytest.fixture
def folder(checkout):
    """The project's workflow folder."""
    (checkout.path / DIRECTORY).mkdir(parents=True)
    return checkout.path / DIRECTORY
