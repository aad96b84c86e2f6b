"""Error responses: JSON under /api/, a toast for htmx, and a page for everything else."""

from http import HTTPStatus

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django_htmx.http import reswap, retarget

from projects.refusals import TooManyRequests

NOT_FOUND = "There is nothing at this address, or you do not have access to it."
FORBIDDEN = "You do not have permission to do this."
TITLES = {403: "Not allowed", 404: "Not found", 500: "Something went wrong"}


def error_response(request: HttpRequest, status: int, code: str, message: str) -> HttpResponse:
    if request.path.startswith("/api/"):
        return JsonResponse({"error": code, "message": message}, status=status)
    # Rendered without the request, so that it works when the session or the database does not.
    if getattr(request, "htmx", False):
        toast = render_to_string("components/toast.html", {"text": message})
        return reswap(retarget(HttpResponse(toast, status=status), "#toasts"), "innerHTML")
    context = {"title": TITLES.get(status, "That did not work"), "message": message}
    return HttpResponse(render_to_string("error.html", context), status=status)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    message = "The request is malformed, or its host name is not in AGENTWEAVER_ALLOWED_HOSTS."
    return error_response(request, HTTPStatus.BAD_REQUEST, "bad_request", message)


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    return error_response(request, HTTPStatus.FORBIDDEN, "forbidden", str(exception) or FORBIDDEN)


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    message = f"The form could not be verified. Go back, reload it and try again. ({reason})"
    return error_response(request, HTTPStatus.FORBIDDEN, "csrf_failed", message)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return error_response(request, HTTPStatus.NOT_FOUND, "not_found", NOT_FOUND)


def server_error(request: HttpRequest) -> HttpResponse:
    message = "The server failed to handle this request. Its log has the details."
    return error_response(request, HTTPStatus.INTERNAL_SERVER_ERROR, "server_error", message)


def try_later(request: HttpRequest, refusal: TooManyRequests) -> HttpResponse:
    response = error_response(request, refusal.status, refusal.code, refusal.message)
    response["Retry-After"] = str(refusal.details["retry_after"])
    return response
