from kith.peers.transport.lookout import Lookout

KEY = bytes(32)


def test_a_peer_that_wakes_in_mid_dial_is_not_taken_to_be_far_away():
    lookout = Lookout()
    lookout.answered(KEY, "direct", 0.01)
    lookout.missed(KEY, silent=True)
    lookout.answered(KEY, "direct", 3)
    assert lookout.sightings()[KEY].delay_ms == 10


def test_a_slow_peer_that_was_given_up_at_first_is_known_to_be_slow():
    lookout = Lookout()
    lookout.missed(KEY, silent=True)
    lookout.answered(KEY, "relayed", 0.9)
    assert lookout.sightings()[KEY].delay_ms == 900
