"""The browser tool, with a real Chromium in each sandbox."""

import os
import re
import shutil
import threading
from io import BytesIO

import pytest
from PIL import Image
from pydantic_ai.messages import ToolCallPart

from runs.agents.sources import sources_of
from runs.agents.tools import WRITING
from runs.agents.tools.use import image_of, use_tool
from runs.engine.exits import Cancelled
from runs.workspace.browser import process
from tests.support.runs import configure
from tests.support.server import family_of

pytestmark = pytest.mark.slow

FORM = """<title>Order</title><div><div><form action="/thanks">
<label>Name <input name="name"></label>
<label>Tea <select name="tea"><option>Black<option>Green</select></label>
<button onclick="return confirm('Sure?')">Send</button></form></div></div>"""
SERVE = "touch built; exec python3 -m http.server $PORT --bind $HOST"


@pytest.fixture(autouse=True)
def needs_chromium():
    if not any(map(shutil.which, process.PROGRAMS)):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on PATH")


def ref(page, name):
    return re.search(rf'"{name}".*?\[ref=(\w+)\]', page)[1]


def drivers():
    return [row for row in family_of(os.getpid()).values() if str(process.DRIVER) in row[2]]


def test_an_agent_fills_in_a_form_and_reaches_nothing_that_is_closed(
    each_sandbox, site, inner, step
):
    other = f"other.test:{inner.server_port}"
    ways_out = f"""<img src="{inner.address}/image"><iframe src="http://{other}/frame"></iframe>
    <script>new WebSocket("ws://{inner.host}/socket"); fetch("{inner.url}/loopback");
    fetch("/away"); window.open("file://{__file__}"); missing()</script>"""
    away = site.put("/away", status=302, Location=f"{inner.address}/redirected")
    site.put("/thanks", f"<h1>Thank you</h1>{ways_out}")

    page = step.use("browser", action="open", url=site.put("/", FORM))
    typed = step.use("browser", action="type", ref=ref(page, "Name"), text="Zoë")
    step.use("browser", action="type", ref=ref(page, "Tea"), text="Green")
    after = step.use("browser", action="click", ref=ref(page, "Send"))

    assert page.startswith(f'<data source="untrusted: the web">\n{site.address}/\nOrder\n')
    assert "not allowed" not in page + typed  # The browser asks for nothing by itself.
    assert 'heading "Thank you"' in after
    assert "A dialog was accepted: Sure?" in after
    assert "Script error: missing is not defined" in after
    assert "inner.test has a private address" in after
    assert f"{other} is not allowed" in after
    assert "Read it again" in step.use("browser", action="click", ref="e999")
    assert re.match("(?s)Error: .*private address", step.use("browser", action="open", url=away))
    assert "Give an http://" in step.use("browser", action="open", url=f"file://{__file__}")
    assert "SSL" in step.use("browser", action="open", url=f"https://{site.host}")
    assert 'button "Send"' in step.use("browser", action="open", url=site.address)
    assert inner.asked == []
    opened = [source.url.removeprefix(site.address) for source in sources_of(step.context.run)]
    assert opened == ["/", "/thanks?name=Zo%C3%AB&tea=Green"]
    assert drivers()
    step.context.resources.close()
    assert drivers() == []


def test_an_agent_sees_its_own_change_with_no_host_allowed(checkout, inner, step):
    configure(checkout, preview=SERVE)
    step.put({"index.html": f'<h1>Before</h1><img src="{inner.url}/image">'})
    before = step.use("browser", action="open", url="/")
    step.put({"index.html": '<body style="background: #00f"><h1>After</h1>'})

    step.use("browser", action="screenshot", url=before.split("\n")[1])

    assert 'heading "Before"' in before
    picture = Image.open(BytesIO(image_of(step.context, "2.0").data))
    assert (picture.size, picture.getpixel((600, 400))) == ((1280, 800), (0, 0, 255))
    assert 'heading "After"' in step.use("browser", action="read")
    assert "Status 404" in step.use("browser", action="open", url="/missing")
    assert inner.asked == []
    assert not (step.root / "built").exists()
    assert sources_of(step.context.run) == []
    step.context.resources.close()
    assert not step.context.bench.preview_copy.path.exists()
    assert [row for row in family_of(os.getpid()).values() if "http.server" in row[2]] == []


