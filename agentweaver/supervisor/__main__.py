"""What each supervised process group starts as: ``python -P -m agentweaver.supervisor``."""

import os
import signal
import sys

from agentweaver.supervisor.reports import Reporter


def end_with_supervisor() -> None:
    """Leave a process in this group that ends the group once the supervisor has gone.

    Standard input is a pipe from the supervisor, which the kernel closes even after kill -9.
    """
    if os.fork() == 0:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        sys.stdin.buffer.read()
        os.killpg(0, signal.SIGKILL)
    os.dup2(os.open(os.devnull, os.O_RDONLY), sys.stdin.fileno())


def main(reports: str, listener: str = "") -> None:
    end_with_supervisor()

    import django

    django.setup()
    if listener:
        from agentweaver.supervisor.web import serve_pages

        serve_pages(int(listener), Reporter(int(reports)))
    else:
        from agentweaver.supervisor.cluster import run_cluster

        run_cluster(Reporter(int(reports)))


if __name__ == "__main__":
    main(*sys.argv[1:])
