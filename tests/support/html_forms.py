"""The forms of a page, with what a browser would send if nothing were changed."""

from dataclasses import dataclass, field
from html.parser import HTMLParser

NOT_TYPED = {"checkbox", "radio", "file", "submit", "button"}


@dataclass
class Form:
    action: str
    values: dict = field(default_factory=dict)
    blanks: list = field(default_factory=list)
    """The required fields that are empty."""
    numbers: list = field(default_factory=list)
    controls: dict = field(default_factory=dict)
    """The attributes of each control that a person can change, by its name."""


def posting_forms(html):
    reader = _Reader()
    reader.feed(html)
    return reader.forms


def form_values(client, address, page=None):
    """Open a page, and read its form that posts to this address."""
    return values_in(client.get(page or address), address)


def values_in(response, address):
    forms = posting_forms(response.text)
    return next(form.values for form in forms if form.controls and form.action in ("", address))


class _Reader(HTMLParser):
    def __init__(self):
        super().__init__()
        self.forms, self._form, self._open = [], None, None

    def handle_starttag(self, tag, pairs):
        attributes = dict(pairs)
        name, value = attributes.get("name"), attributes.get("value") or ""
        is_control = tag in ("input", "select", "textarea") and attributes.get("type") != "hidden"
        if self._form and name and is_control and "disabled" not in attributes:
            self._form.controls[name] = {"tag": tag, **attributes}
        if tag == "form" and (attributes.get("method") == "post" or "hx-post" in attributes):
            self._form = Form(attributes.get("hx-post") or attributes.get("action") or "")
            self.forms.append(self._form)
        elif self._form is None or "disabled" in attributes or name == "csrfmiddlewaretoken":
            return
        elif tag == "option" and self._open:
            if "selected" in attributes or self._open not in self._form.values:
                self._form.values[self._open] = value
        elif name and tag == "select":
            self._open = name
        elif name and tag == "button":
            self._form.values.setdefault(name, value)
        elif name and (attributes.get("type") not in NOT_TYPED or "checked" in attributes):
            self._form.values[name] = value or ("on" if "checked" in attributes else "")
            self._open = name if tag == "textarea" else None
            if attributes.get("type") == "number":
                self._form.numbers.append(name)
            if "required" in attributes and not value:
                self._form.blanks.append(name)

    def handle_data(self, text):
        if self._form and self._open and self.lasttag == "textarea" and text.strip():
            self._form.values[self._open] = text.removeprefix("\n")

    def handle_endtag(self, tag):
        if tag in ("select", "textarea"):
            self._open = None
        elif tag == "form":
            self._form = None
