"""Holds responses to the OpenAPI document. ``pytest --check-responses`` does so in every test."""

import json
import re
from functools import cache

import pytest
from django.test import Client
from jsonschema import Draft202012Validator

from projects.web.openapi.views import document


def pytest_addoption(parser):
    parser.addoption(
        "--check-responses",
        action="store_true",
        help="hold every REST response to the OpenAPI document",
    )


def closed(schema):
    """The document lets clients expect new keys. Here a key that it does not name is a fault."""
    if isinstance(schema, list):
        return [closed(each) for each in schema]
    if not isinstance(schema, dict):
        return schema
    inner = {key: closed(value) for key, value in schema.items()}
    is_object = "properties" in schema and "object" in str(schema.get("type"))
    return {"additionalProperties": False, **inner} if is_object else inner


@cache
def closed_document():
    return closed(document())


@cache
def path_of(route):
    return "/" + re.sub(r"<(?:\w+:)?(\w+)>", r"{\1}", route).replace("{pk}", "{id}")


def check(response):
    request, status = response.wsgi_request, str(response.status_code)
    if not request.path.startswith("/api/") or not request.resolver_match:
        return
    if request.method in ("HEAD", "OPTIONS") or status in ("405", "406", "415", "500"):
        return
    path, paths = path_of(request.resolver_match.route), closed_document()["paths"]
    where = f"{request.method} {path} {status}"
    described = paths[path][request.method.lower()]["responses"].get(status)
    assert described, f"{where} is not in the document: {response.content[:300]}"
    if "content" not in described:
        assert not response.content, f"{where} has a body that is not in the document."
        return
    media_type = response["Content-Type"].partition(";")[0]
    assert media_type in described["content"], f"{where} is {media_type}."
    if media_type == "application/json":
        schema = described["content"][media_type]["schema"]
        validator = Draft202012Validator({**schema, "components": closed_document()["components"]})
        faults = [
            f"{e.json_path}: {e.message[-300:]}"
            for e in validator.iter_errors(json.loads(response.content))
        ]
        assert not faults, f"{where} differs from the document: {faults[:5]}"


@pytest.fixture
def check_responses(monkeypatch):
    send = Client.request

    def checked(client, **request):
        response = send(client, **request)
        check(response)
        return response

    monkeypatch.setattr(Client, "request", checked)


@pytest.fixture(autouse=True)
def _check_responses_if_asked(request):
    if request.config.getoption("--check-responses"):
        request.getfixturevalue("check_responses")
