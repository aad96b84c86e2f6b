import json
import shlex
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from inspect import getsource

import pytest

from projects.refusals import Refusal
from runs.agents.tool_servers.actions import add_server
from runs.agents.tool_servers.client import Connection

pytestmark = pytest.mark.whole_runs


def answer(request):
    """A server that no SDK would let us write: its tool's result is no valid Unicode."""
    results = {
        "initialize": {
            "protocolVersion": "2025-06-18",
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "odd", "version": "1"},
        },
        "tools/call": {"content": [{"type": "text", "text": "a\ud83db\0c"}]},
    }
    reply = {"error": {"code": -32601, "message": "No such method"}}
    if request["method"] in results:
        reply = {"result": results[request["method"]]}
    return json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}) if "id" in request else ""


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = answer(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.send_response(200 if body else 202)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture(params=["url", "command"])
def odd_server(request, site_admin, project):
    if request.param == "command":
        loop = "for line in sys.stdin: print(answer(json.loads(line)), flush=True)"
        command = shlex.join(["python3", "-c", f"import json, sys\n{getsource(answer)}\n{loop}"])
        yield add_server(site_admin, project, name="odd", command=command)
        return
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as http:
        threading.Thread(target=http.serve_forever, args=[0.02]).start()
        url = f"http://127.0.0.1:{http.server_port}/mcp"
        yield add_server(site_admin, project, name="odd", url=url, allow_private=True)
        http.shutdown()


def test_a_result_that_no_database_holds_is_mended(odd_server):
    with Connection(odd_server) as connection:
        assert connection.call("anything", {}, 10) == ("a\ufffdb\ufffdc", False)


def test_a_command_that_passes_a_ceiling_says_which(site_admin, project, settings):
    settings.AGENTWEAVER_COMMAND_PROCESSES = 20
    crowd = "for n in $(seq 40); do sleep 20 & done; wait"
    server = add_server(site_admin, project, name="crowd", command=crowd)

    with Connection(server) as connection, pytest.raises(Refusal, match="ceiling of 20 processes"):
        connection.list_tools()
