"""``make snapshot`` runs this, and it writes the folder of the version in pyproject.toml."""

import gzip
import json
import shutil
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest

from projects.web.openapi.views import document
from tests.releases.snapshots import HERE, MODEL_KEY, PASSWORD, public_names, with_stored_model
from tests.support.model_server import call, say
from tests.support.runs import agreeable, write

HOME = Path("/tmp/agentweaver-release")
"""A backup holds its paths, and a temporary folder's would name whoever saved it."""

NOBODY_IN_PARTICULAR = "[user]\nname = Agentweaver\nemail = agentweaver@localhost\n"

WHAT_REST_CANNOT_DO = f"""
from projects.people.accounts.models import User
from projects.llm.providers.actions import save_credential, set_default_model
from projects.llm.providers.catalog import PROVIDERS
from workflows.editor.actions import open_draft, retype

owner = User.objects.get()
owner.set_password({PASSWORD!r})
owner.save()
save_credential(owner, PROVIDERS["anthropic"], key={MODEL_KEY!r}, base_url="")
set_default_model(owner, "anthropic:claude-sonnet-5-5")
draft = open_draft(owner, owner.memberships.get().project)
retype(owner, draft, draft.revision, "# Half a thought\\n" + draft.text)
"""


@pytest.fixture
def folder():
    folder = HERE / version("agentweaver-django")
    assert not folder.exists(), "A release's snapshot never changes. Raise the version first."
    HOME.mkdir()
    yield folder
    shutil.rmtree(HOME)


def test_save_the_release(folder, installation, model, tmp_path):
    model.respond_with(agreeable)
    installation.environment |= {"AGENTWEAVER_HOME": str(HOME), **with_stored_model(model)}
    (git_config := tmp_path / "gitconfig").write_text(NOBODY_IN_PARTICULAR)
    installation.environment["GIT_CONFIG_GLOBAL"] = str(git_config)
    server = installation.serve()
    project = "projects/" + server.api("projects", {"name": "Notes"})["project_id"]
    shell = ["-m", "django", "shell", "--settings=agentweaver.settings", "-c", WHAT_REST_CANNOT_DO]
    subprocess.run([sys.executable, *shell], env=installation.environment, check=True)
    server.api(f"{project}/settings/commands", {"checks": ["ls *.txt"]}, method="PATCH")

    def start(task, status, *replies):
        model.script(*replies)
        run_id = server.api(f"{project}/runs", {"task": task})["run_id"]
        return server.wait_for_status(run_id, status)

    decision = {"type": "architectural", "title": "Use UTC", "content": "Store times in UTC."}
    server.api(f"{project}/decisions", decision)
    agent = server.api(f"{project}/team")["members"][0]["name"]
    server.api(f"{project}/agents/{agent}/memory", {"content": "The tests need TZ=UTC."})
    start("Say hello", "awaiting_review", write("hello.txt", "Hello\n"), say("I said hello."))
    asking = call("ask_question", question="In which language?")
    start("Say goodbye", "paused", write("half.txt", "Half\n"), asking)

    folder.mkdir()
    backup = installation.start("backup", folder / "installation.tar.gz")
    assert backup.finish() == 0, backup.output
    server.kill_everything()
    (folder / "openapi.json.gz").write_bytes(gzip.compress(json.dumps(document()).encode()))
    (folder / "names.txt").write_text("".join(f"{name}\n" for name in sorted(public_names())))
