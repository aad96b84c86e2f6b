"""Every field of every REST route and form, made too large while the others stay sound.

Most limits belong to actions, so no declaration shows them. This looks at what gets stored
instead. A new route or form is walked without being named here. The caller is no site admin, no
worker runs, and the only addresses that are sent are those of the stand-ins.
"""

import re
import shutil
from contextlib import contextmanager
from functools import partial
from urllib.parse import urljoin

import pytest
from django.db import connection, transaction
from django.test import Client
from django.urls import resolve

from memory import credentials
from projects.web.openapi.views import document
from tests.support.html_forms import posting_forms
from tests.support.routes import http_routes
from tests.workflows.sources import MINIMAL

pytestmark = pytest.mark.slow

LONG_TEXT = "q" * 600_000
MANY = 3000
LARGE_NUMBER = 10**30
SKILL = "---\nname: triage\ndescription: Sorts bugs.\n---\nLook.\n"


def sound_values(world, github, receiver):
    values = {key: v if isinstance(v, int) else str(v) for key, v in world.values.items()}
    return {
        **{key: values[key] for key in ("workflow_id", "request_id", "agent_name", "step_id")},
        "recipient": values["agent_name"],
        "username": "outsider",
        "url": receiver.url,
        "repository": github.repository,
        "token": github.token,
        "yaml": MINIMAL,
        "role_id": "writer",
        "patterns": ["hello"],
        "tree_hash": world.run.tree_hash,
        "template_id": "software-development",
        "event_name": "github.issues.opened",
        "time_of_day": "09:00",
    }


class Walk:
    def __init__(self, project, keep):
        self.faults, self.accepted, self.refused = [], set(), set()
        self._folder, self._kept = project.path / ".agentweaver", keep / "kept"
        shutil.copytree(self._folder, self._kept)
        self._at_rest = set(self._files())

    def probe(self, label, send, sound, variants):
        with self._undone() as written:
            status = send(sound).status_code
        is_accepted = status < 400 and set(written) != self._at_rest
        (self.accepted if is_accepted else self.refused).add(label)
        for name, body in variants:
            with self._undone() as written:
                status = send(body).status_code
            if status >= 500:
                self.faults.append(f"{label} fails on {name}")
            elif any(map(is_too_large, written)):
                self.faults.append(f"{label} stores {name}")

    def check(self):
        assert self.faults == [], "\n".join(self.faults)
        # Where even the sound request stores nothing, the walk shows only that nothing fails.
        assert len(self.accepted) > len(self.refused)

    def _files(self):
        return [path.read_text() for path in self._folder.rglob("*") if path.is_file()]

    @contextmanager
    def _undone(self):
        """Yields all that is written, to rows and to the project's files, and takes it back."""
        written = []

        def note(execute, sql, parameters, *rest):
            if sql.startswith(("INSERT", "UPDATE")) and 'SET "last_used_at"' not in sql:
                written.extend(str(getattr(each, "obj", each)) for each in parameters or ())
            return execute(sql, parameters, *rest)

        with transaction.atomic(), connection.execute_wrapper(note):
            yield written
            transaction.set_rollback(True)
        written += self._files()
        shutil.rmtree(self._folder)
        shutil.copytree(self._kept, self._folder)


def is_too_large(written):
    return LONG_TEXT in written or written.count("zq") >= MANY or str(LARGE_NUMBER) in written


def resolved(schema):
    if "$ref" in schema:
        return resolved(document()["components"]["schemas"][schema["$ref"].rpartition("/")[2]])
    options = schema.get("oneOf") or schema.get("allOf") or schema.get("anyOf")
    return resolved(options[0]) if options else schema


def kind_of(schema):
    kind = schema.get("type", "object")
    return kind[0] if isinstance(kind, list) else kind


def example(schema, sound, name=""):
    schema = resolved(schema)
    if name in sound or "enum" in schema:
        return schema["enum"][0] if "enum" in schema else sound[name]
    match kind_of(schema):
        case "object":
            fields = schema.get("properties", {})
            return {key: example(fields[key], sound, key) for key in schema.get("required", ())}
        case "array":
            return [example(schema["items"], sound)]
    return {"string": "hello", "boolean": True}.get(kind_of(schema), 1)


