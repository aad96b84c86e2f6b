"""Both formats mask last, so arguments and tracebacks are covered as well as the message."""

import logging
from collections.abc import Mapping
from datetime import datetime
from typing import Any

from pythonjsonlogger import core, json

from projects.base.secrets.masking import configured_secrets, mask

# What Django and uvicorn attach to their records. A request's query may hold a sign-in code.
LEFT_OUT = ("request", "color_message", "websocket")


class RefusalFilter(logging.Filter):
    """Django logs a traceback with a 400 or a 403. Nothing failed there, so one line says it."""

    def filter(self, record: logging.LogRecord) -> bool:
        if getattr(record, "status_code", None) in range(400, 500):
            record.exc_info = record.exc_text = None
        return True


class TextFormatter(logging.Formatter):
    def __init__(self) -> None:
        super().__init__("{asctime} {levelname} {name}: {message}", style="{")

    def format(self, record: logging.LogRecord) -> str:
        return mask(super().format(record), configured_secrets())


class JsonFormatter(json.JsonFormatter):
    """One object a line. Whatever was logged as ``extra`` becomes keys of it."""

    def __init__(self) -> None:
        super().__init__(
            "{levelname} {name} {message} {process}",
            style="{",
            rename_fields={"levelname": "level", "name": "logger", "exc_info": "exception"},
            reserved_attrs=[*core.RESERVED_ATTRS, *LEFT_OUT],
            timestamp="time",
        )

    def process_log_record(self, log_data: dict[str, Any]) -> dict[str, Any]:
        """Before encoding, which would disguise a secret with a quote or an accent in it."""
        secrets = configured_secrets()
        return {key: _masked(value, secrets) for key, value in log_data.items()}


def _masked(value: object, secrets: set[str]) -> object:
    match value:
        case None | int() | float() | datetime():
            return value
        case Mapping():
            return {mask(str(key), secrets): _masked(each, secrets) for key, each in value.items()}
        case list() | tuple() | set():
            return [_masked(each, secrets) for each in value]
        case _:
            return mask(str(value), secrets)
