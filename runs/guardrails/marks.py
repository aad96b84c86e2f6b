"""The marks that stand for hidden text, which no step may add to a file."""

import re
from collections import Counter
from dataclasses import dataclass

from django.utils.functional import cached_property

from projects.base.secrets.masking import MASK, mask
from projects.base.secrets.stored import known_secrets
from projects.repository.git import Git, Repository
from projects.settings.reading import read_settings
from runs.guardrails.catalog import PII, guardrails_of, used_by
from runs.guardrails.matching import mark_of, redact
from runs.models import Event, Run
from runs.workspace.git.readable_trees import readable_trees

# Git reads this too, as an extended regular expression.
_MARK = r"\[(redacted: [A-Za-z0-9_-]+|secret)\]"


@dataclass(frozen=True)
class Marks:
    """Text that only looks like a mark, as `[secret]` often does in code, is no fault."""

    run: Run

    def objection(self, before: bytes, after: bytes) -> str:
        """Why a file may not change in this way. Empty if it may."""
        for mark in _marks_in(after) - _marks_in(before):
            if self._hides_something(mark, before):
                return (
                    f"`{mark}` stands for text that was hidden from you, and may not be written "
                    "to a file. Edit around such text, and leave it as it is."
                )
        return ""

    def objections(self, repository: Repository, start: str, end: str) -> dict[str, str]:
        """For each file that gained a mark between two commits. A renamed one has both names."""
        options = ("-r", "-z", "--raw", "--find-renames", "--pickaxe-regex", f"-S{_MARK}")
        found: dict[str, str] = {}
        with readable_trees(repository, start, end, only=None, decrypt=True) as trees:
            git = repository.git.with_environment(**trees.environment)
            records = iter(git.records("diff-tree", *options, trees.old, trees.new))
            for record in records:
                _, _, old, new, status = record.split()
                paths = [next(records) for _ in range(2 if status.startswith("R") else 1)]
                if objection := self.objection(_blob(git, old), _blob(git, new)):
                    found |= dict.fromkeys(paths, objection)
        return found

    def _hides_something(self, mark: str, before: bytes) -> bool:
        text = before.decode(errors="replace")
        if mark == MASK:  # No search of the repository sees into an encrypted file.
            return mask(text, known_secrets()) != text or self._repository_holds_a_secret
        if mark in self._of_guardrails:
            return True
        if mark == mark_of(PII.slug) and read_settings(self.run.project).sandbox.redact_pii:
            # A follow-up is told the masked timeline.
            return bool(redact(text, [PII], Counter()) != text)
        return False

    @cached_property
    def _of_guardrails(self) -> set[str]:
        """Those in force, and those that have acted on the runs whose words reach this one."""
        root = self.run.parent or self.run
        runs = [root, *root.children.all(), *root.earlier_runs()]
        acted = Event.objects.filter(run__in=runs, type="guardrail.redacted")
        slugs = {payload["guardrail"] for payload in acted.values_list("payload", flat=True)}
        slugs |= {each.slug for each in used_by(root, guardrails_of(root.project))}
        return set(map(mark_of, slugs))

    @cached_property
    def _repository_holds_a_secret(self) -> bool:
        lines = "\n".join(max(secret.splitlines(), key=len) for secret in known_secrets())
        search = ("grep", "--quiet", "--fixed-strings", "-f", "-", self.run.head_commit, "--")
        git = Repository(self.run.project.path).git
        return not git.run(*search, stdin=lines.encode(errors="replace"), accept=(0, 1)).returncode


def _marks_in(content: bytes) -> Counter[str]:
    return Counter(match[0].decode() for match in re.finditer(_MARK.encode(), content))


def _blob(git: Git, object_id: str) -> bytes:
    """Empty for the side on which there is no file, or a submodule."""
    return git.run("cat-file", "blob", object_id, accept=(0, 128)).stdout
