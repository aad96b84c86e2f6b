"""Django's LOGGING setting, from AGENTWEAVER_LOG_FORMAT and AGENTWEAVER_LOG_LEVEL."""

from collections.abc import Collection
from typing import Any

from django.core.exceptions import ImproperlyConfigured

FORMATTERS = {
    "text": "agentweaver.logs.formatters.TextFormatter",
    "json": "agentweaver.logs.formatters.JsonFormatter",
}

# For each of our levels: that of the servers, and that of every other library. At INFO django-q2
# logs each canary, and HTTP clients log callbacks' secret addresses. At DEBUG uvicorn logs cookies.
LEVELS = {
    "DEBUG": ("INFO", "WARNING"),
    "INFO": ("WARNING", "WARNING"),
    "WARNING": ("WARNING", "WARNING"),
    "ERROR": ("ERROR", "ERROR"),
}

OURS = ("agentweaver", "memory", "projects", "runs", "workflows")
SERVERS = ("django-q", "uvicorn.error")


def logging_config(log_format: str, level: str) -> dict[str, Any]:
    log_format = _one_of(FORMATTERS, "AGENTWEAVER_LOG_FORMAT", log_format.lower() or "text")
    level = _one_of(LEVELS, "AGENTWEAVER_LOG_LEVEL", level.upper() or "WARNING")
    of_servers, of_others = LEVELS[level]
    levels = dict.fromkeys(OURS, level) | dict.fromkeys(SERVERS, of_servers) | {"django": of_others}
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "formatters": {"masking": {"()": FORMATTERS[log_format]}},
        "filters": {"refusals": {"()": "agentweaver.logs.formatters.RefusalFilter"}},
        "handlers": {
            "console": {
                "class": "logging.StreamHandler",
                "formatter": "masking",
                "filters": ["refusals"],
            }
        },
        "root": {"handlers": ["console"], "level": of_others},
        # Naming a logger also takes away any handler of its own, which would mask nothing.
        "loggers": {name: {"level": each, "propagate": True} for name, each in levels.items()},
    }


def _one_of(choices: Collection[str], variable: str, value: str) -> str:
    if value not in choices:
        raise ImproperlyConfigured(f"{variable} is {value!r}. Choose from: {', '.join(choices)}.")
    return value
