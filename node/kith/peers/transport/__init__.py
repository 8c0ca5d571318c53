"""libp2p over TCP, Noise and yamux, with circuit relay v2, hole punching and mDNS. Nothing else imports libp2p.

py-libp2p provides Noise, yamux and the message formats. Its host is not used: it offers plaintext, dials unasked, stops
on a handler's error, and has no gate by key.
"""
