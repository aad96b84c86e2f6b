"""Chat services, through Apprise.

Apprise opens its own connections, and logs parts of addresses. So it runs in a process of its own
(``apprise_process``), where every connection is checked, nothing is logged and time runs out.
"""

import json
import os
import subprocess
import sys
from contextlib import suppress
from importlib.util import find_spec

from django.views.decorators.debug import sensitive_variables

from projects.base.connections import release_connection
from projects.base.outbound import MAX_URL_LENGTH, Forbidden, Unreachable
from runs.ops.notifications import apprise_process
from runs.ops.notifications.messages import Message

TIME_LIMIT_SECONDS = 20.0
COMMAND = [sys.executable, "-P", "-m", apprise_process.__name__]
NOT_INSTALLED = "Chat needs the chat extra. Install agentweaver-django[chat] on the server."
SERVICE_NAMES = ", ".join(apprise_process.SERVICES.values())

_REFUSALS = {
    "invalid_url": "That is not a webhook address or an Apprise URL that can be read.",
    "unsupported_service": f"That service is not offered. Choose from {SERVICE_NAMES}.",
    "unsupported_option": "The address cannot name a template or an attachment.",
    "private_address": "It leads to a private or local address. Only a site admin can use one.",
}


def is_installed() -> bool:
    return find_spec("apprise") is not None


@sensitive_variables()
def service_of(url: str, *, allow_private: bool) -> str:
    """The name of the address's service. Nothing is looked up or sent."""
    if len(url) > MAX_URL_LENGTH or " " in url or not url.isprintable():
        raise Forbidden("invalid_url", _REFUSALS["invalid_url"], field="chat_url")
    return _run({"url": url, "allow_private": allow_private, "message": None})


@sensitive_variables()
def send(url: str, message: Message, *, allow_private: bool) -> None:
    text = f"{message.project}: {message.title}\n\n{message.text}"
    parts = {"title": message.headline, "text": text, "link": message.url}
    _run({"url": url, "allow_private": allow_private, "message": parts})


@sensitive_variables()
def _run(order: dict[str, object]) -> str:
    if not is_installed():
        raise Forbidden("chat_not_installed", NOT_INSTALLED, field="chat_url")
    release_connection()
    try:
        done = subprocess.run(
            COMMAND,
            input=json.dumps(order).encode(),
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            # Neither the server's proxy nor its passwords are for an address that a user typed.
            env={"PYTHONPATH": os.pathsep.join(sys.path), "NETRC": os.devnull, "no_proxy": "*"},
            timeout=TIME_LIMIT_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise Unreachable(f"No answer came within {TIME_LIMIT_SECONDS:g} seconds.") from None
    answer: dict[str, str] = {}
    with suppress(ValueError):
        answer = json.loads(done.stdout)
    if code := answer.get("refusal"):
        raise Forbidden(code, _REFUSALS[code], field="chat_url")
    if "service" in answer:
        return answer["service"]
    if "failure" in answer:
        raise Unreachable("The service could not be reached, or did not take it.")
    raise Unreachable(f"Apprise stopped with exit code {done.returncode}.")
