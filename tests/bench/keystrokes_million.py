"""`keystrokes` at 1,000,000 chunks, of which nine in ten are made up as in `million`."""

from tests.bench import keystrokes


def main(data, work):
    keystrokes.main(data, work, copies=10)
