from http import HTTPStatus
from io import BytesIO

from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseBase, HttpResponseRedirect
from django.urls import reverse
from django.utils.deprecation import MiddlewareMixin
from django.utils.http import url_has_allowed_host_and_scheme
from django_htmx.http import HttpResponseClientRefresh
from whitenoise.middleware import WhiteNoiseMiddleware
from whitenoise.responders import StaticFile

from projects.refusals import Refusal, TooManyRequests
from projects.web.errors import error_response, try_later
from projects.web.limits import require_within_limits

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
        # A page on another port of this host is sent our cookies, and could embed a screenshot.
        response.headers.setdefault("Cross-Origin-Resource-Policy", "same-origin")
        return response


class InputLimitsMiddleware(MiddlewareMixin):
    def process_request(self, request: HttpRequest) -> HttpResponse | None:
        try:
            require_within_limits(request)
        except Refusal as refusal:
            return error_response(request, refusal.status, refusal.code, refusal.message)
        return None


class RefusalMiddleware(MiddlewareMixin):
    """Let page views call actions without catching what they refuse."""

    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        if not isinstance(exception, Refusal):
            return None
        if isinstance(exception, TooManyRequests):
            return try_later(request, exception)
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
