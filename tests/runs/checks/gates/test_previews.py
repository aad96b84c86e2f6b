import base64
import fcntl
import os
import shutil
import socket

import pytest
from django.urls import reverse

from projects.settings.document import InvalidSettings
from projects.settings.parsing import parse
from runs.checks.previews.models import Preview
from runs.checks.previews.probe import BROWSERS
from runs.engine.routing.required_gates import current_proofs
from runs.workspace.sandbox import detect
from tests.support.runs import configure, work, write

pytestmark = pytest.mark.whole_runs

NO_BROWSER = not any(map(shutil.which, BROWSERS))
SERVE = "touch served; exec python3 -m http.server $PORT --bind $HOST"
PAGE = "<h1>Hello</h1><script>document.title = 1</script>"


@pytest.fixture
def previewed(start, model, checkout):
    def run(network=None, **preview):
        # Only bubblewrap has a loopback of its own.
        network = detect().name != "bubblewrap" if network is None else network
        preview = {"command": SERVE, "screenshot": False} | preview
        configure(checkout, preview=preview, sandbox={"network_enabled": network})
        model.script(write("index.html", PAGE))
        return work(start())

    return run


def test_the_reviewer_sees_what_the_app_answered_as_text(previewed, client, api, viewer, outsider):
    run = previewed(paths=["/index.html", "/gone"])

    proof = current_proofs(run)["preview"]
    assert proof.result == "flagged"
    assert proof.note == "The app started: `/index.html` gave 200, `/gone` gave 404."
    client.force_login(viewer)
    page = client.get(run.get_absolute_url()).text
    assert "&lt;h1&gt;Hello&lt;/h1&gt;" in page
    assert PAGE not in page
    url = f"/api/runs/{run.pk}/preview"
    assert api(viewer).get(url).json()["pages"][0]["body"] == PAGE
    assert api(outsider).get(url).status_code == 404
    assert not (run.project.data_directory / "worktrees" / str(run.pk) / "served").exists()


def test_an_app_that_does_not_start_is_flagged_with_its_output(previewed):
    run = previewed(command="echo no database; exit 3")

    assert (run.status, current_proofs(run)["preview"].result) == ("awaiting_review", "flagged")
    preview = Preview.objects.of(run).get()
    assert preview.problem == "The app exited with 3 before it was healthy."
    assert preview.log == "no database\n"


@pytest.mark.slow
def test_no_process_outlives_an_app_that_is_never_healthy(previewed):
    hold = "import fcntl, os, time; os.setsid(); fcntl.flock(os.open('README.md', 0), 2)"
    command = f'python3 -u -c "{hold}; print(42); time.sleep(600)" & wait'

    run = previewed(command=command, timeout_seconds=3)

    preview = Preview.objects.of(run).get()
    assert ("not healthy after 3 s" in preview.problem, preview.log) == (True, "42\n")
    with (run.project.data_directory / "worktrees" / str(run.pk) / "README.md").open() as held:
        fcntl.flock(held, fcntl.LOCK_EX | fcntl.LOCK_NB)  # Raises while the app still has it.


@pytest.mark.slow
def test_a_port_in_use_is_not_mistaken_for_the_app(previewed):
    with socket.create_server(("127.0.0.1", 0)) as other:
        run = previewed(network=True, port=other.getsockname()[1])

    assert current_proofs(run)["preview"].result == "unverified"
    assert "already in use" in current_proofs(run)["preview"].note


@pytest.mark.slow
@pytest.mark.skipif(NO_BROWSER and not os.environ.get("CI"), reason="Chromium is not on PATH")
def test_the_screenshot_is_for_the_projects_people(previewed, client, api, viewer, outsider):
    run = previewed(screenshot=True)

    url = reverse("runs:screenshot", args=[run.pk, Preview.objects.of(run).get().pk])
    client.force_login(viewer)
    assert url in client.get(run.get_absolute_url()).text
    image = client.get(url)
    assert (image["Content-Type"], image.content[1:4]) == ("image/png", b"PNG")
    over_rest = api(viewer).get(f"/api/runs/{run.pk}/preview").json()["screenshot"]
    assert base64.b64decode(over_rest) == image.content
    client.force_login(outsider)
    assert client.get(url).status_code == 404


@pytest.mark.parametrize(
    "setting", ["{path: /}", "{command: a, paths: [health]}", "{command: a, path: /a b}"]
)
def test_a_preview_needs_a_command_and_paths_of_the_app(setting):
    with pytest.raises(InvalidSettings, match="preview"):
        parse(f"preview: {setting}")
