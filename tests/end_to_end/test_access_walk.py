"""Every page, REST route, admin page, socket and MCP tool, as an outsider and as a viewer.

A new route is walked without being named here. It needs an object in ``tests.support.world`` for
any new parameter, and an entry in ``body_for`` if it reads its body before it checks the role.
"""

import re
import uuid

import pytest
from django.conf import settings
from django.contrib import admin
from django.db.models import CharField
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from projects.actions import create_project
from projects.models import Role
from runs.actions import start_run
from runs.web.live.routing import websocket_urlpatterns
from tests.support.mcp import check_access
from tests.support.routes import PARAMETER, http_routes, routes_of
from tests.support.rows import make_row
from tests.support.visitors import Ledger, Visitor
from tests.support.world import SECRET

pytestmark = pytest.mark.slow

ONLY_READS = ("workflows/-/sync/", "workflows/sync", "workflows/validate")
"""The ends of the routes that a viewer may post to, since they change nothing."""

OWN_BUSINESS = ("demo/", "logout/", "/viewed/")
"""The ends of the routes with which anyone changes what is theirs alone."""

PERSONAL = {"blueprint_id", "identity_id", "job_id", "token_id"}
"""Parameters that name something of the owner's own, which is hidden from a viewer too."""

NO_SECRETS = {"provider_id", "secret", "webhook_id"}
"""Parameters that name nothing of a project, or that only those who were told can know."""


def body_for(route, values):
    """A body that gets as far as the check of the role."""
    text = dict.fromkeys(["answer", "content", "feedback", "prompt", "title"], "Something else")
    revisions = {"revision": 1, "expected_revision": 1}
    bodies = {
        "^api/runs/": {
            **text,
            "approved": True,
            "kind": "stop",
            **{name: values[name] for name in ("request_id", "step_id")},
        },
        "/tasks": {**text, "target_index": 0},
        "/decisions": {**text, **revisions, "type": "scope", "status": "active"},
        "/memory": {**text, **revisions, "type": "learning", "importance": "high"},
        "^api/.*/members/": {"role": "owner"},
        "/people/": {"role": Role.OWNER.value},
        "/apply/$": {"project": values["project_id"]},
    }
    # A browser never sends an empty form.
    other = {} if route.is_rest else {"csrfmiddlewaretoken": "unchecked"}
    return next((body for part, body in bodies.items() if re.search(part, route.pattern)), other)


def test_an_outsider_learns_nothing_and_a_viewer_changes_nothing(
    mcp, world, api, owner, viewer, outsider, check_responses
):
    admin_pages = list(addresses_in_the_admin(world))
    # Each owns a project, which opens the admin to them and gives them addresses of their own.
    _, other = (create_project(each, name="Own", origin="blank") for each in (viewer, outsider))
    theirs = {"project_id": other.pk, "run_id": start_run(outsider, other, "Mine", "").pk}
    ledger = Ledger(world.project)
    walk = Walk(world, *(Visitor(each, api(each), ledger) for each in (owner, viewer, outsider)))

    for route in http_routes():
        if not route.is_admin:
            walk.route(route, theirs)
    for path, posts in admin_pages:
        walk.admin_page(path, posts)
    for route in routes_of(websocket_urlpatterns):
        walk.socket(mcp.url, route)
    files = ledger.changes_of_files()
    walk.expect(not files, "The walk", f"changed {files}")
    assert walk.faults == [], "\n".join(walk.faults)

    check_access(mcp, world.run, outsider, viewer)


