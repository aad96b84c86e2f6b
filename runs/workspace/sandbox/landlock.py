"""Confine this process with Linux's Landlock, then become the command.

Run as `python -I -S landlock.py RULES_FILE COMMAND...`, so it uses the standard library alone.
"""

import ctypes
import json
import os
import signal
import stat
import struct
import sys

# The first version under which a file can be moved from one directory to another.
OLDEST_VERSION = 2
GAPS_BEFORE = {
    3: "empty this account's files",
    4: "use TCP with the network off",
    6: "signal this account's processes",
    9: "connect to Unix sockets such as Docker's, and through them leave the sandbox",
    10: "use UDP with the network off",
}

CREATE_RULESET, ADD_RULE, RESTRICT_SELF = 444, 445, 446
ASK_VERSION = PATH_BENEATH = 1
PR_SET_NO_NEW_PRIVS = 38
CAPABILITY_VERSION = 0x20080522

EXECUTE, WRITE_FILE, READ_FILE, READ_DIRECTORY = 1, 1 << 1, 1 << 2, 1 << 3
TRUNCATE, DEVICE_CONTROL, CONNECT_UNIX = 1 << 14, 1 << 15, 1 << 16
READ = EXECUTE | READ_FILE | READ_DIRECTORY
ON_FILES = EXECUTE | WRITE_FILE | READ_FILE | TRUNCATE | DEVICE_CONTROL | CONNECT_UNIX

# The rights that each version added.
FILE_RIGHTS = {2: (1 << 14) - 1, 3: TRUNCATE, 5: DEVICE_CONTROL, 9: CONNECT_UNIX}
NETWORK_RIGHTS = {4: 0b0011, 10: 0b1100}  # Binding and connecting: TCP, then UDP.
SCOPES = {6: 0b11}  # Abstract Unix sockets and signals.

DEVICES = ("/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/shm")


def version() -> int:
    """The kernel's Landlock version, or 0 without it."""
    if sys.platform != "linux":
        return 0
    try:
        return _call("syscall", CREATE_RULESET, 0, 0, ASK_VERSION)
    except OSError:
        return 0


def confine(read: list[str], write: list[str], network: bool) -> None:
    supported = version()
    files, ports, scopes = (
        sum(rights for since, rights in table.items() if since <= supported)
        for table in (FILE_RIGHTS, NETWORK_RIGHTS, SCOPES)
    )
    handled = struct.pack("=QQQ", files, 0 if network else ports, scopes)
    ruleset = _call("syscall", CREATE_RULESET, handled, len(handled), 0)
    for path in read:
        _allow(ruleset, path, READ)
    for path in (*write, *DEVICES):
        _allow(ruleset, path, files)
    _call("prctl", PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    _call("syscall", RESTRICT_SELF, ruleset, 0)
    # Root's capabilities would open other ways out, such as loading a kernel module.
    _call("capset", struct.pack("=Ii", CAPABILITY_VERSION, 0), bytes(24))


def _allow(ruleset: int, path: str, rights: int) -> None:
    try:
        descriptor = os.open(path, os.O_PATH)
    except (FileNotFoundError, PermissionError):
        return
    if not stat.S_ISDIR(os.fstat(descriptor).st_mode):
        rights &= ON_FILES
    _call("syscall", ADD_RULE, ruleset, PATH_BENEATH, struct.pack("=Qi", rights, descriptor), 0)
    os.close(descriptor)


def _call(function: str, *arguments: int | bytes) -> int:
    words = [ctypes.c_long(value) if isinstance(value, int) else value for value in arguments]
    result: int = getattr(ctypes.CDLL(None, use_errno=True), function)(*words)
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


if __name__ == "__main__":
    with open(sys.argv[1], "rb") as rules:  # noqa: PTH123 - importing pathlib slows each command.
        confine(**json.load(rules))
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execv(sys.argv[2], sys.argv[2:])
