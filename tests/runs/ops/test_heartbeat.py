import os

from runs.ops.health import heartbeat


def beat_from(host, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("socket.gethostname", lambda: host)
        heartbeat.beat("runs")


def test_a_worker_that_stops_does_not_silence_another(monkeypatch):
    beat_from("elsewhere", monkeypatch)
    heartbeat.beat("runs")
    assert heartbeat.count("runs") == 2

    heartbeat.stop("runs")

    assert (heartbeat.is_beating("runs"), heartbeat.is_beating("jobs")) == (True, False)


def test_a_killed_workers_heartbeat_fades_and_the_next_worker_clears_it_away(home, monkeypatch):
    beat_from("killed", monkeypatch)
    [left] = home.glob("pulse/runs/*")
    os.utime(left, (0, 0))
    assert not heartbeat.is_beating("runs")

    heartbeat.beat("runs")

    assert (heartbeat.count("runs"), left.exists()) == (1, False)
