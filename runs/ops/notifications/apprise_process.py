"""A program that reads one order as JSON, has Apprise carry it out, and prints what came of it.

It prints only words of its own, so no part of an address can reach a page or a log.
"""

import json
import logging
import os
import re
import resource
import socket
import sys
from contextlib import suppress
from typing import Any, NoReturn

from projects.base import outbound

# Many of Apprise's other services act on the machine that they run on, or read its files.
SERVICES = {
    "slack": "Slack",
    "workflows": "Microsoft Teams",
    "discord": "Discord",
    "gchat": "Google Chat",
    "mmost": "Mattermost",
    "rocket": "Rocket.Chat",
    "zulip": "Zulip",
    "matrix": "Matrix",
    "wxteams": "Webex",
    "tgram": "Telegram",
    "signal": "Signal",
    "ntfy": "ntfy",
    "gotify": "Gotify",
    "pover": "Pushover",
    "apprise": "Apprise API",
    "json": "JSON",
}
# These show Markdown, and Apprise hands them plain text unescaped.
NEED_A_CODE_BLOCK = ("discord", "mmost", "zulip")
FILE_OPTIONS = ("template", "attach")
MAX_MEMORY_BYTES = 2**30  # Apprise reads an answer whole, however long it is.

_NEW_PROGRAMS = ("subprocess.Popen", "os.system", "os.exec", "os.posix_spawn", "os.fork")
# Where a mention, a tag, a link with a label or the end of a code block would begin.
_MARKUP = re.compile(r"@|<(?=\S)|](?=[(\[:])|`(?=`)|~(?=~)")


def main() -> NoReturn:
    order = json.load(sys.stdin)
    logging.disable()
    with suppress(ValueError, OSError):  # macOS does not take it.
        resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
    scheme, service = load(order["url"], allow_private=order["allow_private"])
    if message := order["message"]:
        deliver(scheme, service, **message)
    finish(service=SERVICES[scheme])


def finish(**answer: object) -> NoReturn:
    """At once, and from any thread. Apprise would catch an exception, and try another way."""
    os.write(sys.stdout.fileno(), json.dumps(answer).encode())
    os._exit(0)


def guard_connections(*, allow_private: bool) -> None:
    """Python calls the hook with the very address that a socket is about to use.

    So neither a redirect nor a name that resolves differently the next time gets past it.
    """

    def check(event: str, arguments: tuple[Any, ...]) -> None:
        if event in _NEW_PROGRAMS:
            raise PermissionError("Apprise may start no program.")
        if event in ("socket.connect", "socket.sendto", "socket.sendmsg"):
            connection, address = arguments
            is_internet = connection.family in (socket.AF_INET, socket.AF_INET6)
            if not is_internet or (address and not allow_private and not _is_public(address[0])):
                finish(refusal="private_address")

    sys.addaudithook(check)


def _is_public(host: str) -> bool:
    with suppress(ValueError):  # A name would be resolved after the check.
        return outbound.is_public(host)
    return False


def load(url: str, *, allow_private: bool) -> tuple[str, Any]:
    """A service is judged before it is built, since building one may already open its files."""
    guard_connections(allow_private=allow_private)
    import apprise

    if not (parts := apprise.plugins.url_to_dict(url)):
        finish(refusal="invalid_url")
    plugins = apprise.NotificationManager()
    plugin = plugins[parts["schema"]]
    scheme = next((each for each in SERVICES if plugins[each] is plugin), None)
    if scheme is None:
        finish(refusal="unsupported_service")
    if any(parts.get(option) for option in FILE_OPTIONS):
        finish(refusal="unsupported_option")
    asset = apprise.AppriseAsset(
        app_id="Agentweaver", app_desc="Agentweaver", image_url_mask="", reject_path="*"
    )
    # An optional service is said to have taken whatever it refused.
    service = apprise.Apprise.instantiate({**parts, "optional": False}, asset=asset)
    if service is None:
        finish(refusal="invalid_url")
    if not allow_private and _is_plainly_private(service.host or ""):
        finish(refusal="private_address")
    return scheme, service


def _is_plainly_private(host: str) -> bool:
    """What can be refused without a look-up."""
    with suppress(ValueError):
        return host.lower() == "localhost" or not outbound.is_public(host.strip("[]"))
    return False


def deliver(scheme: str, service: Any, title: str, text: str, link: str) -> None:
    import apprise

    text = _MARKUP.sub("\\g<0>\N{ZERO WIDTH SPACE}", text)
    if scheme in NEED_A_CODE_BLOCK:
        text = f"```\n{text}\n```"
    body = f"{text}\n\n{link}".strip()
    if not apprise.Apprise(service).notify(body, title, body_format=apprise.NotifyFormat.TEXT):
        finish(failure=True)


if __name__ == "__main__":
    main()
