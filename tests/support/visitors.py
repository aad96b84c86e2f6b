"""Someone who sends requests, and a ledger that says what each of them changed."""

import re
from dataclasses import dataclass

from django.apps import apps
from django.conf import settings
from django.db import connection
from django.test import Client

_ONE_TIME = re.compile(r"\b[A-Za-z0-9]{64}\b")
_BOOKKEEPING = {"last_used_at", "last_login"}


class Ledger:
    """Every row but those of sessions, and every file of the repository and its worktrees."""

    def __init__(self, project):
        self._folders = [project.path, project.data_directory]
        self._models = [
            m for m in apps.get_models(include_auto_created=True) if m._meta.app_label != "sessions"
        ]
        self._rows, self._files = self._read_rows(), self._read_files()

    def changes_of_rows(self):
        """The models whose rows differ since the last call."""
        before, self._rows = self._rows, self._read_rows()
        return [label for label, rows in self._rows.items() if rows != before[label]]

    def changes_of_files(self):
        before, self._files = self._files, self._read_files()
        return sorted({str(path) for path, _ in before ^ self._files})

    def _read_rows(self):
        def rows(model):
            names = [f.attname for f in model._meta.concrete_fields if f.name not in _BOOKKEEPING]
            return list(model._base_manager.order_by("pk").values_list(*names))

        return {model._meta.label: rows(model) for model in self._models}

    def _read_files(self):
        paths = (path for folder in self._folders for path in folder.rglob("*"))
        return {(p, p.read_bytes()) for p in paths if p.is_file()}


@dataclass
class Visit:
    request: str
    status: int
    headers: str
    body: str
    changes: list

    def __str__(self):
        return f"{self.request} ({self.status})"

    @property
    def everything(self):
        return self.headers + self.body

    @property
    def answer(self):
        """Without the CSRF token, which is never the same twice."""
        return self.status, _ONE_TIME.sub("", self.body)


class Visitor:
    """Uses a token for REST, and a session for the rest."""

    def __init__(self, user, api_client, ledger):
        self.user, self.ledger = user, ledger
        self.script, self.browser = api_client, Client()
        self.script.raise_request_exception = self.browser.raise_request_exception = False
        self.browser.force_login(user)
        ledger.changes_of_rows()

    def send(self, method, path, body):
        client, writes = self.script if path.startswith("/api/") else self.browser, []

        def note(execute, sql, *rest):
            if sql.startswith(("INSERT", "UPDATE", "DELETE")) and 'SET "last_used_at"' not in sql:
                writes.append(sql)
            return execute(sql, *rest)

        with connection.execute_wrapper(note):
            response = getattr(client, method.lower())(path, body)
        if not self.browser.cookies[settings.SESSION_COOKIE_NAME].value:  # That was signing out.
            self.browser.force_login(self.user)
        return Visit(
            f"{self.user} {method} {path}",
            response.status_code,
            f"{response.headers}{response.cookies}",
            "" if response.streaming else response.content.decode(errors="replace"),
            self.ledger.changes_of_rows() if writes else [],
        )