class Walk:
    def __init__(self, world, owner, viewer, outsider):
        self.world, self.owner, self.viewer, self.outsider = world, owner, viewer, outsider
        self.faults = []

    def expect(self, holds, visit, fault):
        if not holds:
            self.faults.append(f"{visit}: {fault}")

    def route(self, route, theirs):
        try:
            values = self.world.values_for(route.pattern)
        except LookupError as error:
            self.faults.append(str(error))
            return
        names_ours = bool(values.keys() - NO_SECRETS)
        body = body_for(route, self.world.values)
        for method in route.methods:

            def visit(visitor, method=method, **others):
                return visitor.send(method, route.path(values | others), body)

            outside = visit(self.outsider)
            self.expect_nothing(outside)
            if outside.status == 405:
                continue
            if method == "GET" and names_ours:
                seen = visit(self.owner)
                self.expect(seen.status not in (404, 500), seen, "is not a real address")
            if names_ours:
                absent = visit(self.outsider, **made_up(route))
                self.expect(outside.answer == absent.answer, outside, "shows that it exists")
            own = {name: theirs[name] for name in route.parameters[:1] if name in theirs}
            if own and (rows := made_up(route, but=own, rows_only=True)):
                # Our rows, below a project or a run that is the outsider's own.
                borrowed, absent = visit(self.outsider, **own), visit(self.outsider, **own, **rows)
                self.expect_nothing(borrowed)
                self.expect(borrowed.status == absent.status, borrowed, "shows that it exists")

            inside = visit(self.viewer)
            self.expect_no_change(inside)
            may_post = method == "POST" and route.pattern.endswith(ONLY_READS + OWN_BUSINESS)
            if method != "GET" and names_ours and not may_post:
                refusals = (403, 404) if values.keys() & PERSONAL else (403,)
                self.expect(inside.status in refusals, inside, "is not refused")

    def admin_page(self, path, posts):
        for method, body in [("GET", {}), *(("POST", each) for each in posts)]:
            self.expect_nothing(self.outsider.send(method, path, body))
            self.expect_nothing(self.viewer.send(method, path, body))

    def socket(self, url, route):
        path = route.path(self.world.values_for(route.pattern))
        self.expect(SECRET not in listen(url, path, self.outsider), path, "tells an outsider")
        if route.parameters:
            self.expect(SECRET in listen(url, path, self.viewer), path, "is not a real address")
        changes = self.viewer.ledger.changes_of_rows()
        self.expect(not changes, path, f"changed {changes}")

    def expect_nothing(self, visit):
        self.expect(SECRET not in visit.everything.lower(), visit, "tells of the project")
        self.expect_no_change(visit)

    def expect_no_change(self, visit):
        self.expect(visit.status < 500, visit, "fails")
        if not visit.request.endswith(OWN_BUSINESS):
            self.expect(not visit.changes, visit, f"changed {visit.changes}")


def made_up(route, but=(), rows_only=False):
    """Values for the route's parameters that name nothing."""
    by_converter = {"uuid": uuid.UUID(int=1), "int": 987_654}
    return {
        name: by_converter.get(converter, "absent")
        for converter, name in PARAMETER.findall(route.pattern)
        if name not in but and (converter in by_converter or not rows_only)
    }


def addresses_in_the_admin(world):
    """Each page's path, with the forms to post to it."""
    admins = {
        f"admin/{model._meta.app_label}/{model._meta.model_name}/": each
        for model, each in admin.site._registry.items()
    }
    for route in (route for route in http_routes() if route.is_admin):
        prefix = "".join(re.findall("[^/]*/", route.pattern)[:3])
        if model_admin := admins.get(prefix):
            model, path = model_admin.model, getattr(model_admin, "project_path", "project")
            word = "row" if isinstance(model._meta.pk, CharField) else SECRET  # Not in an address.
            row = model._default_manager.first() or make_row(model, world.project, word, path)
            posts = [{"post": "yes"}]
            if route.pattern == prefix:
                names = [name for _, name, _ in model_admin._get_base_actions()]
                posts = [{"post": "yes", "action": n, "_selected_action": row.pk} for n in names]
            yield route.path({"object_id": row.pk, "id": row.pk}), posts
        elif labels := re.search(r"<app_label>([\w|]+)", route.pattern):
            yield from ((f"/admin/{label}/", []) for label in labels[1].split("|"))
        elif "(?P<url>" in route.pattern:
            yield "/admin/anything", []
        elif route.pattern == "admin/autocomplete/":
            for each in admins.values():
                for field in each.autocomplete_fields:
                    names = f"app_label={each.opts.app_label}&model_name={each.opts.model_name}"
                    yield f"/admin/autocomplete/?{names}&field_name={field}", []
        else:
            yield route.path({}), [{}]


def listen(url, path, visitor):
    """The first thing that a socket says to someone who asks it to cancel the run."""
    name = settings.SESSION_COOKIE_NAME
    headers = {"Cookie": f"{name}={visitor.browser.cookies[name].value}"}
    address = url.replace("http", "ws") + path
    try:
        with connect(address, origin=url, additional_headers=headers, proxy=None) as socket:
            socket.send('{"action": "cancel"}')
            return socket.recv(timeout=60)
    except (ConnectionClosed, InvalidStatus):
        return ""
