import json
import logging
import logging.config
import uuid
from datetime import datetime

import pytest
from django.core.exceptions import ImproperlyConfigured
from django.urls import reverse

from agentweaver.logs.config import logging_config

SECRET = 'tö"ken\\0123456789'


@pytest.fixture
def log_as(settings, capsys, monkeypatch):
    """Configures the log, and returns a function that reads it."""
    monkeypatch.setenv("FORGE_TOKEN", SECRET)

    def configure(log_format, level=""):
        logging.config.dictConfig(logging_config(log_format, level))
        return lambda: capsys.readouterr().err

    yield configure
    with capsys.disabled():
        logging.config.dictConfig(settings.LOGGING)


def log_a_failure(**extra):
    try:
        raise ValueError(f"bad {SECRET}")
    except ValueError:
        logging.getLogger("runs.engine").exception("sent %s", SECRET, extra=extra)


def test_text_is_masked_with_its_arguments_and_traceback(log_as):
    read = log_as("")

    log_a_failure()

    text = read()
    assert "ERROR runs.engine: sent [secret]" in text
    assert "ValueError: bad [secret]" in text


def test_json_is_one_masked_object_with_the_extra_fields_as_keys(log_as):
    read, run_id = log_as("json"), uuid.uuid4()

    log_a_failure(run_id=run_id, tries=2, sent={SECRET: [KeyError, OSError(SECRET)]})

    [line] = read().splitlines()
    entry = json.loads(line)
    assert "0123456789" not in line
    assert (entry["level"], entry["logger"]) == ("ERROR", "runs.engine")
    assert (entry["message"], entry["run_id"], entry["tries"]) == ("sent [secret]", str(run_id), 2)
    assert entry["exception"].endswith("ValueError: bad [secret]")
    assert datetime.fromisoformat(entry["time"]).tzinfo


def test_a_requests_query_stays_out_of_the_log(log_as, client):
    read = log_as("json")

    client.get("/absent/?code=once-only")

    line = read()
    assert json.loads(line)["status_code"] == 404
    assert "once-only" not in line


def test_a_refused_request_is_one_line(log_as, client, api, project, viewer, owner):
    read, settings = log_as("text"), f"/projects/{project.pk}/settings/"
    client.force_login(viewer)
    refused = [client.post(f"{settings}guardrails/new/"), client.get("/absent/")]
    refused.append(api(viewer).delete(f"/api/projects/{project.pk}"))
    refused.append(client.get(settings, headers={"Host": "not a host"}))
    client.force_login(owner)
    refused.append(client.get(reverse("admin:accounts_user_changelist")))

    assert [response.status_code for response in refused] == [403, 404, 403, 400, 403]
    assert len(read().splitlines()) == len(refused)


def test_a_failed_request_keeps_its_traceback(log_as, client, monkeypatch):
    read, client.raise_request_exception = log_as("text"), False
    monkeypatch.setattr("projects.web.openapi.views.document", lambda: 1 / 0)

    assert client.get("/openapi/v1.json").status_code == 500
    assert "Traceback" in (text := read())
    assert "ZeroDivisionError" in text


@pytest.mark.parametrize(
    ("level", "lowest"),
    [
        ("debug", ["DEBUG", "INFO", "INFO", "WARNING", "WARNING"]),
        ("info", ["INFO", *["WARNING"] * 4]),
        ("error", ["ERROR"] * 5),
    ],
)
def test_libraries_share_the_format_and_say_less_than_we_do(log_as, level, lowest):
    read, heard = log_as("json", level), {}

    for name in ("runs.engine", "django-q", "uvicorn.error", "django.request", "httpx"):
        for number in (logging.DEBUG, logging.INFO, logging.WARNING, logging.ERROR):
            logging.getLogger(name).log(number, "Hello")
    for entry in map(json.loads, read().splitlines()):
        heard.setdefault(entry["logger"], entry["level"])

    assert list(heard.values()) == lowest


def test_an_unknown_format_is_refused():
    with pytest.raises(ImproperlyConfigured, match=r"FORMAT is 'xml'\. Choose from: text, json"):
        logging_config("xml", "")


@pytest.mark.slow
def test_a_command_explains_an_unknown_level_in_one_line(installation):
    installation.environment["AGENTWEAVER_LOG_LEVEL"] = "loud"

    command = installation.start("token")

    assert command.finish() == 1
    assert command.output == (
        "Error: AGENTWEAVER_LOG_LEVEL is 'LOUD'. Choose from: DEBUG, INFO, WARNING, ERROR.\n"
    )
