"""projects/web/editing.py, through the pages that use it."""

from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from django.db import connections
from django.test import Client
from django.urls import reverse

from memory.context.actions import set_core_context
from memory.context.models import core_context_of
from projects.settings.actions import save_commands, save_sandbox_policy
from projects.settings.reading import read_settings
from projects.web.editing import LOADED
from tests.support.html_forms import form_values, values_in

pytestmark = pytest.mark.postgresql


@pytest.fixture
def address(client, owner, project):
    client.force_login(owner)
    return lambda name: reverse(name, args=[project.pk])


def test_saving_again_keeps_the_others_change_to_a_field_that_was_left_alone(
    client, address, owner, project
):
    url = address("policies:sandbox")
    page = form_values(client, url)
    theirs = {"shell_enabled": False, "destructive_command_patterns": ["deploy", "publish"]}
    save_sandbox_policy(owner, project, **theirs, max_output_bytes=5000)

    refused = client.post(url, page | {"max_output_bytes": "7000"})
    assert refused.status_code == 409
    assert read_settings(project).sandbox.max_output_bytes == 5000
    assert [(each.now, each.is_kept) for each in refused.context["form"].changes] == [
        ("Off", True),
        ("deploy\npublish", True),
        ("5000", False),
    ]

    assert client.post(url, values_in(refused, url)).status_code == 302
    saved = read_settings(project).sandbox
    assert (saved.shell_enabled, saved.max_output_bytes) == (False, 7000)
    assert saved.destructive_command_patterns == ("deploy", "publish")


def test_a_change_elsewhere_in_the_file_and_a_repeated_save_are_not_stale(
    client, address, owner, project
):
    url = address("policies:sandbox")
    page = form_values(client, url) | {"destructive_command_patterns": "one\r\ntwo"}
    save_commands(owner, project, [], ["make test"])
    assert [client.post(url, page).status_code for _ in range(2)] == [302, 302]
    assert read_settings(project).default_checks == ("make test",)


def test_a_third_change_holds_back_the_second_save_too(client, address, owner, project):
    url = address("memory:core_context")
    page = form_values(client, url) | {"content": "Mine"}
    for theirs in ("<b>First</b>", "<b>Second</b>"):
        set_core_context(owner, project, theirs)
        refused = client.post(url, page)
        page = values_in(refused, url)
        assert (core_context_of(project).content, page["content"]) == (theirs, "Mine")
        assert theirs not in refused.text
    assert "<del>&lt;b&gt;First&lt;/b&gt;</del><ins>&lt;b&gt;Second&lt;/b&gt;</ins>" in refused.text


def test_an_invalid_stale_save_still_shows_the_change(client, address, owner, project):
    url = address("policies:sandbox")
    page = form_values(client, url) | {"max_output_bytes": "many"}
    save_sandbox_policy(owner, project, network_enabled=True)
    refused = client.post(url, page)
    assert "Enter a whole number" in refused.text
    assert "<ins>On</ins>" in refused.text


def test_a_token_that_is_not_ours_saves_nothing(client, address, owner, project):
    set_core_context(owner, project, "Theirs")
    refused = client.post(address("memory:core_context"), {"content": "Mine", LOADED: "x:y"})
    assert (refused.status_code, core_context_of(project).content) == (409, "Theirs")


@pytest.mark.parametrize(
    ("name", "field"),
    [
        ("memory:core_context", "content"),
        ("policies:sandbox", "destructive_command_patterns"),
        ("projects:settings", "name"),
    ],
)
def test_of_several_saves_at_once_one_is_taken(transactional_db, client, address, name, field):
    url, together = address(name), Barrier(4)
    page = form_values(client, url)

    def save(text):
        tab = Client()
        tab.cookies = client.cookies
        together.wait()
        try:
            return tab.post(url, page | {field: text}).status_code
        finally:
            connections.close_all()

    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(save, "abcd")) == [302, 409, 409, 409]
