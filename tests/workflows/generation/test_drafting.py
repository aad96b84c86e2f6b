import pytest
from django.template.loader import render_to_string

from projects.jobs.models import Job
from projects.jobs.worker import carry_out
from projects.squads.actions import cast_starter_squad
from tests.support.model_server import call
from workflows.editor.models import Draft
from workflows.generation.judging import missing_gates
from workflows.language import describe_grammar, load
from workflows.library.entries import built_in_workflows

SOUND = render_to_string("workflow_example.yaml", using="prompts") + "\n"
SCHEDULED = f"# Weekly.\n{SOUND}trigger: {{type: schedule, interval: daily, time_of_day: 17:30}}\n"
BARE = "id: bare\nname: Bare\nstart: a\nnodes: [{id: a, type: prompt}, {id: z, type: terminal}]\n"
BARE += "edges: [{from: a, to: z}]\n"


@pytest.fixture
def url(project):
    cast_starter_squad(project)
    return f"/api/projects/{project.pk}/workflows/generate"


@pytest.fixture
def generate(api, url, contributor, model):
    """Asks over REST, lets the model give these drafts, and returns the job's status."""

    def ask(*drafts, **body):
        model.script(*(call("submit", yaml=draft) for draft in drafts))
        client, body = api(contributor), {"description": "Fix small things", **body}
        job = client.post(url, body, headers={"Idempotency-Key": "one"}).json()
        carry_out(job["job_id"])
        return client.get(job["status_url"]).json()

    return ask


def test_a_draft_keeps_its_text_and_no_file_is_written(generate, model, checkout):
    job = generate(SCHEDULED, description="Daily, for https://github.com/acme/shop.git/issues/4")

    assert (job["artifact"]["yaml"], job["artifact"]["was_corrected"]) == (SCHEDULED, False)
    assert not (checkout.path / ".agentweaver").exists()
    prompt = model.requests[0].text
    assert '<data source="repository">\nacme/shop\n' in prompt
    assert f"```yaml\n{SOUND}```\n" in prompt
    assert "match_mode is one of equals, prefix" in prompt
    for node_type in describe_grammar()["node_types"]:
        assert (f"- type {node_type['yaml_type']}:" in prompt) == node_type["authorable"]


@pytest.mark.parametrize(
    ("faulty", "complaint"),
    [
        (SOUND.replace("type: build_test", "type: publish"), "publish"),
        (SOUND.replace("small-change", "bug-fix"), "bug-fix is taken"),
        (SOUND.replace("type: prompt", "type: prompt\n    role: wizard"), "has no wizard"),
        (BARE, "exactly one build_test"),
    ],
)
def test_a_faulty_draft_gets_one_correction(generate, model, faulty, complaint):
    assert generate(faulty, SOUND)["artifact"]["was_corrected"] is True
    assert complaint in model.requests[1].last


def test_a_second_faulty_draft_fails_closed(generate, model):
    job = generate("nodes: [", "nodes: [", SOUND)

    assert (job["failure"]["code"], len(model.requests)) == ("invalid_model_output", 2)


def test_content_needs_no_build_and_test(generate):
    assert generate(BARE, content_only=True)["status"] == "completed"


def test_a_revision_sees_its_base_and_keeps_its_id(generate, model, checkout):
    checkout.write({".agentweaver/workflows/bare.yaml": f"# Ours.\n{BARE}"})

    job = generate(SOUND, BARE.replace("Bare", "Barer"), base_workflow_id="bare")

    assert "# Ours." in model.requests[0].text
    assert "add only the gates that the request asks for" in model.requests[0].text
    assert "Keep the id bare." in model.requests[1].last
    assert (job["artifact"]["mode"], job["artifact"]["workflow_id"]) == ("edit", "bare")


def test_bad_requests_start_nothing(api, url, model, owner, viewer, outsider):
    def post(user, headers=None, **body):
        headers = {"Idempotency-Key": "k"} if headers is None else headers
        return api(user).post(url, {"description": "x", **body}, headers=headers).status_code

    assert (post(viewer), post(outsider), post(owner, {})) == (403, 404, 400)
    assert post(owner, base_yaml="id: broken") == 422
    assert not Job.objects.exists()
    assert (post(owner), post(owner), post(owner, description="y")) == (202, 202, 409)
    assert Job.objects.count() == 1


def test_the_page_opens_the_draft_in_the_editor(client, url, project, model, owner, contributor):
    model.script(call("submit", yaml=SCHEDULED))
    client.force_login(contributor)
    page = client.post(f"/projects/{project.pk}/generate/", {"description": "<b>Fix</b>"}).url
    assert b"&lt;b&gt;Fix" in client.get(page).content
    carry_out(Job.objects.get().pk)
    preview = client.get(page).text
    assert "Open in editor" in preview
    assert "17:30" in preview

    opened = client.post(page)

    draft = Draft.objects.get()
    assert (opened.url, draft.text) == (draft.get_absolute_url(), SCHEDULED)
    client.force_login(owner)
    assert client.get(page).status_code == 404


def test_a_failed_request_is_edited_before_it_is_sent_again(
    client, url, project, model, owner, contributor
):
    model.script(call("submit", yaml="no: ["), call("submit", yaml="no: ["))
    client.force_login(contributor)
    form = f"/projects/{project.pk}/generate/"
    asked = {"description": "Tidy up", "base_workflow_id": "bug-fix", "content_only": True}
    page = client.post(form, asked).url
    carry_out(Job.objects.get().pk)
    again = f"{form}?edit={Job.objects.get(status='failed').pk}"

    assert again in client.get(page).text
    assert {each.name: each.value() for each in client.get(again).context["form"]} == asked
    assert client.get(f"{form}?edit=nonsense").status_code == 404
    client.force_login(owner)
    assert client.get(again).status_code == 404


def test_a_revision_whose_file_is_gone_opens_as_a_new_draft(
    generate, client, project, contributor, checkout
):
    checkout.write({".agentweaver/workflows/bare.yaml": BARE})
    job = generate(BARE, base_workflow_id="bare")
    (checkout.path / ".agentweaver/workflows/bare.yaml").unlink()
    client.force_login(contributor)

    client.post(f"/projects/{project.pk}/generate/{job['job_id']}/")

    assert list(Draft.objects.values_list("workflow_id", "text")) == [("", BARE)]


def test_a_revision_warns_that_its_file_has_changed_since(
    generate, client, project, contributor, checkout
):
    checkout.write({".agentweaver/workflows/bare.yaml": BARE})
    job = generate(BARE.replace("Bare", "Barer"), base_workflow_id="bare")
    page, warning = f"/projects/{project.pk}/generate/{job['job_id']}/", "since the model read it"
    client.force_login(contributor)
    assert warning not in client.post(page, follow=True).text

    checkout.write({".agentweaver/workflows/bare.yaml": f"# Newer.\n{BARE}"})

    assert warning in client.post(page, follow=True).text


def test_the_software_workflows_and_the_prompts_example_meet_the_rule_for_gates():
    sound = {entry.id for entry in built_in_workflows() if not missing_gates(entry.workflow)}

    assert sound == {"bug-fix", "infra-ops", "software-delivery"}
    assert (load(SOUND).problems, missing_gates(load(SOUND).workflow)) == ((), [])
