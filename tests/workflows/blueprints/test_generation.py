from django.urls import reverse

from projects.llm.providers.models import ModelCall
from tests.support.jobs import deliver_jobs
from tests.support.model_server import call
from workflows.blueprints.catalog import list_blueprints

DRAFT = {
    "name": "Operations",
    "description": "Runs the cluster.",
    "roster": ["devops-engineer", "security-engineer"],
    "workflows": ["infra-ops"],
    "sandbox_profile": "default",
}


def generate(client, description="We run a cluster.", key="one"):
    body, headers = {"description": description}, {"Idempotency-Key": key}
    return client.post("/api/blueprints/generate", body, headers=headers)


def test_a_description_becomes_a_draft_that_is_not_saved(api, owner, outsider, model):
    client = api(owner)
    model.script(call("submit", **DRAFT, sandbox={"network_enabled": True}))

    accepted = generate(client)
    job = accepted.json()
    assert (accepted.status_code, job["status"]) == (202, "queued")
    assert client.get(job["result_url"]).json()["error"] == "blueprint_generation_not_complete"
    deliver_jobs()

    draft = client.get(job["result_url"]).json()["blueprint"]
    assert draft.items() >= {**DRAFT, "sandbox": {}}.items()
    assert '<data source="description">\nWe run a cluster.' in model.requests[0].text
    assert len(list_blueprints(owner)) == 5
    assert ModelCall.objects.get().project is None
    assert api(outsider).get(job["status_url"]).status_code == 404


def test_a_roster_that_cannot_staff_its_workflow_is_corrected(api, owner, model):
    model.script(call("submit", **DRAFT | {"roster": ["writer"]}), call("submit", **DRAFT))

    job = generate(api(owner)).json()
    deliver_jobs()

    assert "infra-ops needs devops-engineer" in model.requests[1].last
    assert api(owner).get(job["result_url"]).json()["was_corrected"]


def test_a_job_is_repeated_cancelled_and_retried_over_rest(api, owner, model):
    client = api(owner)
    job = generate(client).json()

    assert generate(client).json()["job_id"] == job["job_id"]
    assert generate(client, "Other work.").json()["error"] == "idempotency_key_conflict"
    assert client.post(job["cancel_url"]).json()["status"] == "cancelled"
    deliver_jobs()
    assert model.requests == []
    assert client.post(job["retry_url"]).json()["attempt"] == 2


def test_a_request_can_be_edited_and_sent_again(client, owner, model):
    client.force_login(owner)
    form = reverse("blueprints:generate")
    page = client.post(form, {"description": "We run a cluster."}).url
    again = f"{form}?edit={owner.jobs.get().pk}"

    assert again in client.get(page).text
    assert "We run a cluster.</textarea>" in client.get(again).text
