from decimal import Decimal

import pytest
from django.core.exceptions import PermissionDenied
from hypothesis import given, settings
from hypothesis import strategies as st

from projects.refusals import Refusal
from projects.settings import actions
from projects.settings.document import with_value
from projects.settings.parsing import parse
from projects.settings.reading import host_access, inspect_settings, read_settings, review_policy

FILE = ".agentweaver/settings.yml"
COMMENTED = """\
# How we build.
setup:
  - npm ci  # exact versions
checks:
  default:
    # Quick ones first.
    - npm run lint
    - "npm test"  # slow
  nightly: [npm run e2e]

# Money.
budget: {tokens_per_run: 1_000, usd_per_day: 50}  # agreed in May
preview: {command: npm start}
"""


@pytest.fixture
def saved(checkout):
    checkout.write({FILE: COMMENTED})
    return lambda: (checkout.path / FILE).read_bytes().decode()


@pytest.fixture
def clone(project):
    project.origin = "cloned"
    project.save()
    return project


def test_the_first_save_writes_only_what_differs_from_the_defaults(owner, project, checkout):
    actions.save_commands(owner, project, [], ["make test"])
    actions.save_budget(owner, project, usd_per_run=Decimal("10.0"), max_turns=80)
    assert checkout.read(FILE) == (
        "checks:\n  default:\n    - make test\nbudget:\n  usd_per_run: 10\n"
    )
    assert [path.name for path in (checkout.path / FILE).parent.iterdir()] == ["settings.yml"]


def test_an_unchanged_save_leaves_every_byte(owner, project, saved):
    actions.save_commands(owner, project, ["npm ci"], ["npm run lint", "npm test"])
    actions.save_budget(owner, project, tokens_per_run=1000, usd_per_run=None)
    assert saved() == COMMENTED


def test_a_save_changes_only_its_own_lines(owner, project, saved):
    actions.save_commands(owner, project, ["npm ci"], ["npm run lint", "tsc", "npm test"])
    actions.save_budget(owner, project, tokens_per_run=7, usd_per_run=Decimal("2.5"))
    assert saved() == COMMENTED.replace('    - "npm', '    - tsc\n    - "npm').replace(
        "1_000, usd_per_day: 50", "7, usd_per_day: 50, usd_per_run: 2.5"
    )


def test_comments_outlive_the_commands_beside_them(owner, project, saved):
    actions.save_commands(owner, project, [], ["make"])
    assert all(note in saved() for note in ("# exact versions", "# Quick ones first.", "# slow"))
    assert read_settings(project).checks == {"default": ("make",), "nightly": ("npm run e2e",)}


def test_line_endings_byte_order_mark_and_mode_survive(owner, project, checkout, saved):
    checkout.write({FILE: "\ufeffmax_turns: 5\r\n"})
    (checkout.path / FILE).chmod(0o640)
    actions.save_budget(owner, project, max_turns=6, tokens_per_run=9)
    assert saved() == "\ufeffmax_turns: 6\r\nbudget:\r\n  tokens_per_run: 9\r\n"
    assert (checkout.path / FILE).stat().st_mode & 0o777 == 0o640


def test_the_short_form_of_checks_stays_short(owner, project, checkout):
    checkout.write({FILE: "checks: [a]\n"})
    actions.save_commands(owner, project, [], ["b"])
    assert checkout.read(FILE) == "checks: [b]\n"


def test_the_dollar_limit_can_be_removed(owner, project):
    actions.save_budget(owner, project, usd_per_run=5)
    actions.save_budget(owner, project, usd_per_run=None)
    assert read_settings(project).budget.usd_per_run is None


def test_a_models_name_is_saved_as_typed(owner, project):
    actions.save_budget(owner, project, fallback_model="openai:Qwen/Qwen3 #2")
    assert read_settings(project).fallback_model == "openai:Qwen/Qwen3 #2"


def test_a_command_put_first_leaves_the_others_their_comments(owner, project, saved):
    actions.save_commands(owner, project, ["nvm use", "npm ci"], ["npm run lint", "npm test"])
    assert saved() == COMMENTED.replace("  - npm ci", "  - nvm use\n  - npm ci")


def test_a_misspelt_key_is_not_taken_for_the_setting(owner, project, checkout):
    checkout.write({FILE: "maxTurns: 3\n"})
    actions.save_budget(owner, project, max_turns=5)
    assert checkout.read(FILE) == "maxTurns: 3\nmax_turns: 5\n"


LAYOUTS = [
    "null  # one\n",
    "",
    "# Only a comment",
    "---\n",
    "{}",
    "max_turns: 3\n...\n",
    "  max_turns: 3\n",
    "checks:\nmax_turns: 3",
    "checks: {}\n",
    "checks: {default:[a]}\n",
    "checks: {default: , lint: [x]}\n",
    "checks:\n  default:\n  - a # one\n  - |\n    b\n    c\n\n# Next\nmax_turns: 3\n",
    "checks:\n  default: [\n    a, # one\n    b,\n  ]\n",
    "checks:\n    lint: >-\n      a\n      b\n",
    "setup: &same [a]\nchecks:\n  default: *same # one\n",
    COMMENTED,
]
command = st.text("ab :#,-[]{}?~'\"!&*|>%\\\n\té\x85\u2028", min_size=1)


