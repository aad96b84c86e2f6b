from http import HTTPStatus
from io import BytesIO
from itertools import chain

from django.conf import settings
from django.contrib import messages
from django.core.exceptions import RequestDataTooBig
from django.http import HttpRequest, HttpResponse, HttpResponseBase, HttpResponseRedirect
from django.urls import reverse
from django.utils.deprecation import MiddlewareMixin
from django.utils.http import url_has_allowed_host_and_scheme
from django_htmx.http import HttpResponseClientRefresh
from whitenoise.middleware import WhiteNoiseMiddleware
from whitenoise.responders import StaticFile

from projects.errors import error_response
from projects.refusals import Refusal

CONTENT_SECURITY_POLICY = "; ".join(
    [
        "default-src 'self'",
        "style-src-attr 'unsafe-inline'",  # Graph cards are placed by their style attribute.
        "img-src 'self' data:",
        "object-src 'none'",
        "base-uri 'none'",
        "form-action 'self'",
        "frame-ancestors 'none'",
    ]
)


class StaticFilesMiddleware(WhiteNoiseMiddleware):  # type: ignore[misc]
    """WhiteNoise streams synchronously, which Django under ASGI buffers with a warning."""

    @staticmethod
    def serve(static_file: StaticFile, request: HttpRequest) -> HttpResponse:
        found = static_file.get_response(request.method, request.META)
        with found.file or BytesIO() as file:
            response = HttpResponse(file.read(), status=found.status)
        del response["Content-Type"]  # A 304 must not replace the type that the browser has.
        for name, value in found.headers:
            response[name] = value
        return response


class ContentSecurityPolicyMiddleware(MiddlewareMixin):
    def process_response(
        self, request: HttpRequest, response: HttpResponseBase
    ) -> HttpResponseBase:
        # Django's debug pages carry inline styles and scripts.
        if not (settings.DEBUG and response.status_code >= HTTPStatus.BAD_REQUEST):
            response.headers.setdefault("Content-Security-Policy", CONTENT_SECURITY_POLICY)
        return response


class InputLimitsMiddleware(MiddlewareMixin):
    """Refuse oversize bodies, and NUL, which neither PostgreSQL nor a file name can hold."""

    def process_request(self, request: HttpRequest) -> HttpResponse | None:
        try:
            # A chunked body has no stated length, and REST framework would take it for empty.
            request.META["CONTENT_LENGTH"] = str(len(request.body))
        except RequestDataTooBig:
            limit = settings.DATA_UPLOAD_MAX_MEMORY_SIZE
            message = f"The request is larger than the limit of {limit:,} bytes."
            return error_response(request, 413, "request_too_large", message)

        # The API's parser checks its own bodies.
        form = [] if request.path.startswith("/api/") else request.POST.lists()
        values = chain.from_iterable(values for _, values in chain(request.GET.lists(), form))
        if any("\0" in text for text in chain([request.path], values)):
            message = "The request contains a NUL character."
            return error_response(request, 400, "invalid_request", message)
        return None


class RefusalMiddleware(MiddlewareMixin):
    """Let page views call actions without catching what they refuse."""

    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        if not isinstance(exception, Refusal):
            return None
        # Going back from a GET could loop, and an htmx caller keeps its page and typed text.
        if request.method != "POST" or _is_htmx(request) or request.path.startswith("/api/"):
            return error_response(request, exception.status, exception.code, exception.message)
        messages.error(request, exception.message)
        back = request.headers.get("Referer", "")
        is_ours = url_has_allowed_host_and_scheme(back, request.get_host())
        return HttpResponseRedirect(back if is_ours else reverse("projects:list"))

    def process_response(
        self, request: HttpRequest, response: HttpResponseBase
    ) -> HttpResponseBase:
        """Reload after a sign-in has lapsed, or htmx would swap the sign-in page into a corner."""
        if _is_htmx(request) and response.get("Location", "").startswith(reverse("account_login")):
            return HttpResponseClientRefresh()
        return response


def _is_htmx(request: HttpRequest) -> bool:
    return bool(getattr(request, "htmx", False))
