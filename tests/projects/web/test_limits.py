"""The limits that hold for every request. Fields are in ``end_to_end/test_limits_walk.py``."""

import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from projects.models import Project
from projects.web.limits import MAX_ADDRESS_CHARACTERS, MAX_VALUES

pytestmark = pytest.mark.postgresql


@pytest.mark.parametrize(("extra", "status"), [(0, 200), (1, 414)])
def test_an_address_has_a_longest_length(api, owner, extra, status):
    address = "/api/projects?q=".ljust(MAX_ADDRESS_CHARACTERS + extra, "a")

    response = api(owner).get(address)

    assert response.status_code == status
    assert ("16,384 characters" in response.text) == bool(extra)


@pytest.mark.parametrize(("extra", "status"), [(0, 201), (1, 400)])
def test_a_body_has_a_greatest_number_of_values(api, owner, extra, status):
    body = {"name": "Shop", "ignored": [0] * (MAX_VALUES - 5 + extra)}

    response = api(owner).post("/api/projects", body)

    assert response.status_code == status
    assert ("20,000 keys and values" in response.text) == bool(extra)


def test_a_number_that_would_read_as_infinity_is_refused(api, owner):
    body = json.dumps({"name": "Shop", "size": 1}).replace("1", "1e999")

    response = api(owner).post("/api/projects", body, content_type="application/json")

    assert "1e999 is not a finite number" in response.json()["message"]
    assert not Project.objects.exists()


@pytest.mark.parametrize(
    ("form", "limit"),
    [
        ({"name": ["a"] * 1001}, "1,000 fields"),
        ({"file": [SimpleUploadedFile("a", b"a")] * 101}, "100 files"),
        ({"file": SimpleUploadedFile("a", b"a" * 2**21)}, "2,097,152 bytes"),
    ],
    ids=["fields", "files", "upload"],
)
def test_a_form_that_is_too_large_is_told_which_limit_it_passed(client, owner, form, limit):
    client.force_login(owner)

    response = client.post(reverse("projects:new"), form)

    assert (response.status_code, limit in response.text) == (413, True)
