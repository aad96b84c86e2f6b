"""The limits that hold for every request, whichever view it is for. See docs/limits.md."""

import re
from itertools import chain

from django.conf import settings
from django.core.exceptions import RequestDataTooBig, TooManyFieldsSent, TooManyFilesSent
from django.http import HttpRequest

from projects.refusals import Refusal, TooLarge

MAX_ADDRESS_CHARACTERS = 16_384
MAX_DEPTH = 64
MAX_VALUES = 20_000
MAX_UPLOAD_BYTES = 10 * 1024 * 1024
_UPLOADS = re.compile(r"(/api)?/projects/[^/]+/attachments/?")
_ROOM_FOR_FORM = 64 * 1024


class AddressTooLong(Refusal):
    status = 414


def require_short_address(address: str) -> None:
    if len(address) > MAX_ADDRESS_CHARACTERS:
        message = f"The path and query are longer than {MAX_ADDRESS_CHARACTERS:,} characters."
        raise AddressTooLong("address_too_long", message)


def body_limit(path: str) -> int:
    if _UPLOADS.fullmatch(path):
        return MAX_UPLOAD_BYTES + _ROOM_FOR_FORM
    return settings.LARGE_BODY_LIMITS.get(path, settings.DATA_UPLOAD_MAX_MEMORY_SIZE)


def require_within_limits(request: HttpRequest) -> None:
    """Also refuses NUL, which neither PostgreSQL nor a file name can hold."""
    require_short_address(request.get_full_path())
    try:
        if _UPLOADS.fullmatch(request.path) and request.META.get("CONTENT_LENGTH"):
            _require_small_upload(request)
        elif request.path not in settings.LARGE_BODY_LIMITS:
            # A chunked body has no stated length, and REST framework would take it for empty.
            request.META["CONTENT_LENGTH"] = str(len(request.body))
        # The API's parser checks its own bodies.
        form = [] if request.path.startswith("/api/") else request.POST.lists()
        values = [value for _, values in chain(request.GET.lists(), form) for value in values]
    except RequestDataTooBig:
        limit = f"{settings.DATA_UPLOAD_MAX_MEMORY_SIZE:,} bytes"
        raise TooLarge(f"The request is larger than the limit of {limit}.") from None
    except TooManyFieldsSent:
        limit = f"{settings.DATA_UPLOAD_MAX_NUMBER_FIELDS:,} fields"
        raise TooLarge(f"The request has more than {limit}.") from None
    except TooManyFilesSent:
        limit = f"{settings.DATA_UPLOAD_MAX_NUMBER_FILES:,} files"
        raise TooLarge(f"The request has more than {limit}.") from None
    if any("\0" in text for text in [request.path, *values]):
        raise Refusal("invalid_request", "The request contains a NUL character.")


def _require_small_upload(request: HttpRequest) -> None:
    """Django's own limit leaves files out of its count."""
    length = str(request.META["CONTENT_LENGTH"])
    if length.isdecimal() and int(length) > body_limit(request.path):
        raise TooLarge(f"The file is larger than the limit of {MAX_UPLOAD_BYTES >> 20} MiB.")
