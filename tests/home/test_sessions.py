"""What a browser sends is of no use to another program that takes the daemon's port."""

import hmac

from kith.home.sessions import Sessions


def renewed(session, challenge):
    mac = hmac.digest(session.key.encode(), challenge.encode(), "sha256").hex()
    return f"{session.token.partition('.')[0]}.{mac}".encode()


def test_a_bearer_lasts_one_run_and_its_key_makes_the_next_only_for_that_port(tmp_path):
    session = Sessions(tmp_path, "token").begin(7700)
    later = Sessions(tmp_path, "token")
    assert not later.admits(session.token.encode(), 7700)
    assert later.admits(renewed(session, later.challenge), 7700)
    assert not later.admits(renewed(session, later.challenge), 7701)
