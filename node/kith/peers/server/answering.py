"""Answers peers from this node's own stores: never from a mirror, and never without a grant. Nothing is logged."""

import math
from itertools import chain, repeat

from kith.access import admission, rules
from kith.access.share_paths import Access
from kith.errors import BadInputError, KithError
from kith.models.loading import load_card
from kith.models.names import NO_MODEL, is_ready
from kith.peers.client.greeting import take_greeting
from kith.peers.network import Network
from kith.peers.server import replies
from kith.peers.server.rates import Rates
from kith.search.nominate import Probe, depth_for, keyword_leg, nominate
from kith.search.query import Question, parse_query
from kith.search.query_vectors import Probes, scale_of
from kith.store.store import Snapshot
from kith_protocol import messages as wire
from kith_protocol.errors import InvalidError, VersionError
from kith_protocol.keys import verified
from kith_protocol.manifest import store_id
from kith_protocol.messages import MILLIONTHS, Failure, Message
from kith_protocol.tickets import Contact

_REFUSED = Failure("refused")


class Answerer:
    def __init__(self, network: Network) -> None:
        self._network = network
        self._rates = Rates()

    def standing(self, key: bytes) -> admission.Standing:
        return admission.standing(self._network.book, self._network.identity, key)

    def answer(self, key: bytes, request: bytes) -> bytes:
        try:
            with self._network.catalogue.traffic.searching():
                reply = wire.write_message(self.reply(key, request))
        except VersionError:
            return wire.write_message(Failure("unsupported"))
        except (InvalidError, BadInputError):
            return wire.write_message(Failure("bad-request"))
        except KithError:
            return wire.write_message(Failure("unavailable"))
        return reply if len(reply) <= wire.MOST_FRAME_BYTES else wire.write_message(Failure("unavailable"))

    def reply(self, key: bytes, data: bytes) -> Message:
        """Authorise one request from the key that the connection proved, and answer it."""
        standing = self.standing(key)
        if not self._rates.allows(key if standing == "friend" else None):
            return Failure("busy")
        request = wire.read_request(data)
        if standing == "blocked":
            return _REFUSED
        if isinstance(request, wire.Redeem):
            return self._redeem(key, request)
        if standing != "friend":
            return _REFUSED
        if isinstance(request, wire.Hello):
            take_greeting(self._network, key, request)
            return wire.Hello(self._network.contact())
        if isinstance(request, wire.Withdraw):
            with self._network.book.writing():
                for invite in request.invites:
                    admission.withdraw(self._network.book, key, invite)
            return wire.Done()
        return self._read(key, request)

    def _redeem(self, key: bytes, request: wire.Redeem) -> Message:
        caller = verified(request.contact, Contact)
        if caller.key != key:
            return _REFUSED
        book = self._network.book
        with book.writing():
            paths = tuple(admission.admit(book, self._network.identity, caller, offer) for offer in request.offers)
            book.people.learn_contact(request.contact)
        return wire.Redeemed(paths) if any(paths) else _REFUSED

    def _read(self, key: bytes, request: wire.Ask | wire.Prove | wire.Read | wire.Browse | wire.Sync) -> Message:
        grants = self._network.book.issued.held_by(key, request.store)
        if not grants or (isinstance(request, wire.Sync) and not rules.may_mirror(grants)):
            return _REFUSED
        if not (store := self._network.catalogue.find(grants[0].first_invite.store_name)):
            return Failure("unavailable")
        with store.read() as snapshot:
            if store_id(self._network.identity.key, snapshot.state.nonce) != request.store:
                return _REFUSED  # another store has taken its name
            match request:
                case wire.Ask():
                    return self._nominate(snapshot, request, grants[0])
                case wire.Prove():
                    return replies.proved(snapshot, request)
                case wire.Read():
                    return replies.part(snapshot, request)
                case wire.Browse():
                    return replies.browsed(snapshot, request)
                case wire.Sync():
                    return replies.synced(snapshot, request, grants[0].id)

    def _nominate(self, snapshot: Snapshot, request: wire.Ask, access: Access) -> wire.Nominated:
        state, question = (
            snapshot.state,
            Question(parse_query(request.query), request.mode, request.filters, request.limit),
        )
        probes, vector = Probes(question, self._network.config.providers), request.vectors.get(state.fingerprint)
        usable = state.embedded and state.model != NO_MODEL and is_ready(state.model)
        if usable and not vector:
            probes.start_for(state)
        leg = keyword_leg(snapshot, question, depth_for(request.limit))
        probe = None
        if usable:
            probe = Probe(vector, scale_of(load_card(state.model), question)) if vector else probes.for_store(state)[0]
        try:
            found = nominate(leg, probe)
        except ValueError:
            raise InvalidError("its vector is not of this model") from None
        # Row numbers would tell how many documents there have been.
        places = {document: place for place, document in enumerate(found.documents.tolist())}
        columns = (
            found.chunks,
            found.documents,
            found.text_keys,
            found.lengths,
            found.frequencies,
            found.cosines,
            found.literals,
        )
        candidates = tuple(
            wire.Candidate(
                chunk, places[document], key, length, bytes(counts), _millionths(cosine), min(literals, 128), own
            )
            for chunk, document, key, length, counts, cosine, literals, own in zip(
                *(each.tolist() for each in columns),
                chain(map(found.vector, range(depth_for(1).nominees)), repeat(b"")),
                strict=False,
            )
        )
        scale = found.scale and (found.scale.unrelated, found.scale.related, found.scale.weight)
        return wire.Nominated(
            grant=access.id,
            contact=verified(self._network.contact(), Contact).seq,
            language=state.language,
            fingerprint=state.fingerprint,
            scale=tuple(_millionths(each) or 0 for each in scale) if scale else None,  # type: ignore[arg-type]
            embedded=round(state.coverage * MILLIONTHS),
            chunks=state.chunks,
            length=state.length,
            holding=tuple(found.statistics.holding.tolist()),
            candidates=candidates,
        )


def _millionths(value: float) -> int | None:
    return round(min(max(value, -1), 1) * MILLIONTHS) if math.isfinite(value) else None
