def test_a_peer_is_spoken_to_over_pipes_and_complains_apart(sandbox):
    script = 'echo oh >&2; read line; echo "$line $MOOD"; sleep 600'
    with sandbox.start(["/bin/sh", "-c", script], network=False, variables={"MOOD": "up"}) as peer:
        peer.stdin.write(b"hello\n")

        assert peer.stdout.readline() == b"hello up\n"
        assert peer.complaint() == "oh"


def test_a_peer_keeps_the_home_that_it_is_given(sandbox, tmp_path):
    home = tmp_path / "data/home"
    home.mkdir()

    with sandbox.start(["/bin/sh", "-c", "echo kept > ~/note"], network=False, home=home) as peer:
        peer.stdout.read()

    assert (home / "note").read_text() == "kept\n"
