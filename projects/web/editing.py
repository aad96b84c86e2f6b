"""Editing what is already stored, without covering a change that the person has not seen.

An ``EditForm`` sends back the values that its page was loaded from, and is invalid if they are no
longer the stored ones. A view reads, validates and saves under ``locked``, so that nothing is
written between the comparison and the save.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any

from django import forms
from django.conf import settings
from django.core import signing
from django.core.exceptions import ObjectDoesNotExist
from django.db import models, transaction
from django.forms.widgets import ChoiceWidget
from django.http import Http404, HttpRequest, QueryDict
from django.utils.functional import cached_property

from projects.base.locks import hold
from projects.web.fields import SecretInput, SecretTextarea
from projects.web.line_diff import Line, hunks_between

LOADED = "_loaded"
"""The name of the hidden input."""
STALE = "Not saved: this was changed after you opened the page."

Texts = dict[str, str]
Lock = models.Model | Callable[[], object]


def seal(texts: Texts) -> str:
    """Signed, because unpacking whatever a client had compressed could fill the memory."""
    return signing.Signer(salt=LOADED).sign_object(texts, compress=True)


def unseal(token: str) -> Texts:
    """A token that is not ours says nothing, so everything that is stored counts as unseen."""
    try:
        return dict(signing.Signer(salt=LOADED).unsign_object(token))
    except signing.BadSignature:
        return {}


@dataclass(frozen=True)
class Change:
    """One thing that was saved while a page was open."""

    label: str
    before: str
    now: str
    is_kept: bool = False
    """Whether the form has taken it over, so that saving again does not undo it."""

    @property
    def hunks(self) -> list[list[Line]]:
        return hunks_between(self.before.splitlines(), self.now.splitlines())


class EditMixin(forms.BaseForm):
    """``{{ form }}`` includes forms/loaded.html. A template that places its own fields must too.

    ``stored`` is for a form whose save replaces something other than its initial values. Its keys
    are names of fields, or else labels for whatever has no field of its own.
    """

    def __init__(
        self, *args: Any, stored: Mapping[str, object] | None = None, **options: Any
    ) -> None:
        super().__init__(*args, **options)
        self.stored_values = stored
        self.changes: list[Change] = []

    @property
    def loaded_token(self) -> str:
        """Always of what is stored now: a page that shows the changes may be saved over them."""
        return seal(self._stored_texts)

    @property
    def status_code(self) -> int:
        return HTTPStatus.CONFLICT if self.changes else HTTPStatus.OK

    @property
    def has_dropped_secret(self) -> bool:
        secret = SecretInput | SecretTextarea
        return any(each.data for each in self if isinstance(each.field.widget, secret))

    def full_clean(self) -> None:
        # As with If-Match, a program that does not say what it read is not held to it.
        if LOADED in self.data:
            self._catch_up(unseal(self.data[LOADED]))
        super().full_clean()
        if self.changes:
            self.add_error(None, STALE)

    @cached_property
    def _stored(self) -> Mapping[str, object]:
        if self.stored_values is not None:
            return self.stored_values
        return {each.name: each.initial for each in self if not each.field.disabled}

    @cached_property
    def _stored_texts(self) -> Texts:
        return {
            key: _shown(self.fields[key], value) if key in self.fields else _plain(value)
            for key, value in self._stored.items()
        }

    def _catch_up(self, loaded: Texts) -> None:
        """Note what has changed, and take it over into the fields that the person left alone."""
        for key in self._stored_texts | loaded:
            before, now = loaded.get(key, ""), self._stored_texts.get(key, "")
            if before == now:
                continue
            if key not in self.fields:
                self.changes.append(Change(key, before, now))
                continue
            field = self[key]
            typed = _shown(field.field, field.data).strip()
            if field.field.disabled or typed == now.strip():
                continue
            if is_untouched := typed == before.strip():
                self._enter(field, self._stored.get(key))
            self.changes.append(Change(str(field.label), before, now, is_kept=is_untouched))

    def _enter(self, field: forms.BoundField, value: object) -> None:
        assert isinstance(self.data, QueryDict)
        self.data = data = self.data.copy()
        if isinstance(field.field.widget, forms.CheckboxInput):
            data.setlist(field.html_name, ["on" if value else ""])
        else:
            data.setlist(field.html_name, _formatted(field.field, value))


class EditForm(EditMixin, forms.Form):
    pass


def _formatted(field: forms.Field, value: object) -> list[str]:
    """What the field's controls hold, and a browser would send."""
    formatted: object = field.widget.format_value(field.prepare_value(value))
    return formatted if isinstance(formatted, list) else [_plain(formatted)]


def _shown(field: forms.Field, value: object) -> str:
    """A stored or a posted value, in the words of the page."""
    if isinstance(field.widget, forms.CheckboxInput):
        return _plain(bool(value))
    texts = _formatted(field, value)
    if isinstance(field.widget, ChoiceWidget):
        labels = {str(choice): str(label) for choice, label in field.widget.choices}
        texts = sorted(labels.get(text, text) for text in texts)
    return "\n".join(texts)


def _plain(value: object) -> str:
    if isinstance(value, bool):
        return "On" if value else "Off"
    if isinstance(value, Mapping):
        return "\n".join(f"{name}: {_plain(each)}" for name, each in value.items())
    if isinstance(value, list | tuple):
        return "\n".join(map(_plain, value))
    return "" if value is None else str(value).replace("\r\n", "\n")


@contextmanager
def locked(request: HttpRequest, *locks: Lock) -> Iterator[None]:
    """For a POST, a transaction that holds what the action will lock, in the action's order.

    A row is locked and read afresh. A function, such as ``project.lock``, is called.
    """
    if request.method != "POST":
        yield
        return
    with transaction.atomic():
        for lock in locks:
            if isinstance(lock, models.Model):
                _lock_row(lock)
            else:
                lock()
        yield


def _lock_row(row: models.Model) -> None:
    try:
        row.refresh_from_db(from_queryset=row._meta.base_manager.select_for_update(no_key=True))
    except ObjectDoesNotExist as error:
        raise Http404 from error


def hold_credentials() -> AbstractContextManager[None]:
    """Providers and GitHub may have no row to lock yet, and saving them may wait on the network."""
    return hold(settings.AGENTWEAVER_HOME / "credentials.lock")


def locked_credentials(request: HttpRequest) -> AbstractContextManager[None]:
    """As ``locked``, with no transaction."""
    return hold_credentials() if request.method == "POST" else nullcontext()
