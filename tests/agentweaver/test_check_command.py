import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from agentweaver.cli import app
from tests.workflows.sources import MINIMAL


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("good.yaml").write_text(MINIMAL)
    Path("bad.yaml").write_text(MINIMAL.replace("to: done", "to: dnoe"))
    Path("odd.yaml").write_text(f"{MINIMAL}descripton: Tidies\n")


def check(*arguments):
    return CliRunner().invoke(app, ["check", *arguments])


def test_an_error_is_shown_with_its_place_and_remedy_and_fails_the_command():
    result = check("bad.yaml", "good.yaml")
    assert result.exit_code == 1
    assert result.stdout.splitlines() == [
        "bad.yaml:11:9: error: There is no node 'dnoe'. [unknown_node]",
        "  Did you mean 'done'?",
        "bad.yaml: invalid (1 error)",
        "good.yaml: valid: tidy (2 nodes, 1 edge)",
    ]


def test_a_warning_does_not_fail_the_command():
    result = check("odd.yaml")
    assert result.exit_code == 0
    assert "odd.yaml:12:1: warning:" in result.stdout


def test_json_has_one_result_for_each_file_even_a_missing_one():
    result = check("--json", "good.yaml", "missing.yaml", "bad.yaml")
    good, missing, bad = json.loads(result.stdout)
    assert result.exit_code == 1
    assert good == {"file": "good.yaml", "id": "tidy", "valid": True, "problems": []}
    assert missing["problems"][0]["code"] == "unreadable_file"
    assert (bad["valid"], bad["problems"][0]["line"]) == (False, 11)


def test_checking_needs_no_settings_and_makes_no_data_directory(tmp_path):
    environment = os.environ | {
        "AGENTWEAVER_HOME": str(tmp_path / "home"),
        "DJANGO_SETTINGS_MODULE": "no.such.module",
    }
    command = [sys.executable, "-m", "agentweaver", "check", "good.yaml"]
    subprocess.run(command, env=environment, check=True, capture_output=True)
    assert not (tmp_path / "home").exists()
