import re
from datetime import UTC, datetime

import pytest
import yaml

from runs.actions import answer_question, follow_up_run, fork_run, retry_run, start_run
from runs.models import Run
from tests.support.model_server import call, fail, say
from tests.support.runs import agreeable, review, work, write
from workflows.library.entries import Entry

pytestmark = pytest.mark.whole_runs


def for_each(items, *, fan_out=None, branch=None, fan_in=None, **root):
    each = {"id": "each", "type": "prompt", "label": "Study", "prompt": "Study {{ item }}."}
    document = {
        "id": "many",
        "name": "Many",
        "start": "out",
        "nodes": [
            {"id": "out", "type": "fan_out", "for_each": items, **(fan_out or {})},
            each | {"declared_output_paths": ["notes/{{ item }}.md"]} | (branch or {}),
            {"id": "join", "type": "fan_in", **(fan_in or {})},
            {"id": "sum", "type": "prompt", "prompt": "Sum up."},
            {"id": "done", "type": "terminal"},
        ],
        "edges": [
            {"from": a, "to": b}
            for a, b in (("out", "each"), ("each", "join"), ("join", "sum"), ("sum", "done"))
        ],
    }
    return Entry.from_text(yaml.safe_dump(document | root), "many.yaml")


class Students:
    """Each writes the file that it is told to, unless ``does`` has other replies for that file."""

    def __init__(self):
        self.does, self.content = {}, "Found."

    def __call__(self, request):
        if not (told := re.search(r"You must write (.+)\. That and", request.text)):
            return agreeable(request)
        replies = self.does.get(told[1], [write(told[1], self.content)])
        turn = sum(role == "assistant" for role, _ in request.messages)
        return replies[turn] if turn < len(replies) else say(f"About {told[1]}")


@pytest.fixture
def students(start, model):
    model.respond_with(students := Students())
    return students


def landed(checkout):
    return checkout.git("show", "--name-only", "--format=").splitlines()


def summing(model):
    return next(request.text for request in model.requests if "Sum up." in request.last)


def test_the_branch_runs_once_for_each_item(start, students, owner, checkout, model):
    run = review(owner, work(start(for_each(["b", "a c", "https://x.example/y?z"]))))

    assert run.status == "merged"
    assert landed(checkout) == ["notes/a c.md", "notes/b.md", "notes/https-x.example/y-z.md"]
    assert re.findall(r"About (.+)", summing(model))[:2] == ["notes/b.md", "notes/a c.md"]
    [first, *_] = (request.text for request in model.requests if "notes/b.md" in request.text)
    assert "x.example" not in first


@pytest.mark.parametrize("value", ["a\r\n\r\n b\r\n", '["a", "b"]'])
def test_a_reference_gives_its_lines_or_its_json_list(start, students, owner, project, value):
    entry = for_each("{{ names }}", inputs=[{"key": "names"}])

    run = work(start_run(owner, project, "Study", entry, inputs={"names": value}))

    assert [each.item for each in run.plans.get().subtasks.all()] == ["a", "b"]


def test_outputs_of_the_items_become_a_list(start, model):
    def respond(request):
        if "submit_result" not in request.tools:
            return agreeable(request)
        return call("submit_result", outputs={"size": 1 + ("beta" in request.text)}, report="So.")

    model.respond_with(respond)
    outputs = {"outputs": [{"key": "size", "type": "number"}], "declared_output_paths": []}

    run = work(start(for_each(["alpha", "beta"], branch=outputs)))

    assert run.context == {"size": [1, 2]}


def test_no_more_work_at_once_than_max_parallel(start, students, owner):
    asking = [call("ask_question", question="Now?")]
    students.does = {f"notes/{n}.md": [*asking, write(f"notes/{n}.md", n)] for n in "abc"}
    run = work(start(for_each(list("abc"), fan_out={"max_parallel": 2})))
    assert run.children.count() == 2

    child = run.children.get(subtask__key="2")
    answer_question(owner, child, child.pending_request().pk, "Yes")

    assert (work(run).children.count(), run.children.unfinished().count()) == (3, 2)


@pytest.mark.parametrize(
    ("names", "reason"),
    [
        ("a\nb\nc\nd", "fan_too_many_items"),
        ("a", "fan_too_few_items"),
        ("a\nA", "fan_output_collision"),
        ("a\n../../b", "fan_output_invalid"),
        ("a\n.git/config", "fan_output_invalid"),
        ("a\n" + "b" * 300, "fan_output_invalid"),
    ],
)
def test_a_list_that_cannot_work_spends_nothing(start, owner, project, model, names, reason):
    limits = {"fan_out": {"max_items": 3}, "fan_in": {"min_successes": 2}}
    entry = for_each("{{ names }}", inputs=[{"key": "names"}], **limits)

    run = work(start_run(owner, project, "Study", entry, inputs={"names": names}))

    assert (run.status_reason, run.children.count(), model.requests) == (reason, 0, [])


def test_an_empty_list_is_no_failure(start, owner, project, model):
    entry = for_each("{{ names }}", inputs=[{"key": "names"}])

    run = work(start_run(owner, project, "Study", entry, inputs={"names": "[]"}))

    assert run.status_reason == "no_changes"
    assert "The list had no items." in summing(model)


def test_a_retry_repeats_only_the_item_that_failed(start, students, owner):
    students.does = {"notes/a.md": [fail(401)]}
    run = work(start(for_each(list("abc"), fan_out={"max_parallel": 1})))
    assert (run.status_reason, run.children.count()) == ("fan_branch_failed", 3)
    students.does = {}

    assert (work(retry_run(owner, run)).status, run.children.count()) == ("awaiting_review", 4)


