"""What a forge's refusals mean. The codes begin with ``github_`` on every forge."""

from collections.abc import Iterator
from contextlib import contextmanager

from projects.refusals import Refusal

SECONDARY_LIMIT_SECONDS = 60


class ForgeError(Refusal):
    """The forge said no, and would say so again."""

    def __init__(self, code: str, message: str, http_status: int = 0) -> None:
        super().__init__(code, message)
        self.http_status = http_status


class Unavailable(ForgeError):
    """The same request may work later."""

    status = 503

    def __init__(self, message: str, http_status: int = 0) -> None:
        super().__init__("github_unavailable", message, http_status)


class RateLimited(Unavailable):
    status = 429

    def __init__(self, forge: str, seconds: float = SECONDARY_LIMIT_SECONDS) -> None:
        minutes = max(1, round(seconds / 60))
        message = f"{forge}'s rate limit is reached. It asks for a wait of about {minutes} min."
        ForgeError.__init__(self, "github_rate_limited", message)
        self.seconds = seconds
        self.details["retry_after"] = max(1, round(seconds))


def stops_everything(refusal: Refusal) -> bool:
    """The forge is silent or asks for a wait. Any other trouble may be one request's alone."""
    return isinstance(refusal, Unavailable) and not refusal.http_status


@contextmanager
def unless_answered(*statuses: int) -> Iterator[None]:
    """Leaves the block quietly if the forge answers with one of these."""
    try:
        yield
    except ForgeError as error:
        if error.http_status not in statuses:
            raise
