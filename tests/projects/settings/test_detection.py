import json

import pytest

from projects.settings.detection import propose

VENV = "python3 -m venv .venv"
PIP = ".venv/bin/python -m pip install"
PYTEST = ".venv/bin/python -m pytest"
PROJECT = '[project]\nname = "notes"\n'
FUNCTION = {"tests/test_a.py": "def test_a(): ...\n"}
CASE = "import unittest\nclass A(unittest.TestCase):\n    def test_a(self): ...\n"


def package(test="node --test", **more):
    return {"package.json": json.dumps({"scripts": {"test": test}, **more})}


CASES = {
    "a package with a test extra": (
        {
            "pyproject.toml": PROJECT + 'optional-dependencies = {dev = [], test = ["x"]}',
            **FUNCTION,
        },
        [VENV, f"{PIP} -e '.[test]' pytest"],
        [PYTEST],
    ),
    "a dependency group": (
        {"pyproject.toml": PROJECT + '[dependency-groups]\ndev = ["pytest"]', **FUNCTION},
        [VENV, f"{PIP} 'pip>=25.1'", f"{PIP} -e . --group dev pytest"],
        [PYTEST],
    ),
    "setup.py": (
        {"setup.py": "setup(extras_require={'docs': [], 'tests': ['x']})", **FUNCTION},
        [VENV, f"{PIP} -e '.[tests]' pytest"],
        [PYTEST],
    ),
    "setup.cfg": (
        {"setup.py": "", "setup.cfg": "[options.extras_require]\ntesting = x\n", **FUNCTION},
        [VENV, f"{PIP} -e '.[testing]' pytest"],
        [PYTEST],
    ),
    "requirements and a src folder": (
        {"requirements.txt": "", "requirements-dev.txt": "", "src/a.py": "", **FUNCTION},
        [VENV, f"{PIP} -r requirements.txt -r requirements-dev.txt pytest"],
        [f"PYTHONPATH=src {PYTEST}"],
    ),
    "uv": (
        {
            "pyproject.toml": PROJECT + '[dependency-groups]\ntest = ["pytest"]',
            "uv.lock": '[[package]]\nname = "pytest"\n',
            **FUNCTION,
        },
        ["uv sync --frozen --group test"],
        [PYTEST],
    ),
    "poetry": (
        {
            "pyproject.toml": "[tool.poetry.group.test]\noptional = true",
            "poetry.lock": 'name = "pytest"',
            **FUNCTION,
        },
        [VENV, "VIRTUAL_ENV=$PWD/.venv poetry install --no-interaction --with test"],
        [PYTEST],
    ),
    "unittest beside the code": ({"test_a.py": CASE}, [VENV], [".venv/bin/python -m unittest"]),
    "unittest in a plain folder": (
        {"tests/test_a.py": CASE},
        [VENV],
        [".venv/bin/python -m unittest discover -s tests"],
    ),
    "tests that unittest would miss": (
        {"tests/test_a.py": CASE, "tests/deep/test_b.py": CASE},
        [VENV, f"{PIP} pytest"],
        [PYTEST],
    ),
    "django": (
        {"manage.py": "", "requirements.txt": "django", "app/tests.py": CASE},
        [VENV, f"{PIP} -r requirements.txt"],
        [".venv/bin/python manage.py test"],
    ),
    "python with no tests": ({"pyproject.toml": PROJECT}, [VENV, f"{PIP} -e ."], []),
    "npm": ({**package(), "package-lock.json": ""}, ["npm ci"], ["npm test"]),
    "npm's placeholder": (
        package('echo "Error: no test specified" && exit 1'),
        ["npm install --no-package-lock"],
        [],
    ),
    "pnpm with a build": (
        {**package(scripts={"test": "x", "build": "y"}), "pnpm-lock.yaml": ""},
        ["pnpm install --frozen-lockfile"],
        ["pnpm run build", "pnpm test"],
    ),
    "yarn 1": ({**package(), "yarn.lock": ""}, ["yarn install --frozen-lockfile"], ["yarn test"]),
    "yarn 4": (
        {**package(packageManager="yarn@4.1.0"), "yarn.lock": "", "package-lock.json": ""},
        ["yarn install --immutable"],
        ["yarn test"],
    ),
    "go, whose Makefile is passed over": (
        {"go.mod": "module x", "Makefile": "test:\n"},
        ["go mod download"],
        ["go test ./..."],
    ),
    "a rust workspace": (
        {"Cargo.toml": "[workspace]\n", "Cargo.lock": ""},
        ["cargo fetch --locked"],
        ["cargo test --offline --workspace"],
    ),
    "two languages": (
        {"go.mod": "", **package(), "package-lock.json": ""},
        ["npm ci", "go mod download"],
        ["npm test", "go test ./..."],
    ),
    "make": ({"Makefile": "test := 1\r\nall check: x\r\n\ttrue\r\n"}, [], ["make check"]),
    "make with no such target": ({"Makefile": ".PHONY: test\n# test: x\nall:\n"}, [], []),
    "a byte order mark": (
        {"package.json": "\ufeff" + package()["package.json"], "package-lock.json": ""},
        ["npm ci"],
        ["npm test"],
    ),
}


@pytest.mark.parametrize(("files", "setup", "checks"), CASES.values(), ids=CASES)
def test_commands_are_proposed_with_evidence(checkout, files, setup, checks):
    checkout.commit(files)
    proposal = propose(checkout.path)
    assert (list(proposal.setup), list(proposal.checks)) == (setup, checks)
    assert proposal.evidence


@pytest.mark.parametrize("name", ["pyproject.toml", "package.json"])
def test_a_broken_manifest_is_named_and_nothing_is_guessed(checkout, name):
    checkout.commit({name: "[broken"})
    proposal = propose(checkout.path)
    assert proposal.setup == proposal.checks == ()
    assert proposal.evidence[0].startswith(f"{name} could not be read")


def test_a_lock_file_that_git_does_not_track_is_not_relied_on(checkout):
    checkout.commit(package())
    checkout.write({"package-lock.json": "{}"})
    assert propose(checkout.path).setup == ("npm install --no-package-lock",)


def test_a_link_out_of_the_repository_is_not_read(checkout, tmp_path):
    (tmp_path / "outside").write_text("test:\n")
    (checkout.path / "Makefile").symlink_to(tmp_path / "outside")
    checkout.git("add", "Makefile")
    assert propose(checkout.path).checks == ()
