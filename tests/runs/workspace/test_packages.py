import pytest

from runs.workspace.environments.packages import changed_packages

PYPROJECT = """
[build-system]
requires = ["hatchling"]
[project]
dependencies = ["httpx>=1"]
optional-dependencies = {fast = ["orjson"]}
[dependency-groups]
dev = ["pytest", {include-group = "lint"}]
[tool.poetry.group.docs.dependencies]
mkdocs = {version = "^1", extras = ["all"]}
[tool.setuptools]
packages = ["ours"]
package-data = {ours = ["*.txt"]}
"""


@pytest.mark.parametrize(
    ("name", "content", "added"),
    [
        (
            "requirements.txt",
            "\ufeffa==1 \\\r\n  --hash=x\r\n# No.\r\nb  # Yes.\r\n",
            ["a==1", "b"],
        ),
        (
            "requirements/dev.in",
            "--index-url https://x.example\n",
            ["--index-url https://x.example"],
        ),
        ("pyproject.toml", PYPROJECT, ["hatchling", "httpx>=1", "mkdocs ^1", "orjson", "pytest"]),
        ("web/package.json", '{"name": "x", "devDependencies": {"ms": "^2"}}', ["ms ^2"]),
        ("Cargo.toml", '[dependencies]\nrand = {git = "u"}\nlog = "0.4"', ["log 0.4", "rand u"]),
        ("go.mod", "module m\ngo 1.22\nrequire (\n\ta.example/b v1.2.0\n)", ["a.example/b v1.2.0"]),
        ("Gemfile", "source 'x'\ngem 'rack', '~> 3' # Web.\n", ["'rack', '~> 3'"]),
        ("package.json", "{broken", []),
        ("setup.py", "install_requires=['a']", []),
    ],
)
def test_the_packages_that_a_file_adds_are_named(repository, checkout, name, content, added):
    base, commit = checkout.head, checkout.commit({name: content})

    assert changed_packages(repository, base, commit, [name]) == (added, [])
    assert changed_packages(repository, commit, base, [name]) == ([], added)