def test_a_join_takes_the_first_successes_and_stops_the_rest(
    start, students, owner, checkout, model, client
):
    students.does = {"notes/a.md": [call("ask_question", question="?")], "notes/b.md": [fail(401)]}
    entry = for_each(list("abcde"), fan_out={"max_parallel": 2}, fan_in={"min_successes": 2})

    run = review(owner, work(start(entry)))

    assert landed(checkout) == ["notes/c.md", "notes/d.md"]
    ends = dict(run.children.values_list("subtask__item", "status_reason"))
    assert (ends["a"], ends["b"], "e" in ends) == ("not_needed", "model_refused", False)
    assert "- Study: a: not needed\n- Study: b: failed (model_refused)" in summing(model)
    client.force_login(owner)
    assert "Not needed" in client.get(run.get_absolute_url()).text


def test_a_join_with_too_few_successes_fails(start, students):
    students.does = {"notes/a.md": [fail(401)], "notes/b.md": [fail(401)]}

    run = work(start(for_each(list("abc"), fan_in={"min_successes": 2})))

    assert (run.status_reason, run.has_changes) == ("fan_branch_failed", False)


def test_with_overwrite_a_fan_lands_again_and_again(start, students, owner, checkout):
    for students.content in ("One", "Two"):
        run = review(owner, work(start(for_each(["a"], branch={"overwrite": True}))))
        assert (run.status, checkout.git("show", "HEAD:notes/a.md")) == ("merged", students.content)

    assert work(start(for_each(["a"]))).status_reason == "fan_output_collision"


def test_overwrite_replaces_no_folder(start, students, checkout):
    checkout.commit({"notes/a.md/mine": "Mine"})

    run = work(start(for_each(["a"], branch={"overwrite": True})))

    assert run.status_reason == "fan_output_collision"


def test_a_follow_up_may_replace_what_its_run_wrote(start, students, owner):
    run = review(owner, work(start(for_each(["a"]))))
    students.content = "More."

    assert work(follow_up_run(owner, run, "Again")).status == "awaiting_review"


def test_the_date_is_that_of_the_schedule(start, students, model):
    path = "{{ date }}/{{ item }}.md"
    trigger = {"type": "schedule", "cron": "0 1 * * *", "timezone": "Asia/Tokyo"}
    branch = {"declared_output_paths": [path], "prompt": f"Write only {path}."}
    run = start(for_each(["a"], branch=branch, trigger=trigger))
    Run.objects.update(created_at=datetime(2030, 1, 1, 16, tzinfo=UTC))

    assert work(run).plans.get().subtasks.get().output_paths == ["2030-01-02/a.md"]
    assert "Write only 2030-01-02/a.md." in model.requests[0].text


def test_a_branch_that_forgets_its_file_can_be_tried_again(start, students, monkeypatch):
    monkeypatch.setattr("runs.steps.tries.FIRST_WAIT_SECONDS", 0)
    students.does = {"notes/a.md": []}

    run = work(start(for_each(["a"], branch={"retries": 1})))

    child = run.children.get()
    assert (child.status_reason, child.steps.count()) == ("fan_output_missing", 2)


def test_the_page_lists_many_items_as_text_and_draws_no_edges(start, students, owner, client):
    run = work(start(for_each([*"abcd", "<b>e</b>"], branch={"declared_output_paths": []})))
    client.force_login(owner)

    page = client.get(run.get_absolute_url()).text

    assert (page.count('class="part-title"'), "as-grid" in page) == (5, True)
    assert "<b>e</b>" not in page


def test_overwrite_does_not_pass_off_last_nights_file(start, students, checkout, model):
    checkout.commit({"notes/a.md": "Last night's"})
    students.does = {"notes/a.md": [say("I could not find anything.")]}

    run = work(start(for_each(["a"], branch={"overwrite": True})))

    assert run.plans.get().joined_output.endswith("anything.\n\nLeft `notes/a.md` as it was.")
    assert run.status_reason == "no_changes"


def test_a_race_is_not_won_by_writing_nothing(start, students, checkout, owner):
    checkout.commit({"notes/a.md": "Old", "notes/b.md": "Old"})
    students.does = {"notes/a.md": [say("The site was down.")]}
    entry = for_each(["a", "b"], branch={"overwrite": True}, fan_in={"min_successes": 1})

    assert work(start(entry)).has_changes


def test_a_fork_still_names_the_files_that_its_fan_wrote(start, students, model, owner):
    entry = for_each(["a"], branch={"declared_output_paths": ["{{ date }}/{{ item }}.md"]})
    entry = Entry.from_text(entry.text.replace("Sum up.", "Sum up. Read {{ date }}/a.md"), "m.yaml")
    run = start(entry)
    Run.objects.update(created_at=datetime(2026, 1, 1, tzinfo=UTC))
    work(run)

    work(fork_run(owner, run.steps.get(node_id="sum")))

    read = [re.findall(r"Sum up\. Read (.+)/a\.md", r.last) for r in model.requests]
    assert [each[0] for each in read if each] == ["2026-01-01", "2026-01-01"]


def test_a_file_in_the_folders_place_is_found_first(start, students, checkout):
    checkout.commit({"notes": "Mine"})
    students.does = {
        "notes/a.md": [
            call("run_command", command="mv notes old; mkdir notes; echo A > notes/a.md")
        ]
    }

    run = work(start(for_each(["a"])))

    assert run.status_reason == "fan_output_collision", run.status_message


def test_a_new_project_lands_one_discovery_after_another(start, students, owner, checkout):
    for students.content in ("First", "Second"):
        assert review(owner, work(start("pm-discovery"))).status == "merged"
        assert checkout.read("customer-signals.md") == students.content
