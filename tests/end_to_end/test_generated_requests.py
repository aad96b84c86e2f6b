"""Schemathesis against a real web server. FUZZ_EXAMPLES and FUZZ_SEED make it look further.

Generated input reaches nothing but the stand-ins. The caller is no site admin, and so can name no
folder or program; no worker runs, so no command or model is called; and every address
in a body is replaced. ``tests/support/fence`` stops and reports whatever would still get out.
"""

import os
import re
from contextlib import suppress
from pathlib import Path
from unittest import SkipTest
from urllib.parse import urlsplit

import hypothesis
import pytest
import requests
from django.db import connection
from drf_spectacular.validation import validate_schema
from hypothesis.errors import Unsatisfiable

from memory import credentials
from projects.people.accounts.actions import create_api_token
from tests.support import routes
from tests.support.contract import closed
from tests.support.server import PATIENCE_SECONDS, Installation
from tests.workflows.sources import MINIMAL

pytestmark = pytest.mark.slow

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", "3"))
SEED = int(os.environ.get("FUZZ_SEED", "1"))
FOR_SITE_ADMINS = ("/api/github", "/api/health", "/api/metrics", "/api/site/")
CHECKS = [
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_headers_conformance",
    "response_schema_conformance",
]


@pytest.fixture
def server(transactional_db, world, settings, model, github, receiver, tmp_path_factory):
    """``agentweaver web``, on the test's own database and files."""
    root, database = tmp_path_factory.mktemp("installation"), connection.settings_dict["NAME"]
    postgres = urlsplit(os.environ.get("TEST_DATABASE_URL", ""))
    url = (
        postgres._replace(path=f"/{database}").geturl()
        if postgres.scheme
        else f"sqlite:///{database}"
    )
    ports = [urlsplit(each).port for each in (model.url, github.api_base, receiver.url)]
    installation, escapes = Installation(root, url), root / "escapes.log"
    escapes.touch()
    installation.environment = {
        **{k: v for k, v in installation.environment.items() if not k.lower().endswith("_proxy")},
        **model.environment(),
        "AGENTWEAVER_HOME": str(settings.AGENTWEAVER_HOME),
        "AGENTWEAVER_SECRET_KEY": settings.SECRET_KEY,
        "AGENTWEAVER_GITHUB_API_URL": github.api_base,
        "AGENTWEAVER_API_REQUESTS_PER_MINUTE": "0",
        "HOME": str(root),
        "TMPDIR": str(root),
        "PYTHONDONTWRITEBYTECODE": "1",
        "PYTHONPATH": str(Path(routes.__file__).with_name("fence")),
        "FENCE_PORTS": " ".join(map(str, ports)),
        "FENCE_FOLDERS": str(tmp_path_factory.getbasetemp()),
        "FENCE_DATABASE_HOST": postgres.hostname or "",
        "FENCE_LOG": str(escapes),
    }
    try:
        yield installation.serve(command="web")
    finally:
        for command in installation.commands:
            command.kill_everything()
    assert escapes.read_text() == ""


