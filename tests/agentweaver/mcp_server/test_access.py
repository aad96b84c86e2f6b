import pytest

from tests.support.mcp import check_access


@pytest.mark.slow
def test_an_outsider_finds_nothing_and_a_viewer_changes_nothing(mcp, in_review, outsider, viewer):
    check_access(mcp, in_review, outsider, viewer)
