"""Git over HTTPS to a connected repository. The token travels in git's environment alone."""

import re
from base64 import b64encode
from urllib.parse import urlsplit

from django.views.decorators.debug import sensitive_variables

from projects.base.locks import hold
from projects.base.secrets.masking import keep_secret, mask
from projects.base.secrets.stored import known_secrets
from projects.repository.forge.credentials import client_for
from projects.repository.forge.errors import ForgeError, RateLimited, Unavailable
from projects.repository.forge.models import Connection
from projects.repository.git import GitError, Repository, lfs
from projects.repository.git.credentials import TOKEN_USER, without_server_credentials

TIME_LIMIT_SECONDS = 300

_PASSING_TROUBLE = re.compile(
    r"returned error: 5\d\d|HTTP 5\d\d|Could not resolve|Failed to connect|Connection reset"
    r"|timed out|Empty reply|did not finish within"
)
_NOT_LET_IN = re.compile(r"could not read Username|Authentication failed")
_WORKFLOWS_REFUSED = re.compile(r"`workflows?` (scope|permission)")


class WorkflowsRefused(ForgeError):
    def __init__(self, message: str) -> None:
        advice = "A change to .github/workflows/ needs a token with the Workflows permission."
        super().__init__("github_refused", f"{advice} {message}")


@sensitive_variables()
def git_environment(connection: Connection) -> dict[str, str]:
    url, client = connection.clone_url, client_for(connection)
    pair = f"{TOKEN_USER}:{client.token}"
    settings = [
        (f"http.{url}.extraHeader", ""),  # An empty value drops those of other config files.
        (f"http.{url}.extraHeader", f"Authorization: Basic {keep_secret(_base64(pair))}"),
        (f"http.{url}.followRedirects", "false"),
        # The longest match wins, so no rule of the repository's own can turn this into SSH.
        (f"url.{url}.insteadOf", url),
        (f"url.{url}.pushInsteadOf", url),
    ]
    if addresses := client.addresses_of(url):
        place = urlsplit(url)
        checked = ",".join(f"[{each}]" if ":" in each else each for each in addresses)
        settings.append(("http.curloptResolve", f"{place.hostname}:{place.port or 443}:{checked}"))
    return without_server_credentials(*settings)


class Remote:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.repository = Repository(connection.project.path)

    def fetch(self, branch: str) -> str | None:
        """Bring in the branch's last commit, under a ref of our own. None if it has none."""
        return self._fetch(f"refs/heads/{branch}", f"refs/agentweaver/github/{branch}")

    def fetch_pull(self, number: int, source: str) -> str | None:
        """Apart from the branches, since it may be a stranger's."""
        return self._fetch(source, f"refs/agentweaver/pulls/{number}")

    def _fetch(self, source: str, ref: str) -> str | None:
        options = ["--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules"]
        with hold(self.repository.git_directory / "agentweaver-fetch.lock"):
            # Only we write this ref, so git's lock on it is left from a crash.
            (self.repository.git_directory / f"{ref}.lock").unlink(missing_ok=True)
            try:
                self._git("fetch", options, f"+{source}:{ref}")
            except ForgeError as error:
                if "couldn't find remote ref" in error.message:
                    return None
                raise
            return self.repository.resolve(ref)

    def tip(self, branch: str) -> str | None:
        ref = f"refs/heads/{branch}"
        return self.refs(ref).get(ref)

    def refs(self, *patterns: str) -> dict[str, str]:
        """The branches and tags, with what each points at."""
        listing = self._git("ls-remote", ["--refs", "--heads", "--tags"], *patterns)
        rows = (line.split("\t") for line in listing.split("\n") if line)
        return {name: at for at, name in rows}

    def push(self, commit: str, branch: str, *, replacing: str | None) -> None:
        """Set the branch to ``commit``, only if it is still at ``replacing`` (or absent)."""
        ref = f"refs/heads/{branch}"
        options = ["--quiet", "--no-follow-tags", f"--force-with-lease={ref}:{replacing or ''}"]
        if lfs.has_files(self.repository):
            self._git("lfs", ["push"], commit)
        self._git("push", options, f"{commit}:{ref}")

    def _git(self, command: str, options: list[str], *refspecs: str) -> str:
        git = self.repository.git.with_environment(**git_environment(self.connection))
        arguments = [command, *options, "--", self.connection.clone_url, *refspecs]
        try:
            done = git.run(*arguments, timeout=TIME_LIMIT_SECONDS)
        except GitError as error:
            raise _failure(
                self.connection.forge_name, mask(error.message, known_secrets())
            ) from None
        return done.stdout.decode(errors="replace")


def _failure(forge: str, message: str) -> ForgeError:
    if re.search(r"returned error: 429|HTTP 429", message):
        return RateLimited(forge)
    if _PASSING_TROUBLE.search(message):
        return Unavailable(f"{forge} did not answer. {message}")
    if _NOT_LET_IN.search(message):
        advice = "An owner can renew it in the project's settings, under Forge."
        return ForgeError(
            "github_unauthorized", f"{forge} does not accept the credential. {advice}"
        )
    if _WORKFLOWS_REFUSED.search(message):
        return WorkflowsRefused(message)
    return ForgeError("github_refused", message)


def _base64(text: str) -> str:
    return b64encode(text.encode()).decode()
