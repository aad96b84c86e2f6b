import pytest

from projects.base.secrets.masking import mask
from projects.base.secrets.stored import known_secrets
from projects.llm.providers import actions
from projects.llm.providers.catalog import PROVIDERS

pytestmark = pytest.mark.django_db


def test_stored_keys_settings_and_secret_looking_variables_are_known(
    site_admin, settings, monkeypatch
):
    actions.save_credential(site_admin, PROVIDERS["openai"], key="sk-stored-123", base_url="")
    monkeypatch.setitem(settings.DATABASES["default"], "PASSWORD", "db-password-1")
    monkeypatch.setenv("GITHUB_TOKEN", "token-0123456789")
    monkeypatch.setenv("CACHE_URL", "redis://:p%40ssword99@127.0.0.1/0")

    expected = {"sk-stored-123", "db-password-1", "token-0123456789", "p%40ssword99", "p@ssword99"}
    assert known_secrets() >= {settings.SECRET_KEY, *expected}


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("SHORT_TOKEN", "abc123"),
        ("PGPASSWORD", "postgres"),
        ("PWD", "/home/me/project"),
        ("SSH_AUTH_SOCK", "/run/agent.sock"),
        ("GIT_CONFIG_KEY_0", "safe.directory"),
    ],
)
def test_ordinary_values_are_not_secrets(monkeypatch, name, value):
    monkeypatch.setenv(name, value)

    assert value not in known_secrets()


def test_a_secret_that_contains_another_is_masked_whole():
    secrets = {"", "abc.123*", "abc.123*-longer"}

    assert mask("a abc.123*-longer b abc.123* c", secrets) == "a [secret] b [secret] c"