@pytest.mark.parametrize("layout", LAYOUTS)
@given(st.lists(command.map(str.strip).filter(bool), max_size=3).map(tuple))
@settings(max_examples=15)
def test_any_commands_read_back_exactly_in_any_layout(layout, commands):
    edited = with_value(layout, ("checks", "default"), list(commands))
    read = parse(edited)[0]
    assert read.default_checks == commands
    assert read.max_turns == parse(layout)[0].max_turns
    assert edited.count("# one") == layout.count("# one")


def test_an_edit_that_would_leak_through_an_anchor_is_refused(owner, project, checkout):
    text = "setup: &same\n  - a\nchecks: *same\n"
    checkout.write({FILE: text})
    with pytest.raises(Refusal, match="by hand"):
        actions.save_commands(owner, project, ["b"], ["a"])
    assert checkout.read(FILE) == text


def test_a_bad_value_or_a_broken_file_loses_nothing(owner, project, checkout, saved):
    with pytest.raises(Refusal, match="1800"):
        actions.save_budget(owner, project, tokens_per_run=5, command_timeout_seconds=9999)
    with pytest.raises(Refusal, match="direct is not"):
        actions.save_sandbox_policy(owner, project, direct=True)
    with pytest.raises(Refusal, match="64 KiB"):
        actions.save_commands(owner, project, ["x" * 4000] * 20, [])
    with pytest.raises(Refusal, match="64 KiB"):
        actions.save_commands(owner, project, ["x" * 4000] * 10, ["x" * 4000] * 10)
    assert saved() == COMMENTED
    checkout.write({FILE: "setup: ["})
    with pytest.raises(Refusal, match="not valid YAML"):
        actions.save_commands(owner, project, ["a"], [])
    assert saved() == "setup: ["


@pytest.mark.parametrize("link", [".agentweaver", FILE])
def test_a_save_never_goes_through_a_symbolic_link(owner, project, tmp_path, link):
    elsewhere = tmp_path / "elsewhere"
    elsewhere.mkdir()
    (project.path / link).parent.mkdir(exist_ok=True)
    (project.path / link).symlink_to(elsewhere / "file" if link == FILE else elsewhere)
    with pytest.raises(Refusal, match="symbolic link"):
        actions.save_commands(owner, project, ["a"], [])
    assert list(elsewhere.iterdir()) == []


def assert_unconfirmed(project):
    with pytest.raises(Refusal) as refusal:
        read_settings(project)
    assert refusal.value.code == "settings_unconfirmed"


def test_a_clones_file_applies_only_in_the_version_that_was_confirmed(
    owner, clone, checkout, saved
):
    assert_unconfirmed(clone)
    digest = inspect_settings(clone).digest
    actions.confirm_settings(owner, clone, digest)
    assert read_settings(clone).setup == ("npm ci",)
    checkout.write({FILE: "setup: [other]"})
    assert_unconfirmed(clone)
    with pytest.raises(Refusal, match="changed since you read it"):
        actions.confirm_settings(owner, clone, digest)
    (checkout.path / FILE).unlink()
    assert_unconfirmed(clone)


def test_a_save_confirms_only_on_top_of_a_confirmed_version(owner, clone, checkout):
    actions.save_commands(owner, clone, [], ["make"])
    assert read_settings(clone).default_checks == ("make",)
    checkout.write({FILE: "setup: [other]"})
    actions.save_budget(owner, clone, max_turns=3)
    assert_unconfirmed(clone)


def test_the_review_policy_starts_with_rai_and_keeps_its_gates_in_order(owner, project):
    assert review_policy(project).gates == ("rai",)
    actions.save_review_policy(owner, project, ["rubberduck", "rai"])
    assert review_policy(project).gates == ("rai", "rubberduck")
    actions.save_review_policy(owner, project, [])
    assert review_policy(project).gates == ()
    with pytest.raises(Refusal, match="not an automatic gate"):
        actions.save_review_policy(owner, project, ["human-review"])


def test_only_a_site_admin_opens_the_server(owner, site_admin, project, tmp_path):
    with pytest.raises(PermissionDenied):
        actions.save_host_access(owner, project, direct=True, readable_paths=[])
    with pytest.raises(Refusal, match="absolute"):
        actions.save_host_access(site_admin, project, direct=False, readable_paths=["."])
    actions.save_host_access(site_admin, project, direct=True, readable_paths=[str(tmp_path)])
    assert host_access(project).direct
    assert host_access(project).readable_paths == (tmp_path,)


def test_a_contributor_changes_nothing(contributor, project):
    for attempt in (
        lambda: actions.save_commands(contributor, project, ["a"], []),
        lambda: actions.save_review_policy(contributor, project, []),
        lambda: actions.confirm_settings(contributor, project, ""),
    ):
        with pytest.raises(PermissionDenied):
            attempt()
