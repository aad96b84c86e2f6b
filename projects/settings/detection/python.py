"""Python projects. Each worktree gets a new `.venv`.

An editable install in the checkout's environment would make the tests import the checkout's code,
and pass whatever the change broke.
"""

import configparser
import re
import shlex
import tomllib
from collections.abc import Iterable
from pathlib import PurePosixPath
from typing import Any

from projects.settings.detection.proposal import Proposal, Sources, needs, note

PYTHON = ".venv/bin/python"
CREATE_ENVIRONMENT = "python3 -m venv .venv"
TEST_GROUPS = ("test", "tests", "testing", "dev", "develop", "development")
REQUIREMENTS = (
    ("requirements.txt", "requirements/base.txt"),
    tuple(
        pattern.format(group)
        for group in TEST_GROUPS
        for pattern in (
            "requirements-{}.txt",
            "requirements_{}.txt",
            "{}-requirements.txt",
            "requirements/{}.txt",
            "{}/requirements.txt",
        )
    ),
)
TEST_FILE = re.compile(r"(^|/)(test_[^/]*|[^/]*_test|tests?)\.py$")
TEST_FILES_READ = 50


class Pyproject:
    def __init__(self, text: str) -> None:
        self.data = tomllib.loads(text)

    def table(self, *keys: str) -> dict[str, Any]:
        found: Any = self.data
        for key in keys:
            found = found.get(key) if isinstance(found, dict) else None
        return found if isinstance(found, dict) else {}


def detect_python(sources: Sources) -> Proposal:
    tests = sorted(PurePosixPath(name) for name in sources.names if TEST_FILE.search(name))
    manifest = sources.first("pyproject.toml", "setup.py", *REQUIREMENTS[0])
    if not manifest and not any(len(test.parts) <= 2 for test in tests):
        return Proposal()
    try:
        pyproject = Pyproject(sources.text("pyproject.toml"))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        return note(f"pyproject.toml could not be read: {error}.")
    runner, reason = _runner(sources, tests)
    pytest = runner == "-m pytest"
    if "uv.lock" in sources:
        found = _with_uv(sources, pyproject, pytest)
    elif "poetry.lock" in sources or pyproject.table("tool", "poetry"):
        found = _with_poetry(sources, pyproject, pytest)
    else:
        found = _with_pip(sources, pyproject, pytest)
    prefix = ""
    if not _is_package(sources, pyproject) and any(
        name.startswith("src/") and name.endswith(".py") for name in sources.names
    ):
        prefix = "PYTHONPATH=src "
        found += note("The code is under src/ and is not a package, so src/ goes on the path.")
    return found + Proposal((), (f"{prefix}{PYTHON} {runner}",) if runner else (), (reason,))


def _runner(sources: Sources, tests: list[PurePosixPath]) -> tuple[str, str]:
    if name := sources.first("pytest.ini", "conftest.py", "tests/conftest.py"):
        return "-m pytest", f"{name} shows that the tests run with pytest."
    if not tests:
        return "", "No Python test files were found."
    configuration = ("pyproject.toml", "setup.cfg", "setup.py", "tox.ini")
    for name in (*configuration, *REQUIREMENTS[0], *REQUIREMENTS[1]):
        if "pytest" in sources.text(name):
            return "-m pytest", f"{name} mentions pytest."
    for test in tests[:TEST_FILES_READ]:
        if re.search(
            r"^(import pytest|(async )?def test|class Test\w*:)", sources.text(str(test)), re.M
        ):
            return "-m pytest", f"{test} is written for pytest."
    if "manage.py" in sources:
        return "manage.py test", "manage.py makes this a Django project."
    # Discovery passes over what it cannot import, and before Python 3.12 finding nothing is a pass.
    folders = {test.parent for test in tests}
    if all(test.name.startswith("test") for test in tests):
        parents = {parent for test in tests for parent in test.parents[:-1]}
        if all(f"{parent}/__init__.py" in sources for parent in parents):
            return "-m unittest", "The tests use unittest."
        if len(folders) == 1:
            start = shlex.quote(str(folders.pop()))
            return f"-m unittest discover -s {start}", "The tests use unittest."
    return "-m pytest", "unittest's discovery would miss some of the tests, so pytest runs them."


