import pytest

from tests.workflows.sources import valid
from workflows.editor.actions import retype
from workflows.language.context.references import DATA_FIELDS, PROSE_FIELDS

TEXT = """\
id: tidy
name: Tidy
start: look
inputs:
  - { key: topic }
  - { key: path }
nodes:
  - id: look
    type: prompt
    charter: You know {{topic}}.
    prompt: |
      The topic is {{ topic }}.  # Not a comment
      \\{{ topic }} stays, and so does {{ path }}.
    outputs: [{ key: areas, type: list }]
  - { id: read, type: action, tool: read_file, save_as: notes }
  - { id: if, type: condition, key: notes.size, value: "{{ topic }}" }
  - { id: each, type: fan_out, for_each: "{{ areas }}" }
  - id: one
    type: prompt
    declared_output_paths: ["{{ topic }}/{{ item }}.md"]  # One for each
    overwrite: true
  - { id: join, type: fan_in }
  - { id: call, type: workflow, workflow: default, inputs: { topic: "{{ topic }}" } }
  - { id: say, type: action, tool: read_file, params: { path: "{{ areas.0 }}" } }
  - { id: ask, type: check, gate_kind: human-review, branches: [approved], question: "{{ notes }}" }
  - { id: pr, type: open_pull_request, title: "On {{ topic }}", body: "{{ notes.text }}" }
  - { id: done, type: terminal }
edges:
  - { from: look, to: read }
  - { from: read, to: if }
  - { from: if, to: each, when: "yes" }
  - { from: if, to: done, when: "no" }
  - { from: each, to: one }
  - { from: one, to: join }
  - { from: join, to: call }
  - { from: call, to: say }
  - { from: say, to: ask }
  - { from: ask, to: pr, when: approved }
  - { from: pr, to: done }
"""


@pytest.fixture
def rename(draft, do, contributor):
    def post(value, text=TEXT, field="key", **where):
        retype(contributor, draft, draft.revision, text)
        answer = do("set_field", field=field, value=value, **where)
        return answer, draft.text.removeprefix("\ufeff").replace("\r\n", "\n")

    return post


def test_the_sample_has_a_reference_in_every_field_that_takes_one():
    assert all(f" {name}:" in TEXT for name in (*PROSE_FIELDS, *DATA_FIELDS))


def test_an_inputs_references_follow_it_and_nothing_else_changes(rename):
    _, text = rename("theme", part="inputs-0")

    expected = TEXT.replace("key: topic", "key: theme").replace("{{topic", "{{theme")
    assert text == expected.replace("{{ topic", "{{ theme").replace("\\{{ theme", "\\{{ topic")
    valid(text)


@pytest.mark.parametrize(
    ("old", "where"),
    [
        ("areas", {"part": "outputs-0", "node": "look"}),
        ("notes", {"part": "node", "node": "read", "field": "save_as"}),
    ],
)
def test_a_steps_results_are_followed_into_their_parts_and_into_conditions(rename, old, where):
    assert rename("found", **where)[1] == TEXT.replace(old, "found")


def test_a_parameter_that_was_taken_by_its_name_is_still_given(rename):
    _, text = rename("file", part="inputs-1")
    assert valid(text).node("read").params == {"path": "{{ file }}"}


def test_steps_that_another_gives_the_old_name_keep_it(rename):
    shared = TEXT.replace("type: list }]", "type: list }, { key: topic }]")
    workflow = valid(rename("theme", shared, part="inputs-0")[1])
    assert workflow.node("look").charter == "You know {{theme}}."
    assert workflow.node("pr").title == "On {{ topic }}"


@pytest.mark.parametrize("name", ["", "two words", "task", "path"])
def test_a_name_that_references_could_not_follow_is_refused(rename, name):
    answer, text = rename(name, part="inputs-0")
    assert (answer.status_code, text) == (422, TEXT)
