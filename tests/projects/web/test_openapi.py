import jsonschema_rs
import pytest
from drf_spectacular.drainage import GENERATOR_STATS

from projects.web.openapi.views import document
from tests.support.contract import path_of
from tests.support.routes import http_routes
from tests.support.runs import one_step
from workflows.language.dumping import dump
from workflows.library.actions import save_workflow

pytestmark = pytest.mark.usefixtures("check_responses")


def operations():
    return {
        (method.upper(), path): operation
        for path, methods in document()["paths"].items()
        for method, operation in methods.items()
    }


def test_the_document_is_made_without_a_warning():
    document()

    assert [*GENERATOR_STATS._error_cache, *GENERATOR_STATS._warn_cache] == []


def test_every_shape_is_sound_json_schema(client):
    for shape in client.get("/openapi/v1.json").json()["components"]["schemas"].values():
        jsonschema_rs.meta.validate(shape)


def test_every_route_is_described():
    served = {
        (method, path_of(route.pattern))
        for route in http_routes()
        for method in route.methods
        if route.is_rest
    }
    assert served == operations().keys()
    for name, operation in operations().items():
        assert operation["summary"], name
        assert min(operation["responses"]) < "300", name


def test_no_body_is_described_as_just_any_object():
    for name, operation in operations().items():
        for status, response in operation["responses"].items():
            schema = response.get("content", {}).get("application/json", {}).get("schema")
            assert schema is None or schema.keys() & {"$ref", "items", "oneOf"}, (name, status)


def test_anyone_may_read_the_document_and_its_reference(client):
    assert client.get("/openapi/v1.json").json()["paths"].keys() == document()["paths"].keys()
    page = client.get("/openapi/").text
    assert "/openapi/v1.json" in page
    assert "://" not in page.replace("http://www.w3.org", "")


def test_a_workflow_shows_its_typed_outputs_and_an_empty_write_scope(api, owner, project):
    entry = one_step({"outputs": [{"key": "risk"}], "writes": []})
    save_workflow(owner, project, entry.id, dump(entry.workflow))

    node = api(owner).get(f"/api/projects/{project.pk}/workflows/{entry.id}").json()["nodes"][0]

    assert (node["outputs"][0]["key"], node["writes"]) == ("risk", [])


def test_a_bare_list_is_paged_on_request(api, owner, project):
    client, url = api(owner), f"/api/projects/{project.pk}"
    for name in ("one", "two", "three"):
        client.post(f"{url}/workflows/default/duplicate", {"id": name})
        client.delete(f"{url}/workflows/{name}")

    everything = client.get(f"{url}/deleted-workflows").json()
    first = client.get(f"{url}/deleted-workflows?page_size=2")
    second = client.get(first["Link"].partition(">")[0].removeprefix("<"))

    assert (len(first.json()), first["X-Total-Count"]) == (2, "3")
    assert first.json() + second.json() == everything
    assert "Link" not in second
    assert client.get(f"{url}/deleted-workflows?page=2").status_code == 404
