import pytest
from django.urls import reverse

from runs.models import Coordination, Run
from tests.support.runs import one_step, work, write
from workflows.editor.starter import STARTER
from workflows.language import load
from workflows.library.entries import built_in_workflows
from workflows.library.run_form import needs_task

pytestmark = pytest.mark.whole_runs


@pytest.fixture
def press(client, owner, project, checkout, start):
    client.force_login(owner)

    def post(node, **data):
        entry = one_step(node, description="Every night.")
        checkout.write({".agentweaver/workflows/tidy.yaml": entry.text})
        return client.post(reverse("workflows:run", args=[project.pk, "tidy"]), data)

    return post


def test_the_list_and_the_page_lead_to_one_form(client, contributor, project):
    client.force_login(contributor)
    form = reverse("workflows:run", args=[project.pk, "bug-fix"])

    assert client.get(reverse("workflows:list", args=[project.pk])).text.count(form) == 1
    assert client.get(form.removesuffix("run/")).text.count(form) == 1
    assert "Say what the run should do." in client.post(form).text


def test_a_workflow_that_says_what_to_do_goes_straight_to_its_review(press, model):
    model.script(write("hello.txt", "Hello\n"))

    response = press({"prompt": "Greet."})

    run = work(Run.objects.get())
    assert response.url == run.get_absolute_url()
    assert (run.task, run.status) == ("Run Tidy up\n\nEvery night.", "awaiting_review")
    assert not Coordination.objects.exists()


@pytest.mark.parametrize(
    ("node", "is_needed"),
    [
        ({}, True),
        ({"prompt": "Translate {{ task }}"}, True),
        ({"prompt": "Translate.", "charter": "You know {{ task }}."}, True),
        ({"prompt": "List each open task in TODO.md."}, False),
    ],
)
def test_a_task_is_needed_by_what_reads_it_and_not_by_a_word(node, is_needed):
    assert needs_task(one_step(node).workflow) is is_needed


def test_a_new_workflow_and_a_copy_of_a_built_in_need_a_task():
    for text in (STARTER.read_text(), *(entry.text for entry in built_in_workflows())):
        assert needs_task(load(text).workflow), text


def test_a_missing_role_can_be_added_from_the_form(press):
    node = {"prompt": "Greet.", "role": "agent-evaluator"}

    refused = press(node, task="Keep <this>").text
    assert "Add this role and start" in refused
    assert "Keep &lt;this&gt;</textarea>" in refused
    assert not Run.objects.exists()

    press(node, add_roles="agent-evaluator")
    assert Run.objects.exists()
