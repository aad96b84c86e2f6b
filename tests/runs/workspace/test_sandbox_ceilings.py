"""Each command here is bounded by itself, so a ceiling that fails cannot harm the machine."""

import shlex
import sys
import uuid
from pathlib import Path

import pytest

pytestmark = [
    pytest.mark.whole_runs,
    pytest.mark.skipif(sys.platform != "linux", reason="The watch reads /proc."),
]

MB = 1024 * 1024
LINGER = "sleep 20"
one_backend = pytest.mark.parametrize("backend", ["none"], indirect=True)


def python(source):
    return f"python3 -c {shlex.quote(source)}"


def hold(megabytes):
    return python(f"import time; held = b'x' * {megabytes * MB}; time.sleep(20)")


def fill(target):
    """Writes 80 MB at most, over four seconds."""
    return f"for n in $(seq 40); do head -c {2 * MB} /dev/zero; sleep 0.1; done >{target}"


@pytest.fixture(autouse=True)
def low_ceilings(settings):
    settings.AGENTWEAVER_COMMAND_MEMORY_MB = 100
    settings.AGENTWEAVER_COMMAND_PROCESSES = 30
    settings.AGENTWEAVER_COMMAND_DISK_MB = 8


@pytest.fixture
def shared_file():
    path = Path(f"/dev/shm/agentweaver-test-{uuid.uuid4().hex}")
    yield path
    path.unlink(missing_ok=True)


def test_memory_is_added_up_over_processes_that_have_detached(run):
    result = run(f"for n in 1 2 3; do (setsid {hold(40)} &); done; {LINGER}")

    assert (result.exit_code, result.ceiling, result.timed_out) == (137, "memory", False)
    assert "memory ceiling of 100 MB" in result.output


@one_backend
def test_memory_that_is_only_reserved_or_is_shared_is_not_counted_against_a_command(run):
    source = f"""
import mmap, os, time
reserved = mmap.mmap(-1, {1024 * MB}, flags=mmap.MAP_PRIVATE)
shared = b'x' * {40 * MB}
os.fork(), os.fork()
time.sleep(0.8)
"""
    assert run(python(source)).exit_code == 0


def test_too_many_processes_are_stopped(run):
    result = run(f"for n in $(seq 60); do (setsid {LINGER} &); done; {LINGER}")

    assert (result.exit_code, result.ceiling) == (137, "processes")


@one_backend
def test_threads_count_as_processes(run):
    source = """
import threading, time
for _ in range(60): threading.Thread(target=time.sleep, args=[20]).start()
"""
    assert run(python(source)).ceiling == "processes"


@pytest.mark.slow
@pytest.mark.parametrize("folder", [".", "$TMPDIR", "$HOME", "$(dirname $PIP_CACHE_DIR)"])
def test_a_command_that_fills_any_of_its_folders_is_stopped(run, folder):
    result = run(f"{fill(f'{folder}/big')}; echo finished")

    assert (result.exit_code, result.ceiling) == (137, "disk")
    assert "finished" not in result.output


def test_a_command_that_fills_shared_memory_is_stopped_and_leaves_nothing(run, shared_file):
    assert run(fill(shared_file)).ceiling == "disk"
    assert not shared_file.exists()


def test_a_file_that_is_deleted_but_open_counts(run):
    assert run(f"exec 3> big; rm big; {fill('&3')}").ceiling == "disk"


@one_backend
def test_a_command_that_is_over_before_the_first_look_still_fails(run):
    result = run(f"fallocate -l {256 * MB} big")

    assert (result.exit_code, result.ceiling) == (137, "disk")


@one_backend
def test_what_was_there_and_what_others_write_is_not_counted(run, worktree, tmp_path, shared_file):
    (worktree.path / "old").write_bytes(bytes(16 * MB))
    (worktree.path / "older").write_bytes(bytes(16 * MB))

    def write_elsewhere():
        if (worktree.path / "started").exists() and not shared_file.exists():
            for path in (shared_file, tmp_path / "another-run"):
                path.write_bytes(bytes(32 * MB))
        return False

    command = f"touch started; ln -s {tmp_path} link; sleep 1.5; echo >> old; ln older o; sleep 1.2"
    result = run(command, should_stop=write_elsewhere)

    assert (result.exit_code, result.ceiling) == (0, "")
    assert shared_file.exists()


@pytest.mark.parametrize(
    ("script", "ceiling"),
    [(hold(150), "memory"), (fill("&2"), "disk")],
    ids=["memory", "its standard error"],
)
def test_a_long_lived_program_has_the_same_ceilings(sandbox, script, ceiling):
    with sandbox.start(["/bin/sh", "-c", script], network=False) as peer:
        peer.stdout.read()

        assert peer.ceiling == ceiling
        assert f"{ceiling} ceiling" in peer.complaint()
