import signal
import time
from collections.abc import Callable, Sequence

from django.conf import settings

from agentweaver.supervisor.services import Service
from projects.refusals import Refusal

TICK_SECONDS = 0.2
START_ATTEMPTS = 3
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def supervise(services: Sequence[Service], on_ready: Callable[[], None]) -> None:
    """Run the services until a signal asks to stop. ``on_ready`` is called once all are up."""
    received: list[int] = []
    for number in STOP_SIGNALS:
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # Under nohup.
            signal.signal(number, lambda number, _: received.append(number))
    announced = False
    try:
        while not received:
            for service in services:
                service.tend()
                if not announced and service.failures >= START_ATTEMPTS:
                    message = f"The {service.name} cannot start. The lines above say why."
                    raise Refusal("cannot_start", message)
            if not announced and all(service.is_ready for service in services):
                announced = True
                on_ready()
            time.sleep(TICK_SECONDS)
        if received == [signal.SIGTERM]:
            _drain(services, is_cut_short=lambda: len(received) > 1)
    finally:
        for service in services:
            if service.group:
                service.group.ask_to_stop()
        for service in services:
            service.stop()


def _drain(services: Sequence[Service], is_cut_short: Callable[[], bool]) -> None:
    """Let each run reach its next journal entry and each job its end, so that no call is lost."""
    for service in services:
        service.leave()
    deadline = time.monotonic() + settings.AGENTWEAVER_DRAIN_SECONDS
    while time.monotonic() < deadline and not is_cut_short():
        time.sleep(TICK_SECONDS)
        if not any(service.is_at_work() for service in services):
            return
