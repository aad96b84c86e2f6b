import pytest


@pytest.mark.parametrize("part", ["workflow", "node"])
@pytest.mark.parametrize(
    ("field", "value", "written"),
    [
        ("compaction", "false", "compaction: false"),
        ("terse", "true", "terse: true"),
        ("max_turns", "12", "max_turns: 12"),
        ("reasoning_effort", "low", "reasoning_effort: low"),
        ("guardrails", ["secrets", "pii"], "guardrails: [secrets, pii]"),
    ],
)
def test_the_inspector_sets_and_clears_an_option(draft, do, part, field, value, written):
    before, where = draft.text, {"part": part, "node": "work" if part == "node" else ""}
    assert "1 set" in do("set_field", field=field, value=value, **where).text
    assert written in draft.text
    do("set_field", field=field, value="", **where)
    assert draft.text == before


def test_the_inspector_sets_and_clears_attempts(draft, do):
    before, where = draft.text, {"part": "node", "node": "work"}
    assert "best of 3" in do("set_field", field="attempts", value="3", **where).text
    assert "attempts: 3" in draft.text
    do("set_field", field="attempts", value="", **where)
    assert draft.text == before
