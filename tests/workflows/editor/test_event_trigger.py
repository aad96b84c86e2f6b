from tests.support.workflows import notes

TRIGGER = """\
trigger:
  type: event
  event_name: github.issues.opened  # For triage.
  if:
    - not: {has_label: {label: spam}}
"""


def test_an_event_edit_changes_one_line_of_a_draft_that_is_not_valid_yet(draft, do):
    do("retype", text=notes(root=TRIGGER).replace("to: done", "to: nowhere"))
    text = draft.text
    assert "Not has label “spam”" in do("choose_event").text
    do("set_event", event="issues", action="labeled", **{"test-0": "kept-0"})
    assert draft.text == text.replace("opened", "labeled")


def test_a_trigger_with_errors_is_left_for_the_yaml_tab(draft, do):
    do("retype", text=notes(root=TRIGGER.replace("has_label", "has_lable")))
    text = draft.text
    assert "Fix the trigger in the YAML first" in do("set_event", event="push").text
    assert draft.text == text


def test_each_editor_removes_only_its_own_trigger(draft, do):
    do("retype", text=notes(root=TRIGGER))
    assert do("add_schedule").text.count("data-slot") == 5
    do("remove_event")
    assert [trigger.type for trigger in draft.loaded.workflow.triggers] == ["schedule"]
