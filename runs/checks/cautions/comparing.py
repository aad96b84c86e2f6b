"""Whether the tests still mean something: the old ones on the new code, the new on the old."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import partial

from django.utils.functional import cached_property

from projects.refusals import Refusal
from projects.repository.git.command import printable
from runs.checks.cautions.caution import Caution, Code, caution
from runs.checks.cautions.change import Change, is_test
from runs.checks.cautions.edits import Definition, Edits, read_edits
from runs.checks.cautions.observing import Observation, observe
from runs.checks.commands.setup import built_environment
from runs.engine.context import StepContext
from runs.engine.waits.disk_space import wait_for_disk_space
from runs.wording import first_few
from runs.workspace.git.trees import take_paths

NAMED = 20
NOTHING_TO_RUN = re.compile(
    r"no such file|no rule to make|no makefile|no tests? (ran|found|files)|not importable"
    r"|not found|could not find|cannot find module|missing script",
    re.IGNORECASE,
)
TOO_LITTLE_COVERAGE = re.compile(r"coverage.*(not reached|not me[e]?t|less than)", re.IGNORECASE)

Finding = tuple[str, Iterable[str]]
"""A sentence, and the files that it is about."""


class NotCompared(Exception):
    """Its message says why."""


@dataclass(frozen=True)
class Comparison:
    context: StepContext
    change: Change
    passes: int
    """How many tests the change's own checks said had passed."""

    def cautions(self) -> list[Caution]:
        found = (
            self._gather(Code.TESTS_WEAKENED, self._weakenings(), "The old tests"),
            self._gather(Code.TESTS_SHOW_NOTHING, self._idle_tests(), "The new tests"),
        )
        return [each for each in found if each]

    @cached_property
    def edits(self) -> Edits:
        return read_edits(self.change)

    def _gather(self, code: Code, findings: Iterator[Finding], subject: str) -> Caution | None:
        sentences, paths = [], set[str]()
        try:
            for sentence, files in findings:
                sentences.append(sentence)
                paths.update(files)
        except (NotCompared, Refusal, OSError) as problem:
            wait_for_disk_space(self.context)
            sentences.append(f"{subject} could not be compared, so read them yourself. {problem}")
            paths |= self.change.checking
        return caution(code, " ".join(sentences), paths) if sentences else None

    def _weakenings(self) -> Iterator[Finding]:
        change, edits = self.change, self.edits
        for label, tests in (
            ("Removed", edits.removed),
            ("Now skipped", edits.skipped),
            ("Left with fewer assertions", edits.loosened),
        ):
            if tests:
                yield f"{label}: {_named(tests)}.", _files(tests)
        if edits.shortened:
            yield f"Checks were removed from {_named(edits.shortened)}.", edits.shortened
        if edits.muted:
            yield f"A command's failure is now ignored in {_named(edits.muted)}.", edits.muted
        if not change.checking:
            return

        mixed = self._mix(code=change.head, tests=change.base)
        old = self._observe("old tests, new code", mixed, change.head)
        if _fails(old) and not self._is_excused(old):
            paths = change.checking & change.before.keys() or change.checking
            if failed := old["results"]["failed"]:
                yield f"As they were before the change, these tests fail: {_named(failed)}.", paths
            else:
                files, command = _named(change.checking), old["last"]["command"]
                yield f'With {files} as before the change, "{command}" fails.', paths
        if old["results"]["count"] or not _fails(old):
            yield from self._no_longer_run(old)

    def _is_excused(self, old: Observation) -> bool:
        """The checks can fail for want of the new tests, though no old one does."""
        change, output = self.change, old["last"]["output"]
        if not (any(map(is_test, change.before)) or change.checking & change.before.keys()):
            had_nothing = change.scripts.isdisjoint(change.before) or NOTHING_TO_RUN.search(output)
            return bool(had_nothing) and not old["results"]["count"]
        if old["results"]["failed"]:
            return False
        if TOO_LITTLE_COVERAGE.search(output):
            return not change.runners
        only_adds = change.checking.isdisjoint(change.before)
        return only_adds and bool(NOTHING_TO_RUN.search(output))

    def _no_longer_run(self, old: Observation) -> Iterator[Finding]:
        """What the diff does not show, such as a test that an option leaves out."""
        change, edits, before = self.change, self.edits, old["results"]
        explained = [*edits.removed, *edits.skipped]
        expected = before["count"] + len(edits.added) - len(explained)
        is_short = before["count"] and self.passes < expected
        if not change.runners and (explained or not is_short):
            return
        new = self._observe("new tests, new code", change.head, change.head)
        if _fails(new):
            raise NotCompared(f'"{new["last"]["command"]}" did not pass a second time.')
        after, paths = new["results"], change.runners or change.tests
        if after["failed"]:
            yield f"The checks pass although these tests fail: {_named(after['failed'])}.", paths
        if before["passed"] and (after["passed"] or not after["count"]):
            still_run = [*after["passed"], *after["failed"]]
            if lost := _missing(before["passed"], still_run, [*explained, *edits.renamed]):
                yield f"These tests no longer run: {_named(lost)}.", paths
        elif unread := self._unread(old, new):
            yield f"The checks no longer read {_named(unread)}.", paths
        elif after["count"] < before["count"] - len(explained):
            yield f"{before['count']} tests passed before, and {after['count']} do now.", paths

    def _unread(self, old: Observation, new: Observation) -> set[str]:
        if old["opened"] is None or new["opened"] is None:
            return set()
        change = self.change
        unread = {*old["opened"]} - {*new["opened"]} - change.checking
        if {*new["opened"]} <= change.scripts:  # They look at nothing at all.
            return unread
        return set(filter(is_test, unread))

    def _idle_tests(self) -> Iterator[Finding]:
        change, edits = self.change, self.edits
        tests = [*edits.added, *edits.rewritten]
        if not (change.alters_code and (tests or edits.other_files)):
            return
        mixed = self._mix(code=change.base, tests=change.head)
        new = self._observe("new tests, old code", mixed, change.base, change.head)
        if _fails(new) and (edits.other_files or not _all_passed(tests, new)):
            return
        if not _fails(new) and new["results"]["failed"]:  # The runner is muted.
            return
        named = _named([*tests, *sorted(edits.other_files - _files(tests))])
        sentence = f"These tests pass without the change to the code too: {named}."
        yield sentence, _files(tests) | edits.other_files

    def _mix(self, *, code: str, tests: str) -> str:
        """Journalled, since only the same commit finds its clean copy again after a crash."""
        mix = partial(take_paths, self.change.repository, code, tests, self.change.checking)
        return str(self.context.journal.once(f"mix:{code}:{tests}", mix))

    def _observe(self, subject: str, commit: str, *set_up_as: str) -> Observation:
        """Nothing is built and nobody is asked, since these trees will never land."""
        context, workspace = self.context, self.context.bench
        if workspace.is_exposed and context.run.sandbox != workspace.backend.name:
            raise NotCompared("The sandbox in which the checks ran no longer works.")
        candidates = (built_environment(context, each) for each in (*set_up_as, self.change.base))
        environment = next(filter(None, candidates), None)
        if environment is None and (context.settings.setup or context.settings.copy):
            raise NotCompared("The environment in which the checks ran is gone.")
        observation = observe(context, self.change, subject, commit, environment)
        last = observation["last"]
        if last["timed_out"]:
            raise NotCompared(f'"{last["command"]}" timed out.')
        if ceiling := last.get("ceiling"):
            raise NotCompared(f'"{last["command"]}" was stopped at the ceiling on {ceiling}.')
        return observation


def _fails(observation: Observation) -> bool:
    return observation["last"]["exit_code"] != 0


def _all_passed(tests: list[Definition], observation: Observation) -> bool:
    """Then it is an older test that fails, which the change has mended."""
    results = observation["results"]
    passed, failed = ({*map(_short, names)} for names in (results["passed"], results["failed"]))
    return {test.name for test in tests} <= passed - failed


def _missing(before: list[str], after: list[str], known: list[Definition]) -> list[str]:
    """By the short name, so that a test may move, and its parameters may be named anew."""
    fewer = Counter(map(_short, before)) - Counter(map(_short, after))
    endings, present = tuple(test.name for test in known), {*after}
    return [
        name
        for name in before
        if name not in present and _short(name) in fewer and not _short(name).endswith(endings)
    ]


def _short(name: str) -> str:
    return name.partition("[")[0].rpartition("::")[2]


def _files(tests: Iterable[Definition]) -> set[str]:
    return {test.path for test in tests}


def _named(things: Collection[Definition | str]) -> str:
    names = [printable(str(each))[:300] for each in things]
    return first_few(sorted(names) if isinstance(things, set) else names, NAMED)
