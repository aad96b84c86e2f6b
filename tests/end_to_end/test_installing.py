"""Agentweaver installed as a user would, away from this checkout. These use the package index."""

import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import httpx
import pytest

from tests.support.repositories import Checkout

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("installing")]

ROOT = Path(__file__).parents[2]
PACKAGES = {"agentweaver", "projects", "workflows", "runs", "memory"}
ASSETS = {"templates", "static"}


def run(*command):
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A repository of the checkout as it is now, uncommitted work included."""
    copy = Checkout.create(tmp_path_factory.mktemp("source") / "agentweaver")
    listing = Checkout(ROOT).git("ls-files", "--cached", "--others", "--exclude-standard")
    for name in listing.splitlines():
        if (ROOT / name).is_file():
            (copy.path / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy.path / name)
    copy.git("add", "--all")
    copy.git("commit", "--quiet", "--message", "Copy")
    return copy


@pytest.fixture(scope="module")
def wheel(source, tmp_path_factory):
    directory = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "build", "--outdir", directory, source.path)
    return next(directory.glob("*.whl"))


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    """The first test that installs finds it empty. The next finds the dependencies there."""
    directory = tmp_path_factory.mktemp("environment")
    run(sys.executable, "-m", "venv", directory)
    return directory


@pytest.fixture
def install(installation, environment):
    def install_from(requirement):
        run(environment / "bin/pip", "uninstall", "--yes", "agentweaver")
        pinned = ["--constraint", ROOT / "requirements.lock"]
        run(environment / "bin/pip", "install", "--no-compile", *pinned, requirement)
        installation.program = environment / "bin/agentweaver"
        del installation.environment["AGENTWEAVER_MODEL"]

    return install_from


def complete_the_demo(installation):
    demo = installation.start("demo")
    assert demo.finish("approve\n") == 0, demo.output
    repository = Checkout(Path(demo.expect(r"repository +(.*), main at")[1]))
    assert "divmod" in repository.git("show", "main:bill.py")


def test_the_wheel_holds_every_file_of_the_product_and_nothing_else(wheel, source):
    expected = {
        f"agentweaver/_assets/{name}" if top in ASSETS else name
        for name in source.git("ls-files").splitlines()
        if (top := name.partition("/")[0]) in PACKAGES | ASSETS
    }

    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if ".dist-info/" not in name} == expected
    assert {"workflows/catalog/bug-fix.yaml", "agentweaver/_assets/templates/base.html"} < expected


def test_installed_from_the_wheel_it_completes_the_demo_and_serves_pages(
    install, wheel, installation
):
    install(wheel)

    complete_the_demo(installation)

    server = installation.serve()
    with httpx.Client(base_url=server.url, trust_env=False, timeout=60) as client:
        page = client.get(server.link)
        assets = re.findall(r'(?:href|src)="(/static/[^"]+)"', page.text)
        assert "Choose a password" in page.text
        assert {client.get(path).status_code for path in assets} == {200}


def test_installed_from_a_git_url_it_completes_the_demo(install, source, installation):
    install(f"git+{source.path.as_uri()}")

    complete_the_demo(installation)
