"""Repositories with Git LFS, git-crypt or a submodule, set up as their owner would."""

import os
import shutil
import subprocess

import pytest

from tests.support.repositories import Checkout

ENCRYPTED = b"\0GITCRYPT\0"
POINTER = b"version https://git-lfs.github.com/spec/v1\n"


def require(program):
    if not shutil.which(program):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{program} is not installed")


def use_lfs(checkout):
    require("git-lfs")
    checkout.git("lfs", "install", "--local")
    checkout.commit({".gitattributes": "*.psd filter=lfs diff=lfs -text\n", "art.psd": b"\0layers"})
    return checkout


def use_git_crypt(checkout):
    require("git-crypt")
    checkout.git("crypt", "init")
    rule = "*.key filter=git-crypt diff=git-crypt\n"
    checkout.commit({".gitattributes": rule, "old.key": "old plain text\n"})
    return checkout


def add_submodule(checkout, path="lib", library=None):
    library = library or Checkout.create(checkout.path.with_name(path), {"lib.txt": "Library\n"})
    allowed = ("-c", "protocol.file.allow=always")
    checkout.git(*allowed, "submodule", "add", str(library.path), path)
    checkout.git(*allowed, "submodule", "update", "--init", "--recursive")
    checkout.git("commit", "--message", "Add a library")
    return library


def stored(checkout, name):
    """An object as git holds it."""
    return _output(checkout, "cat-file", "blob", name)


def everything_stored(checkout):
    return _output(checkout, "cat-file", "--batch-all-objects", "--batch")


def _output(checkout, *arguments):
    return subprocess.check_output(["git", *arguments], cwd=checkout.path)
