"""How every process of a cluster learns that it should finish its work and take no more."""

import signal
from ctypes import c_bool
from multiprocessing import RawValue

LEAVE = signal.SIGUSR1

# Shared with all that the cluster's leader forks. It has no lock for a killed process to keep.
_leaving = RawValue(c_bool)


def heed_leave() -> None:
    signal.signal(LEAVE, lambda *_: setattr(_leaving, "value", True))


def is_leaving() -> bool:
    return bool(_leaving.value)
