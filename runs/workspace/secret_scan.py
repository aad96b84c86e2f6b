"""Finding credentials among the lines that a change adds. A finding never quotes one."""

from itertools import islice

import re2

from projects.base.secrets.stored import known_secrets
from projects.repository.git import Repository
from runs.workspace.changes import added_lines

MAX_FINDINGS = 20

# Only formats that announce themselves, so that a finding is nearly always real.
FORMATS = {
    "a private key": r"-----BEGIN [A-Z ]*PRIVATE KEY",
    "an AWS access key": r"\b(AKIA|ASIA)[A-Z2-7]{16}\b",
    "a GitHub token": r"\b(gh[pousr]_[A-Za-z0-9]{36}|github_pat_\w{50})",
    "a GitLab token": r"\bglpat-[\w-]{20}",
    "a Google API key": r"\bAIza[\w-]{35}",
    "a Hugging Face token": r"\bhf_[A-Za-z]{34}\b",
    "a model provider's key": r"\bsk-((ant|proj|svcacct|admin|or)-[\w-]{32}|[A-Za-z0-9]{32})",
    "an npm token": r"\bnpm_[A-Za-z0-9]{36}",
    "a PyPI token": r"\bpypi-AgE[\w-]{50}",
    "a Slack token": r"\bxox[abprs]-[0-9]+-[\w-]{10}",
    "a Stripe key": r"\b[sr]k_live_[A-Za-z0-9]{20}",
}
_PATTERNS = {name: re2.compile(pattern) for name, pattern in FORMATS.items()}
_ANY = re2.compile("|".join(FORMATS.values()))


def find_secrets(repository: Repository, base: str, head: str) -> list[str]:
    """A file that is stored encrypted is where a credential belongs."""
    known = known_secrets()
    findings = (
        f"`{path}`, line {number}: {what}"
        for path, number, text in added_lines(repository, base, head, decrypt=False)
        if (what := _secret_in(text, known))
    )
    return list(islice(findings, MAX_FINDINGS))


def _secret_in(line: str, known: set[str]) -> str:
    if any(secret in line for secret in known):
        return "one of this server's own secrets"
    if not _ANY.search(line):
        return ""
    return next(name for name, pattern in _PATTERNS.items() if pattern.search(line))
