"""Go, Rust and make, where one file decides the commands."""

import re

from projects.settings.detection.proposal import Proposal, Sources, needs, note


def detect_go(sources: Sources) -> Proposal:
    if "go.mod" not in sources:
        return Proposal()
    setup = () if "vendor/modules.txt" in sources else ("go mod download",)
    return Proposal(setup, ("go test ./...",), ("go.mod makes this a Go module.",)) + needs("go")


def detect_rust(sources: Sources) -> Proposal:
    if "Cargo.toml" not in sources:
        return Proposal()
    locked = " --locked" if "Cargo.lock" in sources else ""
    workspace = re.search(r"^\s*\[workspace[\].]", sources.text("Cargo.toml"), re.MULTILINE)
    return Proposal(
        (f"cargo fetch{locked}",),
        (f"cargo test --offline{' --workspace' if workspace else ''}",),
        (f"Cargo.toml makes this a Rust {'workspace' if workspace else 'package'}.",),
    ) + needs("cargo")


def detect_make(sources: Sources) -> Proposal:
    makefile = sources.first("GNUmakefile", "makefile", "Makefile")
    if makefile is None:
        return Proposal()
    rules = re.findall(r"^([^\s#:=][^#:=\n]*):(?!:{0,2}=)", sources.text(makefile), re.MULTILINE)
    targets = " ".join(rules).split()
    for target in ("test", "tests", "check"):
        if target in targets:
            evidence = f"{makefile} has a {target} target."
            return Proposal((), (f"make {target}",), (evidence,)) + needs("make")
    return note(f"{makefile} has no test or check target.")
