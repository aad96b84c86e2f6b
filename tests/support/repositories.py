"""Real git repositories, handled as their owner would."""

import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Checkout:
    path: Path

    @classmethod
    def create(cls, path, files=None, branch="trunk"):
        path.mkdir(parents=True)
        checkout = cls(path)
        checkout.git("init", "--quiet", "--initial-branch", branch)
        checkout.git("config", "user.name", "Repository Owner")
        checkout.git("config", "user.email", "owner@example.com")
        if files:
            checkout.commit(files, "Start")
        return checkout

    def copy_to(self, path):
        """Quicker than ``create``. Git's own upkeep may still hold a lock in the original."""
        shutil.copytree(self.path, path, ignore=shutil.ignore_patterns("maintenance.lock"))
        copy = type(self)(path)
        copy.git("update-index", "--refresh")  # The index knows files by inode and time.
        return copy

    def git(self, *args):
        done = subprocess.run(["git", *args], cwd=self.path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.rstrip("\n")

    def write(self, files):
        for name, content in files.items():
            target = self.path / name
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(content if isinstance(content, bytes) else content.encode())

    def read(self, name):
        return (self.path / name).read_text()

    def commit(self, files, message="Change"):
        self.write(files)
        self.git("add", "--", *files)
        self.git("commit", "--quiet", "--message", message)
        return self.head

    @property
    def head(self):
        return self.git("rev-parse", "HEAD")
