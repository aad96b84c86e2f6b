"""Pictures from a repository, which anyone may have put there."""

import posixpath
from pathlib import PurePosixPath
from urllib.parse import unquote, urlsplit

from django.http import HttpResponse

MAX_IMAGE_BYTES = 20 * 1024 * 1024
_TYPES = {
    **{f".{name}": f"image/{name}" for name in ("avif", "bmp", "gif", "jpeg", "png", "webp")},
    ".ico": "image/x-icon",
    ".jpg": "image/jpeg",
    ".svg": "image/svg+xml",
}


def image_type(path: str) -> str | None:
    return _TYPES.get(PurePosixPath(path).suffix.lower())


def linked_image(document: str, source: str) -> str | None:
    """The path of the picture that a document names, if that is one of the repository."""
    if ":" in source.partition("/")[0] or source.startswith("//"):
        return None
    joined = posixpath.join(posixpath.dirname(document), unquote(urlsplit(source).path))
    path = posixpath.normpath(joined).lstrip("/")
    return path if image_type(path) and not path.startswith("../") else None


def image_response(content: bytes, content_type: str) -> HttpResponse:
    """An ``<img>`` runs no script of an SVG. Opened by itself, it is saved or else sandboxed."""
    headers = {
        "Content-Disposition": "attachment",
        "Content-Security-Policy": "sandbox; default-src 'none'; style-src 'unsafe-inline'; "
        "img-src data:",
        "X-Content-Type-Options": "nosniff",
    }
    return HttpResponse(content, content_type=content_type, headers=headers)
