"""Awkward repositories. Each function is given an ordinary checkout, and returns what to adopt."""

import subprocess

from tests.support.repositories import Checkout

AWKWARD = {}


def awkward(prepare):
    AWKWARD[prepare.__name__] = prepare
    return prepare


def shell(checkout, script):
    subprocess.run(["sh", "-ec", script], cwd=checkout.path, check=True, capture_output=True)
    return checkout


def clone(checkout, *options):
    checkout.commit({"README.md": "# Notes\n\nMore\n", "docs/guide.md": "Read on\n"})
    checkout.git("config", "uploadpack.allowFilter", "true")
    copy = Checkout(checkout.path.with_name("clone"))
    checkout.git("clone", *options, checkout.path.as_uri(), str(copy.path))
    return copy


@awkward
def g1_uncommitted_work(checkout):
    return shell(
        checkout, "echo a >> README.md; git stash; echo b >> README.md; touch c; git add c"
    )


@awkward
def g2_linked_worktree(checkout):
    shell(checkout, "git switch --detach; git worktree add ../linked trunk")
    return Checkout(checkout.path.with_name("linked"))


@awkward
def g3_odd_branch_with_a_tag_of_its_name(checkout):
    return shell(checkout, "git tag 'été/v1.0+#2'; git switch -c 'été/v1.0+#2'")


@awkward
def g7_submodule(checkout):
    library = Checkout.create(checkout.path.with_name("library"), {"lib.txt": "Library\n"})
    checkout.git("-c", "protocol.file.allow=always", "submodule", "add", str(library.path), "lib")
    return shell(checkout, "git commit -m Library; git config submodule.recurse true")


@awkward
def g7_lfs(checkout):
    shell(checkout, "git lfs install --local; git lfs track '*.psd'; git add .gitattributes")
    checkout.commit({"art.psd": b"\0layers"})
    return checkout


@awkward
def shallow_clone(checkout):
    return clone(checkout, "--depth=1")


@awkward
def sparse_partial_clone(checkout):
    return clone(checkout, "--filter=blob:none", "--sparse")


@awkward
def sha256_objects(checkout):
    checkout.git("init", "--object-format=sha256", "../sha256")
    other = Checkout(checkout.path.with_name("sha256"))
    shell(other, "git config user.name Owner; git config user.email owner@example.com")
    other.commit({"README.md": "# Notes\n"})
    return other


@awkward
def separate_git_directory(checkout):
    return shell(checkout, "git init --separate-git-dir ../elsewhere.git")


@awkward
def odd_directory_name(checkout):
    return Checkout(checkout.path.rename(checkout.path.with_name("-my 'répo' $(x) a:b")))


@awkward
def no_identity(checkout):
    return shell(checkout, "git config --remove-section user; git config user.useConfigOnly true")


@awkward
def hooks(checkout):
    """The hooks all refuse, and leave a file if they are ever run."""
    refuse = f"#!/bin/sh\ntouch {checkout.path}/hook-ran\nexit 1\n"
    names = ("pre-commit", "commit-msg", "post-checkout", "reference-transaction")
    checkout.commit({f".hooks/{name}": refuse for name in names})
    install = "chmod +x .hooks/*; git commit -am Hooks; git config core.hooksPath .hooks"
    return shell(checkout, install)


@awkward
def autocrlf(checkout):
    settings = "git config core.autocrlf true; git config core.safecrlf true"
    return shell(checkout, f"{settings}; rm README.md; git restore README.md")


@awkward
def opinionated_settings(checkout):
    settings = {
        "color.ui": "always",
        "core.abbrev": "4",
        "core.quotePath": "false",
        "core.splitIndex": "true",
        "diff.external": "false",
        "diff.noprefix": "true",
        "grep.patternType": "fixed",
        "i18n.commitEncoding": "ISO-8859-1",
        "index.version": "4",
        "merge.ff": "only",
        "status.showUntrackedFiles": "no",
    }
    for key, value in settings.items():
        checkout.git("config", key, value)
    return shell(checkout, "git gc; git update-index --split-index")
