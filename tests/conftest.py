"""The standing cast: one project with an owner, a contributor and a viewer, and an outsider."""

import pytest
from django.core.cache import cache
from hypothesis import settings as hypothesis_settings

from projects.models import Project, Role
from projects.people.accounts.models import User
from tests.support.repositories import Checkout

pytest_plugins = [
    "tests.support.api",
    "tests.support.browser",
    "tests.support.contract",
    "tests.support.forges",
    "tests.support.gitea_server",
    "tests.support.github_server",
    "tests.support.model_server",
    "tests.support.coding_agents",
    "tests.support.postgres",
    "tests.support.receiver",
    "tests.support.real_agents",
    "tests.support.runs",
    "tests.support.sandboxes",
    "tests.support.saved_database",
    "tests.support.coordination",
    "tests.support.server",
]

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(settings, tmp_path_factory):
    settings.AGENTWEAVER_HOME = tmp_path_factory.mktemp("home")
    cache.clear()
    return settings.AGENTWEAVER_HOME


@pytest.fixture(scope="session")
def checkout_template(tmp_path_factory):
    folder = tmp_path_factory.mktemp("template")
    template = Checkout.create(folder / "checkout", {"README.md": "# Notes\n"})
    for sample in sorted(template.path.glob(".git/hooks/*.sample"))[1:]:  # One stands for all.
        sample.unlink()
    return template


@pytest.fixture
def checkout(checkout_template, tmp_path):
    return checkout_template.copy_to(tmp_path / "checkout")


@pytest.fixture
def site_admin(db):
    return User.objects.create_superuser("admin", password="correct horse")


@pytest.fixture
def outsider(db):
    return User.objects.create_user("outsider", password="correct horse")


@pytest.fixture
def owner(db):
    return User.objects.create_user("owner", password="correct horse")


@pytest.fixture
def project(owner, checkout):
    project = Project.objects.create(
        name="Notes",
        origin=Project.Origin.LOCAL,
        working_directory=str(checkout.path),
        default_branch="trunk",
        created_by=owner,
    )
    project.memberships.create(user=owner, role=Role.OWNER)
    return project


@pytest.fixture
def contributor(project):
    user = User.objects.create_user("contributor", password="correct horse")
    project.memberships.create(user=user, role=Role.CONTRIBUTOR)
    return user


@pytest.fixture
def viewer(project):
    user = User.objects.create_user("viewer", password="correct horse")
    project.memberships.create(user=user, role=Role.VIEWER)
    return user