def enlarged(schema, value, sound, name="body"):
    """Each way to make one part of the value too large, with that part's name."""
    schema = resolved(schema)
    match kind_of(schema):
        case "string" if "enum" not in schema:
            yield name, LONG_TEXT
        case "integer" | "number":
            yield name, LARGE_NUMBER
        case "array":
            item = example(schema["items"], sound)
            is_text = isinstance(item, str)
            yield f"many {name}", [f"zq{n}" if is_text else item for n in range(MANY)]
            for part, large in enlarged(schema["items"], item, sound, f"{name}[0]"):
                yield part, [large]
        case "object" if "properties" not in schema:
            yield f"many {name}", {f"zq{n}": "a" for n in range(MANY)}
            yield f"a key of {name}", {LONG_TEXT: "a"}
            yield f"a value of {name}", {"topic": LONG_TEXT}
        case "object" if name.count(".") < 3:
            for key, inner in schema["properties"].items():
                given = value.get(key) or example(inner, sound, key)
                for part, large in enlarged(inner, given, sound, f"{name}.{key}"):
                    yield part, {**value, key: large}


def more_for(label, world, github):
    """What the route needs beyond the fields that it calls required."""
    blueprint = {"name": "Ours", "roster": ["writer"], "workflows": ["bug-fix"]}
    daily = {"type": "schedule", "interval": "daily", "time_of_day": "09:00"}
    bodies = {
        r"/api/blueprints(/\{\w+\})?$": {"blueprint": blueprint},
        "/apply-blueprint$": {"blueprint_id": world.values["blueprint_id"]},
        "/budget/raise$": {"tokens": 1000},
        "/casting/proposals$": {"mode": "scenario", "template_id": "software-development"},
        "/proposals/.*/confirm$": {"intent": "add"},
        "PUT .*}/github$": {"token": github.token},
        "PATCH .*/guardrails/": {"id": world.values["guardrail_id"]},
        "/skills/": {"text": SKILL},
        "/trials$": {"checks": ["true"], "without_sandbox": True},
        "/workflow-imports$": {"text": MINIMAL},
        "/trigger$": daily,
        "/request-changes$": {"comment": "Shorter."},
        "/review$": {"request_changes": True, "feedback": "Shorter."},
    }
    return next((body for part, body in bodies.items() if re.search(part, label)), {})


def test_no_rest_route_stores_or_fails_on_an_oversize_field(
    world, api, owner, outsider, github, receiver, tmp_path
):
    walk, sound = Walk(world.project, tmp_path), sound_values(world, github, receiver)
    person, agent = api(owner), api()
    credential = credentials.issue(world.project, world.values["agent_name"], world.run.pk)
    agent.credentials(HTTP_AUTHORIZATION=f"Bearer {credential}")
    person.raise_request_exception = agent.raise_request_exception = False

    for pattern, operations in document()["paths"].items():
        template = {"key": "notes"} if pattern.endswith("/instantiate") else {}
        path = pattern.format(**world.values_for(pattern) | template)
        client = agent if "agent-messages" in path else person
        for method, operation in operations.items():
            bodies = operation.get("requestBody", {}).get("content", {})
            if "application/json" not in bodies or "/webhooks/" in path:
                continue
            label = f"{method.upper()} {pattern}"
            schema = bodies["application/json"]["schema"]
            body = example(schema, sound) | more_for(label, world, github)

            send = partial(getattr(client, method), path, headers={"Idempotency-Key": "walk"})

            walk.probe(label, send, body, enlarged(schema, body, sound))

    walk.check()


def test_no_form_stores_or_fails_on_an_oversize_field(
    world, owner, outsider, github, receiver, tmp_path
):
    walk, sound = Walk(world.project, tmp_path), sound_values(world, github, receiver)
    browser, seen = Client(raise_request_exception=False), set()
    browser.force_login(owner)

    for route in http_routes():
        if route.is_rest or route.is_admin:
            continue
        page = route.path(world.values_for(route.pattern))
        response = browser.get(page)
        is_html = response.status_code == 200 and "html" in response["Content-Type"]
        for form in posting_forms(response.text) if is_html else ():
            path = urljoin(page, form.action)
            label = f"{resolve(path.partition('?')[0]).route} {sorted(form.values)}"
            if label in seen or not form.values:
                continue
            seen.add(label)
            body = form.values | {
                name: form.values[name] or sound.get(name, "hello") for name in form.blanks
            }
            variants = [
                (name, {**body, name: LARGE_NUMBER if name in form.numbers else LONG_TEXT})
                for name in body
            ]
            walk.probe(label, lambda body, path=path: browser.post(path, body), body, variants)

    walk.check()
