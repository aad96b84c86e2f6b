"""The shape of the source, as docs/architecture.md states it."""

import subprocess
import sys
from pathlib import Path

from django.apps import apps

ROOT = Path(__file__).parents[2]
DJANGOS_OWN = {"admin", "apps", "forms", "migrations", "models", "templatetags", "urls", "views"}


def test_no_app_has_more_than_sixteen_entries_of_its_own():
    entries = {
        app.name: {each.stem for each in Path(app.path).glob("[!_.]*")} - DJANGOS_OWN
        for app in apps.get_app_configs()
        if app.name.partition(".")[0] in ("projects", "workflows", "memory", "runs")
    }

    assert "runs.intake.board" in entries
    assert {app: names for app, names in entries.items() if len(names) > 16} == {}


def test_serving_pages_does_not_load_the_model_clients():
    program = "import sys, agentweaver.asgi, agentweaver.urls; print('pydantic_ai' in sys.modules)"

    assert subprocess.check_output([sys.executable, "-c", program], cwd=ROOT) == b"False\n"
