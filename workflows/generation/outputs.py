"""Reading which files a prompt or a request says are written. Whatever is unclear counts as no."""

from itertools import combinations
from pathlib import PurePosixPath

import re2

CONTENT_SUFFIXES = (".md", ".markdown", ".txt", ".rst", ".adoc", ".csv", ".tsv")
_BUILD_FOLDERS = frozenset(
    {"bin", "build", "dist", "generated", "migrations", "node_modules", "obj", "out", "target"}
)
_MANIFEST = re2.compile(r"(?i)(^|/)(cmakelists|constraints|runtime|[^/]*requirements)[^/]*\.txt$")
_EXACT = re2.compile(r"[\pL\pN_ ./-]+")

_PATH = r"[\pL\pN_./\\*{}<>$-]*[\pL\pN_*}>]\.(?:[A-Za-z][A-Za-z0-9]+|[ch]\b)"
_QUOTED_PATH = rf"[`'\"]?{_PATH}[`'\"]?"
_PATHS = re2.compile(_PATH)
_ADDRESS = re2.compile(r"\w+://\S+|[\w.+-]+@[\w.-]+")
# Sites and products that are spelled like files. A name that is not listed counts as a file.
_NOT_A_FILE = re2.compile(
    r"(?i)([\w-]+\.)+(com|org|net|io|ai|app|dev|edu|gov|co|uk|eu)(/.*)?"
    r"|(node|next|nuxt|nest|vue|react|angular|ember|express|three|d3|chart)\.js"
)
_TYPOGRAPHY = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")
_BOLD = re2.compile(r"\*\*([^*]+)\*\*")
_PATH_LIST = rf"{_QUOTED_PATH}(?:(?:, and|,| and) {_QUOTED_PATH})*"
_CONTRACT = re2.compile(
    rf"(?i)(not |never |n't )?\bwrit(?:es?|ing) only:? (?:to )?(?:the files? )?({_PATH_LIST})"
)
_NEXT_STAGE = re2.compile(r"(?i)[.;,] (?:and )?(?:then|next|after|afterwards?|once|finally)\b")
_INDEPENDENCE = re2.compile(r"(?i)\b(independent(ly)?|in parallel|concurrently)\b")
_NEGATION = re2.compile(
    r"(?i)(\bnot|\bnever|\bcannot|n't)\b[^.]{0,40}(independent|parallel|concurrent)"
)
_DEPENDENCY = re2.compile(r"(?i)\b(depends? on|dependent on|one after|sequential(ly)?|in order)\b")


def normalise(path: str) -> str:
    return PurePosixPath(path.strip().replace("\\", "/")).as_posix().casefold()


def is_content(path: str) -> bool:
    """An exact path to a document or a table: nothing that a build reads or writes."""
    parts = PurePosixPath(path := normalise(path)).parts
    return (
        bool(_EXACT.fullmatch(path))
        and path.endswith(CONTENT_SUFFIXES)
        and not any(part.startswith((".", "/")) or part in _BUILD_FOLDERS for part in parts)
        and not _MANIFEST.search(path)
    )


def are_disjoint(paths: list[str]) -> bool:
    """No path is another, or a directory above another."""
    files = [PurePosixPath(normalise(path)) for path in paths]
    return not any(a.is_relative_to(b) or b.is_relative_to(a) for a, b in combinations(files, 2))


def plain(text: str) -> str:
    """On one line, with straight quotes and no bold."""
    return str(_BOLD.sub(r"\1", " ".join(text.translate(_TYPOGRAPHY).split())))


def paths_named(text: str) -> set[str]:
    found = _PATHS.findall(_ADDRESS.sub("", plain(text)))
    return {normalise(path) for path in found if not _NOT_A_FILE.fullmatch(path)}


def contracts(text: str) -> list[frozenset[str]]:
    """The files of each "write only ..." in the text."""
    found = _CONTRACT.findall(plain(text))
    return [frozenset(paths_named(paths)) for negation, paths in found if not negation]


def requested_branches(request: str) -> list[frozenset[str]]:
    """The outputs of each branch, if the request plainly asks for independent content work."""
    request = plain(request)
    # What comes before or after the parallel work, such as a summary, is no branch of it.
    stage = next(filter(_INDEPENDENCE.search, _NEXT_STAGE.split(request)), "")
    branches = contracts(stage)
    paths = [path for branch in branches for path in branch]
    is_plain = (
        not _NEGATION.search(request)
        and not _DEPENDENCY.search(request)
        and len(branches) >= 2
        and all(map(is_content, paths))
        and are_disjoint(paths)
    )
    return branches if is_plain else []
