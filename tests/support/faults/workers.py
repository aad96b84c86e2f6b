"""Workers in processes of their own. They are forked, which spares each the imports."""

import json
import multiprocessing
import os
import sys
from pathlib import Path

from django.db import connections
from django.utils import timezone

from projects.base import faults
from runs.models import Run

SOURCE = Path(__file__).parents[3]
PACKAGES = tuple(f"{SOURCE / name}/" for name in ("memory", "projects", "runs", "workflows"))
OUTWARD = {
    point for point in faults.FaultPoint if point.startswith(("forge.", "callback.", "task."))
}
"""The points that only pull requests and callbacks reach. They have a sweep of their own."""


def fork(function, *arguments):
    connections.close_all()
    process = multiprocessing.get_context("fork").Process(target=function, args=arguments)
    process.start()
    return process


def expire_leases():
    """As if the lease had run out. The cap on recoveries is for a step that kills its worker."""
    Run.objects.exclude(lease_owner="").update(claimable_at=timezone.now(), recoveries=0)


def signal_at_new_site(number, known, record, identify):
    """Signal this process at the first fault point whose site is not ``known``, and record it."""

    def reached(sender, detail, **_):
        site = identify(sender, detail)
        if site and site not in known:
            faults.reached.disconnect(reached)
            record.write_text(json.dumps(site))
            os.kill(os.getpid(), number)

    faults.reached.connect(reached, weak=False)


def site_of(point, detail):
    """A fault point, together with the lines of the product that led to it."""
    frame, lines = sys._getframe(), []
    while frame := frame.f_back:
        if frame.f_code.co_filename.startswith(PACKAGES):
            lines.append(f"{Path(frame.f_code.co_filename).relative_to(SOURCE)}:{frame.f_lineno}")
    return " ".join([point, detail, *lines])
