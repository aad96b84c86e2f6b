"""Addresses other than the receiver's are only judged here, never called."""

import pytest

from projects.base import outbound

PRIVATE = """0.0.0.0 10.1.2.3 100.64.0.1 127.0.0.1 169.254.0.1 172.16.0.1 192.168.1.1 224.0.0.1
255.255.255.255 :: ::1 fc00::1 fe80::1 fec0::1 ff02::1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::a00:1
2002:7f00:1:: 2001::1"""


def test_only_addresses_of_the_open_internet_are_public():
    assert [address for address in PRIVATE.split() if outbound.is_public(address)] == []
    assert all(
        map(outbound.is_public, ["11.0.0.1", "2600::1", "::ffff:11.0.0.1", "64:ff9b::b00:1"])
    )


def test_one_private_address_among_public_ones_is_enough_to_refuse():
    with pytest.raises(outbound.Forbidden, match="private or local"):
        outbound.require_public("mixed.test", ["11.0.0.1", "10.0.0.1"])


@pytest.mark.parametrize(
    "url",
    [
        *("", "a.test", "ftp://a.test", "http://", "http://u:p@a.test", "http://a.test:99999"),
        *("http://a.test/\r\nX: y", "http://a b.test", "http://[::1"),
    ],
)
def test_what_is_not_a_plain_web_address_is_refused(url):
    with pytest.raises(outbound.Forbidden, match="Give an http"):
        outbound.check_url(url, allow_private=True)


def test_a_name_is_judged_by_its_address_and_resolved_once(receiver, monkeypatch):
    asked = []
    monkeypatch.setattr(outbound, "resolve", lambda host: asked.append(host) or ["127.0.0.1"])
    url = f"http://hooks.test:{receiver.port}/a?b=c"
    with pytest.raises(outbound.Forbidden):
        outbound.post(url, b"{}", {}, allow_private=False)
    assert receiver.requests == []

    assert outbound.post(url, b"{}", {}, allow_private=True) == 200
    [request] = receiver.requests
    assert (request.headers["Host"], request.path) == (f"hooks.test:{receiver.port}", "/a?b=c")
    assert asked == ["hooks.test"] * 2


def test_a_redirect_is_not_followed_and_an_endless_body_is_not_read(receiver):
    receiver.statuses, receiver.drips = [307], "body"
    assert outbound.post(receiver.url, b"{}", {}, allow_private=True) == 307
    assert len(receiver.requests) == 1


def test_a_server_that_drips_its_answer_runs_out_of_time(receiver, monkeypatch):
    monkeypatch.setattr(outbound, "TIME_LIMIT_SECONDS", 0.3)
    receiver.drips = "headers"
    with pytest.raises(outbound.Unreachable, match="No answer came"):
        outbound.post(receiver.url, b"{}", {}, allow_private=True)
