"""Every route that the URL configuration and the socket routing hold."""

import re
from dataclasses import dataclass
from typing import Any

from django.urls import get_resolver

PARAMETER = re.compile(r"<(?:(\w+):)?(\w+)>")


@dataclass(frozen=True)
class Route:
    pattern: str
    view: Any

    @property
    def is_rest(self):
        return self.pattern.startswith("api/")

    @property
    def is_admin(self):
        return self.pattern.startswith("admin/")

    @property
    def methods(self):
        """A page is a function, which does not say which of the two it takes."""
        if not self.is_rest:
            return ["GET", "POST"]
        methods = ["GET", "POST", "PUT", "PATCH", "DELETE"]
        return [method for method in methods if method in self.view.cls().allowed_methods]

    @property
    def parameters(self):
        return [name for _, name in PARAMETER.findall(self.pattern)]

    def path(self, values):
        return "/" + PARAMETER.sub(lambda found: str(values[found[2]]), self.pattern)


def routes_of(patterns, prefix=""):
    for each in patterns:
        if hasattr(each, "url_patterns"):
            yield from routes_of(each.url_patterns, f"{prefix}{each.pattern}")
        else:
            yield Route(f"{prefix}{each.pattern}", each.callback)


def http_routes():
    return list(routes_of(get_resolver().url_patterns))
