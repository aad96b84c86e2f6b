"""Proposing `setup` and `checks` from a repository's files. Nothing in it is run."""

from pathlib import Path

from projects.settings.detection.node import detect_node
from projects.settings.detection.proposal import Proposal, Sources
from projects.settings.detection.python import detect_python
from projects.settings.detection.toolchains import detect_go, detect_make, detect_rust

__all__ = ["Proposal", "propose"]


def propose(path: Path) -> Proposal:
    """Commands for the repository whose checkout is at `path`, with the reason for each."""
    sources = Sources(path)
    proposal = Proposal()
    for detect in (detect_python, detect_node, detect_go, detect_rust):
        proposal += detect(sources)
    # A Makefile usually wraps the commands above, and may count on an environment we did not make.
    if not proposal.checks:
        proposal += detect_make(sources)
    return proposal
