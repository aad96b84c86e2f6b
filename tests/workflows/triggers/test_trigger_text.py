import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from projects.base.yaml import Source
from tests.support.workflows import notes
from workflows.language import EventTrigger, Predicate, load
from workflows.triggers.text import set_trigger

values = st.sampled_from(["bug", "no", "1.10", "a: b", "#x", "[ü]"])
conditions = st.recursive(
    st.builds(Predicate, st.sampled_from(["has_label", "base_branch"]), values),
    lambda inner: (
        st.lists(inner, min_size=1, max_size=3).map(lambda c: Predicate("or", operands=tuple(c)))
        | inner.map(lambda c: Predicate("not", operands=(c,)))
    ),
    max_leaves=4,
)
triggers = st.lists(conditions, max_size=3).map(
    lambda chosen: EventTrigger("github.pull_request", tuple(chosen))
)


@pytest.mark.parametrize(
    "root",
    [
        "",
        "trigger: {type: event, event_name: github.issues, if: [hasLabel: {label: a}]}\n",
        "triggers:\n- type: event\n  event_name: github.issues\n  if:\n  - has_label: {label: a}\n",
    ],
)
@settings(max_examples=15)
@given(st.lists(triggers, min_size=2, max_size=2))
def test_any_trigger_can_replace_any_other_and_the_rest_stays(root, sequence):
    source = Source(notes(root=root))
    for trigger in sequence:
        set_trigger(source, trigger)
        assert load(source.text).workflow.triggers == (trigger,)
        assert source.text.startswith(notes() + root.partition(":")[0])
