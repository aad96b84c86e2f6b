"""A small project with a bug in `double`, and ways to change it."""

import shlex

from tests.support.model_server import call, say
from tests.support.runs import write

UNITTEST = "python3 -m unittest"
CODE = "def add(a, b):\n    return a + b\n\n\ndef double(a):\n    return a * a\n"
FIXED = CODE.replace("a * a", "a * 2")
BROKEN = CODE.replace("a + b", "a - b")
HEADER = "import unittest\n\nfrom calc import add, double\n\n\nclass Calc(unittest.TestCase):\n"
ADDS = "    def test_adds(self):\n        self.assertEqual(add(1, 2), 3)\n"
TWO = "    def test_doubles_two(self):\n        self.assertEqual(double(2), 4)\n"
THREE = "    def test_doubles_three(self):\n        self.assertEqual(double(3), 6)\n"
ZERO = "    def test_doubles_zero(self):\n        self.assertEqual(double(0), 0)\n"
TESTS = HEADER + ADDS + TWO
FILES = {"calc.py": CODE, "test_calc.py": TESTS, "Makefile": f"test:\n\t{UNITTEST}\n"}


def edit(files):
    """An agent's turn. None deletes a file."""
    for path, content in files.items():
        is_gone = content is None
        yield (
            call("run_command", command=f"rm {shlex.quote(path)}")
            if is_gone
            else write(path, content)
        )
    yield say("Done.")


def cautions(run):
    request = run.pending_request()
    assert request.kind == "review"
    return {each["code"]: each for each in request.details["cautions"]}


def comparisons(run):
    started = run.events.filter(type="command.started", payload__purpose="comparison")
    return [event.payload["subject"] for event in started]