def _is_package(sources: Sources, pyproject: Pyproject) -> bool:
    tables = pyproject.table("project"), pyproject.table("build-system")
    return "setup.py" in sources or any(tables)


def _test_group(names: Iterable[str]) -> str | None:
    return next((group for group in TEST_GROUPS if group in names), None)


def _extra(sources: Sources, pyproject: Pyproject) -> tuple[str | None, str]:
    """The extra that holds the test dependencies, and the file that declares it."""
    if extra := _test_group(pyproject.table("project", "optional-dependencies")):
        return extra, "pyproject.toml"
    setup_cfg = configparser.RawConfigParser(strict=False)
    try:
        setup_cfg.read_string(sources.text("setup.cfg"))
        return _test_group(setup_cfg.options("options.extras_require")), "setup.cfg"
    except configparser.Error:
        declared = sources.text("setup.py").partition("extras_require")[2].partition("}")[0]
        return _test_group(re.findall(r"""\b(\w+)(?:["']\s*:|\s*=\s*\[)""", declared)), "setup.py"


def _locks_pytest(sources: Sources, lock: str) -> bool:
    return 'name = "pytest"' in sources.text(lock)


def _with_uv(sources: Sources, pyproject: Pyproject, pytest: bool) -> Proposal:
    command = "uv sync --frozen"
    found = note("uv.lock shows that uv installs the packages.")
    if pyproject.table("tool", "uv", "workspace"):
        command += " --all-packages"
    if extra := _extra(sources, pyproject)[0]:
        command += f" --extra {extra}"
        found += note(f"pyproject.toml has a {extra} extra.")
    if group := _test_group(pyproject.table("dependency-groups")):
        command += f" --group {group}"
        found += note(f"pyproject.toml has a {group} dependency group.")
    missing = pytest and not _locks_pytest(sources, "uv.lock")
    setup = (command, f"uv pip install --python {PYTHON} pytest") if missing else (command,)
    return found + Proposal(setup) + needs("uv")


def _with_poetry(sources: Sources, pyproject: Pyproject, pytest: bool) -> Proposal:
    command = "VIRTUAL_ENV=$PWD/.venv poetry install --no-interaction"
    found = note(f"{sources.first('poetry.lock', 'pyproject.toml')} shows that Poetry is in use.")
    if extra := _extra(sources, pyproject)[0] or _test_group(
        pyproject.table("tool", "poetry", "extras")
    ):
        command += f" --extras {extra}"
        found += note(f"pyproject.toml has a {extra} extra.")
    groups = pyproject.table("tool", "poetry", "group")
    if (group := _test_group(groups)) and pyproject.table("tool", "poetry", "group", group).get(
        "optional"
    ):
        command += f" --with {group}"
        found += note(f"pyproject.toml has an optional {group} group.")
    setup = [CREATE_ENVIRONMENT, command]
    if pytest and not _locks_pytest(sources, "poetry.lock"):
        setup.append(f"{PYTHON} -m pip install pytest")
    return found + Proposal(tuple(setup)) + needs("poetry")


def _with_pip(sources: Sources, pyproject: Pyproject, pytest: bool) -> Proposal:
    found = Proposal((CREATE_ENVIRONMENT,))
    arguments = []
    if _is_package(sources, pyproject):
        extra, declared_in = _extra(sources, pyproject)
        arguments += ["-e", f".[{extra}]" if extra else "."]
        found += note(f"{sources.first('setup.py', 'pyproject.toml')} makes this a Python package.")
        if extra:
            found += note(f"{declared_in} has a {extra} extra.")
    if group := _test_group(pyproject.table("dependency-groups")):
        arguments += ["--group", group]
        found += Proposal(
            setup=(f"{PYTHON} -m pip install 'pip>=25.1'",),
            evidence=(f"pyproject.toml has a {group} dependency group, which needs pip 25.1.",),
        )
    for candidates in REQUIREMENTS:
        if name := sources.first(*candidates):
            arguments += ["-r", name]
            found += note(f"{name} lists packages to install.")
    if pytest:
        arguments.append("pytest")  # A version that the project pins still wins.
    if arguments:
        found += Proposal((f"{PYTHON} -m pip install {shlex.join(arguments)}",))
    return found
