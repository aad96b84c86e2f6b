import os
import re
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from projects.people.accounts.models import digest_of
from tests.support.server import wait_for

pytestmark = pytest.mark.slow


def start(home, *arguments, **environment):
    return subprocess.Popen(
        [sys.executable, "-m", "agentweaver", *arguments],
        env=os.environ
        | {"AGENTWEAVER_HOME": str(home), "AGENTWEAVER_DATABASE_URL": ""}
        | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def test_token_and_login_started_together_on_a_new_home_share_one_owner(home):
    commands = [
        start(home, "token", DJANGO_SETTINGS_MODULE="their_own_project.settings"),
        start(home, "login", "--url", "https://agents.example.com/"),
    ]
    (token, token_errors), (link, link_errors) = [command.communicate() for command in commands]

    assert (token_errors, link_errors) == ("", "")
    assert re.fullmatch(r"aw_[\w-]+\n", token)
    assert re.fullmatch(r"https://agents\.example\.com/accounts/link/[\w-]+/\n", link)
    with closing(sqlite3.connect(home / "db.sqlite3")) as database:
        rows = database.execute("SELECT username, digest FROM accounts_user, accounts_apitoken")
        assert rows.fetchall() == [("admin", digest_of(token.strip()))]


def test_sign_in_links_start_with_the_public_address(installation):
    installation.environment["AGENTWEAVER_PUBLIC_URL"] = "https://agents.example.com"
    link = "https://agents.example.com/accounts/link/"

    serve = installation.start("serve", "--port", "0")
    wait_for(lambda: link in serve.output, lambda: serve.output)
    login = installation.start("login")

    assert (login.finish(), link in login.output) == (0, True)


def test_a_missing_git_is_one_line_on_standard_error(home, tmp_path):
    command = start(home, "token", PATH=str(tmp_path))
    output, errors = command.communicate()

    assert (command.returncode, output) == (1, "")
    assert re.fullmatch(r"Error: .*no git on PATH\.\n", errors)
