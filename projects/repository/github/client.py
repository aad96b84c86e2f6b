"""GitHub's REST API, and what its refusals mean."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count, islice
from typing import Any

import httpx2
from django.views.decorators.debug import sensitive_variables

from projects.base.connections import release_connection
from projects.base.outbound import ssl_context
from projects.base.secrets.masking import mask
from projects.refusals import Refusal

API_VERSION = "2022-11-28"
TIMEOUT_SECONDS = 20
PAGE_SIZE = 100
SECONDARY_LIMIT_SECONDS = 60


class GitHubError(Refusal):
    """GitHub said no, and would say so again."""

    def __init__(self, code: str, message: str, http_status: int = 0) -> None:
        super().__init__(code, message)
        self.http_status = http_status


class Unavailable(GitHubError):
    """The same request may work later."""

    status = 503

    def __init__(self, message: str) -> None:
        super().__init__("github_unavailable", message)


class RateLimited(GitHubError):
    status = 429

    def __init__(self, seconds: float = SECONDARY_LIMIT_SECONDS) -> None:
        minutes = max(1, round(seconds / 60))
        message = f"GitHub's rate limit is reached. It asks for a wait of about {minutes} min."
        super().__init__("github_rate_limited", message)
        self.seconds = seconds
        self.details["retry_after"] = max(1, round(seconds))


@dataclass(frozen=True)
class Client:
    base: str
    token: str = field(repr=False)

    def get(self, path: str, **query: str | int) -> Any:
        return _body(self._request("GET", path, params=query or None))

    def post(self, path: str, **body: object) -> Any:
        return _body(self._request("POST", path, json=body))

    def patch(self, path: str, **body: object) -> Any:
        return _body(self._request("PATCH", path, json=body))

    def items(self, path: str, limit: int, **query: str | int) -> list[Any]:
        """The first ``limit`` items of a list, however many pages they take."""
        return list(islice(self._walk(path, min(limit, PAGE_SIZE), query), limit))

    def _walk(self, path: str, size: int, query: dict[str, str | int]) -> Iterator[Any]:
        for page in count(1):
            response = self._request("GET", path, params={**query, "per_page": size, "page": page})
            items = _body(response)
            yield from items
            if not items or "next" not in response.links:
                return

    def _request(self, method: str, path: str, **options: Any) -> httpx2.Response:
        response = self.send(method, self.base + path, **options)
        # A renamed repository redirects. The credential follows only within the same API.
        moved_to = response.headers.get("location", "")
        if response.is_redirect and method == "GET" and moved_to.startswith(f"{self.base}/"):
            response = self.send(method, moved_to)
        if not response.is_success:
            raise self.failure(response)
        return response

    @sensitive_variables()
    def send(self, method: str, url: str, **options: Any) -> httpx2.Response:
        headers = {
            "Accept": "application/vnd.github+json",
            "Authorization": f"Bearer {self.token}",
            "User-Agent": "Agentweaver",
            "X-GitHub-Api-Version": API_VERSION,
        }
        release_connection()
        try:
            return httpx2.request(
                method,
                url,
                headers=headers,
                verify=ssl_context(),
                timeout=TIMEOUT_SECONDS,
                **options,
            )
        except httpx2.RequestError as error:
            reason = mask(str(error), [self.token]) or type(error).__name__
            raise Unavailable(f"GitHub did not answer at {self.base}: {reason}") from None

    def failure(self, response: httpx2.Response) -> GitHubError:
        status, said = response.status_code, mask(_explanation(response), [self.token])[:1000]
        if status in (403, 429) and (seconds := _wait_asked(response, said)) is not None:
            return RateLimited(seconds)
        message = f"GitHub answered {status}: {said}"
        if status >= 500:
            return Unavailable(message)
        if status == 401:
            message = f"GitHub does not accept the credential: {said}. It may have expired."
            return GitHubError("github_unauthorized", message, status)
        if status == 403 and (needs := response.headers.get("x-accepted-github-permissions")):
            message += f". This needs the permission {needs}."
        return GitHubError("github_refused", message, status)


def _body(response: httpx2.Response) -> Any:
    try:
        return response.json()
    except ValueError:
        message = f"{response.url.host} did not answer as GitHub's API does. Check the API address."
        raise GitHubError("github_not_an_api", message) from None


def _explanation(response: httpx2.Response) -> str:
    try:
        body = response.json()
        details = [_detail(error) for error in body.get("errors", [])]
        return ": ".join([body["message"], *details]).rstrip(".")
    except (ValueError, AttributeError, KeyError, TypeError):
        return response.reason_phrase


def _detail(error: str | dict[str, str]) -> str:
    if isinstance(error, str):
        return error
    return error.get("message") or f"{error.get('field')} is {error.get('code')}"


def _wait_asked(response: httpx2.Response, said: str) -> float | None:
    """Seconds to wait, by the order that GitHub documents. None if this is no rate limit."""
    headers = response.headers
    if headers.get("retry-after", "").isdecimal():
        return float(headers["retry-after"])
    reset = headers.get("x-ratelimit-reset", "")
    if headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
        return max(float(reset) - time.time(), 0) + 1
    if response.status_code == 429 or "rate limit" in said.lower():
        return SECONDARY_LIMIT_SECONDS
    return None
