"""The parsers that kith wrote, as fuzzing sees them. Each may refuse its input, but only with its own error."""

import contextlib
from typing import get_args

from kith.errors import KithError
from kith.ingest.extract.markdown import read_markdown
from kith.ingest.pipeline.chunking import cut_chunks
from kith.notes.unified_diff import apply_diff
from kith.peers.transport.framing import agree, framed, proposal, read_frame
from kith.search.excerpt import excerpt
from kith.search.query import parse_query
from kith_protocol import messages
from kith_protocol.codec import from_base64, to_base64
from kith_protocol.errors import InvalidError
from kith_protocol.proofs import verified_proof
from kith_protocol.queries import count_literals, holds_phrases
from kith_protocol.terms import analyser_for
from kith_protocol.tickets import read_ticket
from tests.protocol import examples

_REPLIES = [
    kind for kind in messages.Message.__subclasses__() if kind not in (messages.Failure, *get_args(messages.Request))
]


class Bytes:
    def __init__(self, data):
        self.data = data

    async def read(self, n):
        part, self.data = self.data[:n], self.data[n:]
        return part

    async def write(self, data):
        pass


def frames(data):
    async def serve(pipe):
        await agree(pipe, [b"/kith"])
        frame = await read_frame(pipe, messages.MOST_STRANGER_FRAME_BYTES)
        for kind in _REPLIES:
            with contextlib.suppress(InvalidError):
                messages.read_reply(frame, kind)
        assert messages.write_message(messages.read_request(frame)) == frame

    with contextlib.suppress(StopIteration, ConnectionError, InvalidError):
        serve(Bytes(data)).send(None)


def tickets(data):
    for text in (data.decode(errors="replace"), f"kith:{to_base64(data, url=True)}"):
        with contextlib.suppress(InvalidError):
            read_ticket(text)


def proofs(data):
    with contextlib.suppress(InvalidError):
        assert verified_proof(data).chunk in examples.CHUNKS


def queries(data):
    with contextlib.suppress(KithError):
        query, text = parse_query(data.decode(errors="surrogateescape")), data.decode(errors="replace")
        groups = (*(term.forms for term in query.terms), *query.required, query.excluded)
        words = [word for phrases in groups for phrase in phrases for word in phrase]
        terms = analyser_for("english").stems(words)
        assert all(term and '"' not in term and " " not in term for term in terms)
        holds_phrases(query, text.encode())
        count_literals(query, text)
        excerpt(words, analyser_for("english"), text, 1, "md")


def notes(data):
    text = data.decode(errors="replace")
    for cut in cut_chunks(text.encode(), read_markdown(text.encode()).sections):
        assert text.encode()[cut.start : cut.end].decode()
    with contextlib.suppress(KithError):
        apply_diff("a\nb\n", text)


_EVIDENCE = messages.Evidence((100, 0), (True, False), 9, (2,), (True,), (3,))
_CANDIDATE = messages.Candidate(1, 1, -5, 9, b"\1", 500_000, 0, b"\1\2", _EVIDENCE)
_REPLY = messages.write_message(
    messages.Nominated(bytes(32), 1, "english", "f", (1, 2, 3), 1, 5, 50, (1,), (_CANDIDATE,))
)
SEEDS = {
    frames: [proposal(b"/kith") + framed(each) for each in (examples.ASK, _REPLY)],
    tickets: [examples.TICKET.encode(), from_base64(examples.TICKET[5:], url=True)],
    proofs: [examples.PROOF],
    queries: ['"exact phrase" -not c++ src/x.py NOT a OR b* 北京大学 Größe don\'t \\u00e9'.encode()],
    notes: [
        b"---\ntags: [a]\nx: &a {b: *a}\n---\n# T\n\n```\nx\n```\n[a](b) [[c]] #t\nS\n==\n",
        b"@@ -1,2 +1 @@\n a\n-b\n\\ No newline\n",
    ],
}
