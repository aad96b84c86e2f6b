"""One test on both forges: the stand-in for GitHub, and a real Gitea.

``forge`` is the server's repository, with ``project`` connected to it to deliver by pull request.
Both kinds have the same methods for what people and CI do there, and the same users: the token's
(``login``) and ``reviewer`` may write, and ``stranger`` may only read, as anyone can.
"""

import secrets

import pytest

from tests.support.repositories import Checkout

WORKFLOW = """\
name: CI
on:
  push:
    branches-ignore: [{branch}]
jobs:
  {name}:
    runs-on: stand-in
    steps:
      - run: make test
"""


class HostedRepository:
    """What is plain git on any forge. It needs ``bare``, ``default_branch`` and ``_scratch``."""

    login = "maintainer"

    def tip(self, branch):
        return self._refs().get(f"refs/heads/{branch}", "")

    def branches(self):
        return self.bare.git("for-each-ref", "--format=%(refname:strip=2)", "refs/heads").split()

    def add_job(self, name):
        """Commit a workflow whose one job starts at each push to any later branch."""
        text = WORKFLOW.format(name=name, branch=self.default_branch)
        return self.commit({f".github/workflows/{name}.yml": text})

    def _refs(self):
        listing = self.bare.git("for-each-ref", "--format=%(refname) %(objectname)")
        return dict(line.split() for line in listing.splitlines())

    def _clone(self, source, ref):
        clone = Checkout.create(self._scratch / secrets.token_hex(4))
        clone.git("pull", "--quiet", source, ref)
        return clone

    def _clone_with(self, files, source, branch):
        """A new branch starts from the default one. A file that is None is removed."""
        clone = self._clone(source, branch if self.tip(branch) else self.default_branch)
        for name in (name for name, content in files.items() if content is None):
            clone.git("rm", "--quiet", "--", name)
        kept = {name: content for name, content in files.items() if content is not None}
        clone.commit(kept, "Someone else's work")
        return clone


@pytest.fixture(params=["github", pytest.param("gitea", marks=pytest.mark.slow)])
def forge(request, db):
    request.getfixturevalue("connected" if request.param == "github" else "connected_to_gitea")
    return request.getfixturevalue(request.param)
