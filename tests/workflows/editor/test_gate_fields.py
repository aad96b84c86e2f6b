import pytest

from workflows.language import Limits


@pytest.mark.parametrize(("typed", "writes"), [("docs/\n*.md", ("docs/", "*.md")), ("[]", ())])
def test_the_inspector_tells_no_files_from_any_file(draft, do, typed, writes):
    before, where = draft.text, {"part": "node", "node": "work", "field": "writes"}

    assert f"{typed}</textarea>" in do("set_field", value=typed, **where).text
    assert draft.loaded.workflow.node("work").writes == writes

    do("set_field", value="", **where)
    assert draft.text == before


def test_the_inspector_lowers_limits_and_clears_them(draft, do):
    before = draft.text

    do("set_field", part="workflow", field="fixer_rounds", value="0")
    shown = do("set_field", part="workflow", field="code_strikes", value="1").text
    assert draft.loaded.workflow.limits == Limits(code_strikes=1, fixer_rounds=0)
    assert '<option value="0" selected>' in shown

    for name in ("fixer_rounds", "code_strikes"):
        do("set_field", part="workflow", field=name, value="")
    assert draft.text == before
