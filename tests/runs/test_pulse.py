import os

from runs.health import pulse


def beat_from(host, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("socket.gethostname", lambda: host)
        pulse.beat("runs")


def test_a_worker_that_stops_does_not_silence_another(monkeypatch):
    beat_from("elsewhere", monkeypatch)
    pulse.beat("runs")
    assert pulse.count("runs") == 2

    pulse.stop("runs")

    assert (pulse.is_beating("runs"), pulse.is_beating("jobs")) == (True, False)


def test_a_killed_workers_pulse_fades_and_the_next_worker_clears_it_away(home, monkeypatch):
    beat_from("killed", monkeypatch)
    [left] = home.glob("pulse/runs/*")
    os.utime(left, (0, 0))
    assert not pulse.is_beating("runs")

    pulse.beat("runs")

    assert (pulse.count("runs"), left.exists()) == (1, False)
