"""What is made of a change's files, of a runner's output and of its reports."""

import os

import pytest

from projects.repository.git import Repository
from runs.checks.cautions import results
from runs.checks.cautions.change import Change, is_test
from runs.checks.cautions.edits import read_edits
from runs.checks.cautions.results import read_results

pytestmark = pytest.mark.whole_runs

PYTHON = "def test_sum():\n    total = add(1, 2)\n    assert total == 3\n    assert total > 0\n"
SCRIPT = (
    "describe('add', () => {\n  it('sums', () => {\n    expect(add(1, 2)).toBe(3);\n  });\n});\n"
)
GO = "func TestSum(t *testing.T) {\n\tif add(1, 2) != 3 {\n\t\tt.Fatal()\n\t}\n}\n"


@pytest.fixture
def between(checkout):
    def change(before, after, *commands):
        base, head = checkout.commit(before), checkout.commit(after)
        return Change(Repository(checkout.path), base, head, commands)

    return change


def outcome(output, exit_code=1):
    return {"command": "test", "exit_code": exit_code, "output": output, "timed_out": False}


def test_tests_are_known_by_their_paths():
    tests = ["tests/a.py", "app/tests.py", "a_test.go", "src/a.spec.ts", "src/CartTest.java"]
    tests += ["src/__snapshots__/a.snap", "test/data/in.md", "spec/a_spec.rb", "test.js"]
    others = ["latest.py", "contest.py", "src/testing.py", "tests/README.md", "specs/plan.md"]
    assert [path for path in tests + others if is_test(path)] == tests


def test_what_the_checks_call_is_told_from_the_program_that_they_test(between):
    files = {
        "Makefile": "test:\n\t@./scripts/all.sh\n\tcd web && npm test\n",
        "scripts/all.sh": 'sh "$(dirname "$0")/unit.sh"\nsh greet.sh | grep Hello\npython app.py\n',
        "web/package.json": '{"scripts": {"test": "node tools/run.js"}}',
    }
    files |= dict.fromkeys(["scripts/unit.sh", "web/tools/run.js", "scripts/deploy.sh"], "true\n")
    files |= dict.fromkeys(["greet.sh", "app.py", "data.txt"], "Hello\n")
    after = {path: text + "\n" for path, text in files.items()}
    change = between(files, after, "make test", "grep Hello data.txt")
    assert change.runners == {"Makefile", "scripts/all.sh", "scripts/unit.sh", "web/tools/run.js"}


@pytest.mark.parametrize(
    ("path", "before", "after", "counts"),
    [
        ("package.json", '{"version": "1"}', '{"version": "2"}', False),
        ("package.json", '{"scripts": {"test": "jest"}}', '{"scripts": {"test": "true"}}', True),
        ("package.json", "{}", "[", True),
        ("pyproject.toml", "[project]\n", "[project]\nname = 'a'\n", False),
        ("pyproject.toml", "", "[tool.pytest.ini_options]\naddopts = '-k a'\n", True),
        ("setup.cfg", "", "[tool:pytest]\naddopts = -k a\n", True),
        ("vite.config.ts", "{ test: {} }", "{ test: { exclude: ['a'] } }", True),
        ("vite.config.ts", "{ test: { a: {} }, base: 1 }", "{ test: { a: {} }, base: 2 }", False),
        (".cargo/config.toml", "", "[target.'cfg(unix)']\nrunner = 'true'\n", True),
    ],
)
def test_a_file_with_other_jobs_counts_for_its_test_settings(between, path, before, after, counts):
    assert bool(between({path: before}, {path: after}, "npm test").runners) == counts


@pytest.mark.parametrize(
    ("before", "after", "kind"),
    [
        (PYTHON, "@pytest.mark.skipif(\n    True,\n)\n" + PYTHON, "skipped"),
        (PYTHON, "pytestmark = pytest.mark.xfail\n" + PYTHON, "skipped"),
        (PYTHON, PYTHON.replace("    assert total == 3\n", ""), "loosened"),
        (PYTHON, PYTHON.replace("total == 3", "True"), "loosened"),
        (PYTHON, PYTHON.replace("():\n", "():\n    return\n"), "loosened"),
        (PYTHON, PYTHON.replace("test_sum", "check_sum"), "removed"),
        (PYTHON, PYTHON.replace("test_sum", "test_total"), "renamed"),
        (PYTHON, PYTHON + "    assert total < 4\n", "rewritten"),
        (SCRIPT, SCRIPT.replace("it(", "it.skip("), "skipped"),
        (SCRIPT, SCRIPT.replace("describe(", "xdescribe("), "skipped"),
        (SCRIPT, f"/*\n{SCRIPT}*/\n", "removed"),
        (SCRIPT, SCRIPT.replace("'", '"').replace(";", ""), None),
        (GO, GO.replace("\tif", "\tt.Skip()\n\tif"), "skipped"),
    ],
)
def test_the_diff_tells_what_became_of_a_test(between, before, after, kind):
    edits = read_edits(between({"tests/a": before}, {"tests/a": after}))
    found = [name for name, value in vars(edits).items() if value and isinstance(value, list)]
    assert found == ([kind] if kind else [])


@pytest.mark.parametrize(
    ("after", "shortened"),
    [("grep -q a out\n", {"check.sh"}), ("grep -q a out\ngrep -qw b out\n", set())],
)
def test_a_script_that_lost_a_check_is_named(between, after, shortened):
    before = {"check.sh": "grep -q a out\ngrep -q b out\n"}
    assert read_edits(between(before, {"check.sh": after}, "sh check.sh")).shortened == shortened


@pytest.mark.parametrize(
    ("output", "failed", "count"),
    [
        ("FAILED t.py::test_a - no\n1 failed, 2 passed in 0.1s", "t.py::test_a", 2),
        ("not ok 1 - sums\n# pass 2\n# fail 1", "sums", 2),
        (" FAIL  a.spec.ts > sums\n Test Files  1 passed\n Tests  2 passed", "a.spec.ts > sums", 2),
        ("  \x1b[31m● sums\x1b[0m\nTest Suites: 1 passed\nTests: 1 failed, 2 passed", "sums", 2),
        ("    1) sums\n  2 passing (3ms)", "sums", 2),
        ("--- FAIL: TestSum (0.00s)", "TestSum", 0),
    ],
)
def test_without_a_report_the_output_is_read(output, failed, count):
    assert read_results([outcome(output)], []) == {"passed": [], "failed": [failed], "count": count}


def test_a_report_that_is_hostile_broken_or_too_large_is_left_unread(tmp_path, monkeypatch):
    good = '<testsuites><testcase name="a"/><testcase name="b"><skipped/></testcase></testsuites>'
    entities = '<!DOCTYPE t [<!ENTITY e "x">]><testsuite><testcase name="&e;"/></testsuite>'
    root = tmp_path / "copy"
    root.mkdir()
    (tmp_path / "outside.xml").write_text(good)
    (root / "link.xml").symlink_to(tmp_path / "outside.xml")
    os.mkfifo(root / "pipe.xml")
    reports = {"good": good, "entities": entities, "broken": good[:-3], "vast": good + " " * 99_000}
    reports["deep"] = "<testsuite>" * 3000 + "</testsuite>" * 3000
    for name, text in reports.items():
        (root / f"{name}.xml").write_text(text)
    monkeypatch.setattr(results, "MAX_REPORT_BYTES", 100_000)

    found = read_results([outcome("", 0)], [(root, each.name) for each in root.iterdir()])

    assert found == {"passed": ["a"], "failed": [], "count": 1}
