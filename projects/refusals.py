"""How an action says no. Pages, REST and the terminal each show a refusal in their own way."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

from django.core.exceptions import ValidationError
from django.db.models import Model
from django.forms import BaseForm


class Refusal(Exception):
    """A request that cannot be carried out, with a stable code and a sentence for a person."""

    status = 400

    def __init__(self, code: str, message: str, **details: object) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.details = details


class Conflict(Refusal):
    """The request was sound, but things have moved on."""

    status = 409


class TooLarge(Refusal):
    status = 413

    def __init__(self, message: str) -> None:
        super().__init__("request_too_large", message)


class Unprocessable(Refusal):
    """The request is well formed, but names something that cannot run."""

    status = 422


class TooManyRequests(Refusal):
    """The same request will do in ``retry_after`` seconds."""

    status = 429

    def __init__(self, message: str, *, retry_after: int) -> None:
        super().__init__("rate_limited", message, retry_after=retry_after)


def require_valid(
    row: Model, code: str, exclude: Collection[str] = (), *, names_field: bool = True
) -> None:
    """Refuse the first field that the model's own validators do not take."""
    try:
        row.clean_fields(exclude)
    except ValidationError as error:
        field, (problem, *_) = next(iter(error.message_dict.items()))
        raise Refusal(
            code, f"{field}: {problem}" if names_field else problem, field=field
        ) from None


@contextmanager
def refusals_on(form: BaseForm) -> Iterator[None]:
    """Show a refusal as an error of the form, beside the input that its ``field`` detail names."""
    try:
        yield
    except Refusal as refusal:
        field = str(refusal.details.get("field"))
        form.add_error(field if field in form.fields else None, refusal.message)