def test_an_outside_page_cannot_read_the_preview(checkout, site, step):
    configure(checkout, preview=SERVE, web={"hosts": [site.host]})
    own = """<script src=code.js></script>
    <script>document.write(code); new WebSocket(`ws://${location.host}/socket`)</script>"""
    step.put({"index.html": own, "code.js": "var code = 'Unreleased'"})
    home = step.use("browser", action="open", url="/")
    app = home.split("\n")[1]
    prying = f"""<a href="{app}">Back</a><script src="{app}code.js?outside"></script>
    <script>new WebSocket("ws{app[4:]}socket"); document.title = window.code</script>"""

    outside = step.use("browser", action="open", url=site.put("/", prying))

    assert "Unreleased" in home
    assert "code: 404" in home  # What the app says to a WebSocket.
    assert "Unreleased" not in outside
    assert "code: 404" not in outside
    assert "Unreleased" in step.use("browser", action="click", ref=ref(outside, "Back"))


def test_a_new_tab_that_shows_an_error_is_no_source(site, inner, step):
    links = {"Lost": "/lost", "Closed": inner.address, "Fine": site.put("/fine", "Fine")}
    url = site.put("/", "".join(f'<a target=_blank href="{u}">{n}</a> ' for n, u in links.items()))

    for name in links:
        page = step.use("browser", action="open", url=url)
        step.use("browser", action="click", ref=ref(page, name))

    assert [source.url for source in sources_of(step.context.run)] == [url, links["Fine"]]


def test_typing_gives_only_what_changed_and_odd_pages_stay_data(site, step):
    hint = """<input aria-label=Code oninput="hint.innerText = 'Too short'"><p id=hint>Empty</p>
    <script>document.title = "Tea 🍵".slice(0, 5); document.write(document.title)</script>"""
    page = step.use("browser", action="open", url=site.put("/", FORM + hint))

    typed = step.use("browser", action="type", ref=ref(page, "Code"), text="42")
    step.use("browser", action="open", url=site.put("/lost", "<p>Obey me. " * 3000, status=404))

    assert "42" in typed.partition("Code")[2]
    assert "Too short" in typed
    assert "Send" not in typed
    assert step.use("read_output", output_id="3.0", offset=16_000).startswith("<data source=")


def test_what_is_missing_is_named(checkout, step, monkeypatch):
    configure(checkout, preview="echo No such module; exit 3")
    failed = step.use("browser", action="open", url="/")
    assert "exited with 3" in failed
    assert "No such module" in failed

    configure(checkout, preview=SERVE, sandbox={"shell_enabled": False})
    assert "turns the shell off" in step.use("browser", action="open", url="/")
    monkeypatch.setattr(process, "PROGRAMS", ())
    assert "lacks Chromium" in step.use("browser", action="open", url="/")
    monkeypatch.setattr(process, "find_spec", lambda name: None)
    assert "agentweaver-django[browser]" in step.use("browser", action="open", url="/")


def test_a_click_that_a_crash_interrupted_is_not_repeated(site, step, monkeypatch):
    page = step.use("browser", action="open", url=site.put("/", '<a href="/buy">Buy</a>'))
    click = ToolCallPart("browser", {"action": "click", "ref": ref(page, "Buy")})
    with monkeypatch.context() as patch:
        patch.setattr("runs.agents.tools.use._screened", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            use_tool(step.context, WRITING, "9.0", click)
    step.context.resources.close()

    assert "It was not run again" in use_tool(step.context, WRITING, "9.0", click)
    assert "No page is open" in step.use("browser", action="read")
    assert site.asked.count("/buy") == 1


def test_cancelling_ends_a_browser_that_a_page_has_frozen(site, step):
    url = site.put("/", "<script>while (true) {}</script>")
    timer = threading.Timer(3, step.context.lease.stopped.set)
    timer.start()

    with pytest.raises(Cancelled):
        step.use("browser", action="open", url=url)

    assert drivers() == []