def test_no_request_gets_a_server_error_or_an_undescribed_answer(
    server, world, owner, outsider, github, receiver
):
    # It takes a second, which the quick tests should not pay.
    import schemathesis
    from schemathesis.core.failures import FailureGroup

    session = requests.Session()
    session.trust_env = False
    document = session.get(f"{server.url}/openapi/v1.json").json()
    validate_schema(document)
    schema = schemathesis.openapi.from_dict(closed(document))
    schemathesis.checks.load_all_checks()
    checks = schemathesis.checks.CHECKS.get_by_names(CHECKS)
    person = create_api_token(owner, "Generated requests")
    agent = credentials.issue(world.project, world.values["agent_name"], world.run.pk)
    addresses = {
        "url": receiver.url,
        "chat_url": f"ntfy://{urlsplit(receiver.url).netloc}/notes",  # Apprise has no fence.
        "api_base": github.api_base,
        "repository": github.repository,
        "source_repository": f"{receiver.url}/notes.git",
        "working_directory": "",
    }
    sound, faults, succeeded, sent = sound_values(world, github), {}, set(), 0

    operations = sorted((each.ok() for each in schema.get_all_operations()), key=harm)
    for operation in operations:
        real = {name: str(value) for name, value in world.values_for(operation.path).items()}
        if operation.path.endswith("/stream"):  # It stays open until its run has ended.
            real["run_id"] = str(world.run.children.first().pk)
        token = agent if "agent-messages" in operation.path else person
        for case in cases(operation, real, sound, *schemathesis.GenerationMode):
            case.body = replaced(
                case.body, lambda key, v: v if v in ("", None) else addresses.get(key, v)
            )
            response = case.call(
                base_url=server.url,
                session=session,
                headers={"Authorization": f"Bearer {token}"},
                timeout=PATIENCE_SECONDS,
                allow_redirects=False,
            )
            sent += 1
            if response.status_code < 300:
                succeeded.add(operation.label)
            try:
                case.validate_response(response, checks=checks)
            except FailureGroup as group:
                faults[operation.label] = f"{operation.label}\n{group.message[:2000]}"

    print(f"{sent} requests; {len(succeeded)} of {len(operations)} operations succeeded.")  # noqa: T201
    refused = {operation.label for operation in operations} - succeeded
    assert not faults, "\n\n".join(faults.values()) + tracebacks(server.output)
    # Refusals alone would prove little.
    unread = [label.removeprefix("GET ") for label in refused if label.startswith("GET ")]
    assert [path for path in unread if not path.startswith(FOR_SITE_ADMINS)] == []
    assert len(refused) < len(operations) / 2


def harm(operation):
    """Reads come first, and the project is deleted last, so that each finds its object."""
    order = ["get", "patch", "put", "post", "delete"].index(operation.method.lower())
    ends_it = operation.path.endswith(("cancel", "archive", "reject", "steer"))
    return order, ends_it, -operation.path.count("/"), operation.path


def cases(operation, real, sound, positive, negative):
    """Valid and invalid requests about real objects, and some about objects that do not exist."""
    has_input = operation.body or operation.query or operation.headers
    valid = drawn(
        operation.as_strategy(positive, path_parameters=real), EXAMPLES if has_input else 1
    )
    for case in valid[::2]:
        case.body = replaced(case.body, sound.get)
    yield from valid
    if has_input:
        yield from drawn(operation.as_strategy(negative, path_parameters=real), EXAMPLES)
    if len(real) > 1:  # With its first parameter unknown, any route is only a 404.
        first = dict([next(iter(real.items()))])
        yield from drawn(operation.as_strategy(positive, path_parameters=first), EXAMPLES // 2 + 1)[
            1:
        ]


def drawn(strategy, number):
    found = []

    @hypothesis.seed(SEED)
    @hypothesis.settings(
        max_examples=number,
        phases=[hypothesis.Phase.generate],
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    @hypothesis.given(strategy)
    def keep(case):
        found.append(case)

    with suppress(SkipTest, Unsatisfiable):  # Not every input has an invalid form.
        keep()
    return found


def replaced(body, value_for):
    if isinstance(body, dict):
        return {key: value_for(key, replaced(each, value_for)) for key, each in body.items()}
    return [replaced(each, value_for) for each in body] if isinstance(body, list) else body


def sound_values(world, github):
    """What no generator would hit upon, so that requests get past the first look-up."""
    values = {key: str(value) for key, value in world.values.items()}
    return {
        **{key: values[key] for key in ("workflow_id", "request_id", "blueprint_id", "agent_name")},
        "recipient": values["agent_name"],
        "username": "outsider",
        "yaml": MINIMAL,
        "role_id": "writer",
        "text": MINIMAL,
        "patterns": ["hello"],
        "checks": ["true"],
        "time_of_day": "09:00",
        "instruction": "Be brief.",
        "tree_hash": world.run.tree_hash,
        "step_id": world.values["step_id"],
        "template_id": "software-development",
        "event_name": "github.issues.opened",
        "expected_revision": 1,
        "revision": 1,
        "token": github.token,
        **dict.fromkeys(["title", "content", "task", "goal", "prompt", "description"], "Say hello"),
    }


def tracebacks(log):
    return "".join(set(re.findall(r"(?:^  .*\n){1,9}\w.*\n", log, re.MULTILINE)))
