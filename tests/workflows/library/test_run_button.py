import pytest
from django.urls import reverse

from runs.models import Coordination, Run
from tests.support.runs import one_step, work, write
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


@pytest.mark.parametrize("prompt", ["", "Carry out the task.", "Translate {{ task }}"])
def test_prompts_that_rest_on_the_task_need_one(prompt):
    assert needs_task(one_step({"prompt": prompt} if prompt else {}).workflow)


def test_a_missing_role_can_be_added_from_the_form(press):
    node = {"prompt": "Greet.", "role": "agent-evaluator"}

    refused = press(node, task="Keep <this>").text
    assert "Add this role and start" in refused
    assert "Keep &lt;this&gt;</textarea>" in refused
    assert not Run.objects.exists()

    press(node, add_roles="agent-evaluator")
    assert Run.objects.exists()
