"""On a process's PYTHONPATH, this keeps it to the stand-ins' ports and to the test's folders.

What it stops, it also writes to FENCE_LOG, since the product may well catch the error.
"""

import os
import re
import sys
from pathlib import Path

PORTS = {int(port) for port in os.environ["FENCE_PORTS"].split()}
FOLDERS = [os.path.realpath(each) for each in os.environ["FENCE_FOLDERS"].split(os.pathsep)]
DATABASE_HOST = os.environ.get("FENCE_DATABASE_HOST", "")


def is_inside(path):
    # The last is the scratch file behind a counter that Python's multiprocessing shares.
    if isinstance(path, int) or path == os.devnull or str(path).startswith("/dev/shm/pym-"):
        return True
    return any(map(Path(os.path.realpath(os.fsdecode(path))).is_relative_to, FOLDERS))


def is_stand_in(url):
    return any(url.startswith(f"http://127.0.0.1:{port}/") for port in PORTS)


def may_run(arguments):
    words = [os.fsdecode(each) for each in arguments]
    if words[-3:] == ["/bin/sh", "-c", "true"]:  # The server finds out which sandbox works.
        return True
    if words[:2] == ["du", "-skc"]:  # The health check measures the project's folders.
        return all(map(is_inside, words[2:]))
    if Path(words[0]).name != "git":
        ours = {"agentweaver.supervisor", "runs.ops.notifications.apprise_process"}
        return words[0] == sys.executable and bool(ours & {*words})
    if words[-1] == "version":
        return True
    if not {"clone", "fetch", "push", "ls-remote"} & {*words}:
        folder = words[-1] if "init" in words else words[words.index("-C") + 1]
        return is_inside(folder)
    urls = [word for word in words if re.match(r"\w+://", word)]
    return all(map(is_stand_in, urls)) and bool(urls or "origin" in words)


def is_allowed(event, arguments):
    match event, arguments:
        case "socket.connect" | "socket.sendto", (_, address):
            return address[0] == "127.0.0.1" and address[1] in PORTS
        case "socket.getaddrinfo" | "socket.gethostbyname", (host, *_):
            return os.fsdecode(host or "") in ("127.0.0.1", DATABASE_HOST)
        case "subprocess.Popen", (_, words, *_):
            return may_run(words)
        case "open", (path, _, flags) if flags & (os.O_WRONLY | os.O_RDWR):
            return is_inside(path)
        case "os.mkdir" | "os.remove" | "os.rmdir" | "shutil.rmtree", (path, *_):
            return is_inside(path)
        case "os.rename", (source, target, *_):
            return is_inside(source) and is_inside(target)
    return True


def guard(event, arguments):
    if not is_allowed(event, arguments):
        with Path(os.environ["FENCE_LOG"]).open("a") as log:
            print(event, repr(arguments[:3])[:500], file=log)
        raise PermissionError(f"The test does not allow this {event}.")


sys.addaudithook(guard)
