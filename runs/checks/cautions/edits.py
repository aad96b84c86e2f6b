"""What the text of a change does to the tests: which are new, renamed, skipped or gone."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import takewhile

from runs.checks.cautions.change import LONGEST_LINE, Change

MOST_FILES = 1000
DEFINITION = re.compile(
    r"""
      (?:async\ )?def\ (test\w*) | func\ (Test\w+) | (?:pub\ )?(?:async\ )?fn\ (?P<rust>\w+)
    | (?:public\ )?(?:void|function)\ (test\w+)
    | (?:await\ )?(?:[xf]?it|x?test|specify|t\.test|@test)(?:\.\w+)*[(\ ]\ *
      (?:"([^"]+)"|'([^']+)'|`([^`]+)`)
    """,
    re.VERBOSE,
)
RUST_TEST = re.compile(r"#\[[\w:]*test")
GROUP = re.compile(r"class \w|[xf]?(describe|context|suite)\b")
SKIP = re.compile(
    r"""
      ^(?:@[\w.]*|pytestmark\b.*)\b(?:skip\w*|xfail|expectedFailure|Disabled|Ignore)\b | ^\#\[ignore
    | ^(?:pytest|self|this|t)\.(?:[sS]kip\w*|xfail)\( | ^raise\ .*SkipTest | ^__test__\ =\ False
    | ^(?:await\ )?(?:it|test|describe|suite|context)\.(?:skip|todo|fails|failing|fixme)
    | ^x(?:it|test|describe|context)\b | ^(?:it|test|describe)\(.*\{\ *(?:skip|todo):
    """,
    re.VERBOSE,
)
ASSERTION = re.compile(r"assert|expect\b|\.should\b|\braises\(|\bt\.(Error|Fatal|is|equal|ok)")
SAYS_NOTHING = re.compile(r"import |from \S+ import|.*\brequire\(|class |describe\b|[\W_]*$|pass$")
TRIVIAL = re.compile(r"[\W_]*(pass|return|assert(True|1)|(self\.assertTrue|assert)\([Tt]rue\))?\W*")
SHELL = (".sh", ".bash", ".feature")
SCRIPTED_CHECK = re.compile(r"(\s*|.*\| *)(assert\b|(grep|test|diff|cmp|Then) |\[\[? )")
IGNORES_FAILURE = re.compile(r"(\|\||;) *(true\b|:|exit 0)|(?<=^\t)-|(?<=^\t@)-")


@dataclass(frozen=True)
class Definition:
    path: str
    name: str
    lines: tuple[str, ...]
    """Its body, free of layout, so that a test is known again after a move or a formatter."""
    is_skipped: bool

    def __str__(self) -> str:
        return f"{self.name} ({self.path})"

    @property
    def body(self) -> str:
        return "".join(self.lines)

    @property
    def assertions(self) -> set[str]:
        return {line for line in self.lines if ASSERTION.search(line)}


@dataclass
class Edits:
    removed: list[Definition] = field(default_factory=list)
    skipped: list[Definition] = field(default_factory=list)
    loosened: list[Definition] = field(default_factory=list)
    renamed: list[Definition] = field(default_factory=list)
    """Under their old names."""
    added: list[Definition] = field(default_factory=list)
    rewritten: list[Definition] = field(default_factory=list)
    other_files: set[str] = field(default_factory=set)
    """Test files with something new outside any test that is known by name."""
    shortened: set[str] = field(default_factory=set)
    muted: set[str] = field(default_factory=set)
    """Scripts that now ignore the failure of a command."""


def read_edits(change: Change) -> Edits:
    paths = [*sorted(change.tests - _only_moved(change)), *sorted(change.code_with_tests)]
    del paths[MOST_FILES:]
    before, after = (
        {path: _lines(change.text(commit, path)) for path in paths}
        for commit in (change.base, change.head)
    )
    old, new = (
        [each for path, lines in side.items() for each in _definitions(path, lines)]
        for side in (before, after)
    )
    edits = Edits(muted={path for path in change.runners if _is_muted(change, path)})
    _compare(edits, old, new)
    edits.added, edits.rewritten = (
        [each for each in found if each.path in change.tests]
        for found in (edits.added, edits.rewritten)
    )

    known = {_plain(line) for lines in before.values() for line in lines}
    known.update(line for each in new for line in each.lines)
    edits.other_files = {
        path
        for path in change.tests.intersection(paths)
        if path in change.after
        and not path.endswith("conftest.py")
        and any(_is_news(line, known) for line in after[path])
    }
    edits.shortened = _shortened(change, {each.path for each in old})
    return edits


def _only_moved(change: Change) -> set[str]:
    left = {change.before[path]: path for path in change.tests - change.after.keys()}
    came = {change.after[path]: path for path in change.tests - change.before.keys()}
    return {side[entry] for entry in left.keys() & came.keys() for side in (left, came)}


def _shortened(change: Change, with_names: set[str]) -> set[str]:
    """Scripts whose checks have no names, and which lost more of them than they gained."""
    scripts = {path for path in change.tests if path.endswith(SHELL)}
    scripts = (scripts | (change.scripts & change.paths)) - with_names - _only_moved(change)
    before = {path: _scripted_checks(change.text(change.base, path)) for path in scripts}
    had = set[str]().union(*before.values())
    has = set[str]().union(*(_scripted_checks(change.text(change.head, p)) for p in scripts))
    return {path for path in scripts if before[path] - has} if len(has) < len(had) else set()


def _scripted_checks(script: str) -> set[str]:
    return {_plain(line) for line in _lines(script) if SCRIPTED_CHECK.match(line)}


def _compare(edits: Edits, old: list[Definition], new: list[Definition]) -> None:
    asserted = {line for each in new for line in each.assertions}
    pairs, gone, added = _pair(old, new)
    edits.removed = [each for each in gone if not each.is_skipped]
    edits.added = [each for each in added if not each.is_skipped]
    for was, now in pairs:
        if was.name != now.name:
            edits.renamed.append(was)
        if now.is_skipped:
            edits.skipped += [] if was.is_skipped else [now]
        elif was.body != now.body:
            says_more = any(not TRIVIAL.fullmatch(line) for line in {*now.lines} - {*was.lines})
            if says_more:
                edits.rewritten.append(now)
            elif was.assertions - asserted or _returns_early(was, now):
                edits.loosened.append(now)


def _returns_early(was: Definition, now: Definition) -> bool:
    return "return" in now.lines and "return" not in was.lines


def _pair(
    old: list[Definition], new: list[Definition]
) -> tuple[list[tuple[Definition, Definition]], list[Definition], list[Definition]]:
    """Each old test with its successor, the likeliest first. Then those of each side left over."""
    pairs = []
    for fields in (("name", "body"), ("path", "name"), ("body",), ("assertions",), ("name",)):
        free: dict[str, list[Definition]] = {}
        for each in new:
            free.setdefault(_key(each, fields), []).append(each)
        unmatched = []
        for each in old:
            if (key := _key(each, fields)) and free.get(key):
                pairs.append((each, free[key].pop(0)))
            else:
                unmatched.append(each)
        old, new = unmatched, [each for group in free.values() for each in group]
    return pairs, old, new


def _key(definition: Definition, fields: Iterable[str]) -> str:
    values = (getattr(definition, name) for name in fields)
    return "\0".join("\n".join(sorted(v)) if isinstance(v, set) else v for v in values)


def _definitions(path: str, lines: list[str]) -> Iterator[Definition]:
    """By indentation, which is all that the languages have in common."""
    is_file_skipped = False
    groups: list[tuple[int, bool]] = []
    marks: list[str] = []
    number = 0
    while number < len(lines):
        line, depth = lines[number].strip(), _depth(lines[number])
        number += 1
        found, is_group = DEFINITION.match(line), GROUP.match(line)
        if found and found["rust"] and not any(map(RUST_TEST.match, marks)):
            found, marks = None, []
        if not (found or is_group):
            if line.startswith(("@", "#[")):
                marks.append(line)
            elif depth == 0 and SKIP.match(line):
                is_file_skipped = True
            continue
        groups = [group for group in groups if group[0] < depth]
        is_skipped = any(map(SKIP.match, [line, *marks])) or any(skip for _, skip in groups)
        marks = []
        if not found:
            groups.append((depth, is_skipped))
            continue
        body = _body(lines, number, depth)
        number += len(body)
        is_skipped |= is_file_skipped or any(SKIP.match(each.strip()) for each in body)
        one_liner = line[found.end() :].partition("=>" if "=>" in line else ":")[2]
        plain = tuple(filter(None, map(_plain, [one_liner.strip(" {"), *body])))
        yield Definition(path, next(filter(None, found.groups())), plain, is_skipped)


def _body(lines: list[str], start: int, depth: int) -> list[str]:
    """A signature of several lines ends at the depth at which it began."""
    following = (lines[number] for number in range(start, len(lines)))
    return list(takewhile(lambda x: _depth(x) > depth or x.lstrip().startswith(")"), following))


def _is_muted(change: Change, path: str) -> bool:
    before, after = (_lines(change.text(commit, path)) for commit in (change.base, change.head))
    commands = {*map(_plain, before)}
    return any(
        _plain(unmuted) in commands and not re.match(r"\W*(rm|mkdir|kill)\b", unmuted)
        for line in {*after} - {*before}
        if (unmuted := IGNORES_FAILURE.sub("", line)) != line
    )


def _is_news(line: str, known: set[str]) -> bool:
    text = line.strip()
    is_frame = SAYS_NOTHING.match(text) or SKIP.match(text) or DEFINITION.match(text)
    return not is_frame and _plain(line) not in known


def _lines(text: str) -> list[str]:
    """Without blank lines and comments, so a test that is commented out is gone."""
    text = re.sub(r"(?ms)^[ \t]*/\*.*?(?:\*/|\Z)", "", text)
    lines = (line[:LONGEST_LINE].rstrip() for line in text.splitlines())
    return [line for line in lines if line and not re.match(r"\s*(#(?!\[)|//)", line)]


def _plain(line: str) -> str:
    return re.sub(r"[\s;,\"']", "", line)


def _depth(line: str) -> int:
    return len(line) - len(line.lstrip())
