"""Answers peers from this node's own stores and those that it keeps: never from a mirror, never without a grant.

Nothing is logged.
"""

from kith.access import admission, introductions, keeping, leasing, rules
from kith.errors import BadInputError, KithError, RefusedError
from kith.peers.client.greeting import take_greeting
from kith.peers.keepers.landlord import Landlord
from kith.peers.mirror import taking_back
from kith.peers.mirror.receiving import NoRoomError, Receiver
from kith.peers.network import Network
from kith.peers.originals.pieces import PieceReader
from kith.peers.originals.serving import serve_piece
from kith.peers.originals.shelf import Shelf
from kith.peers.server import replies
from kith.peers.server.locating import authorise, locate
from kith.peers.server.nominating import nominated
from kith.peers.server.rates import Rates
from kith.store.content.survey import survey
from kith_protocol import messages as wire
from kith_protocol.errors import InvalidError, VersionError
from kith_protocol.keys import verified
from kith_protocol.leases import Keepers
from kith_protocol.messages import Failure, Message
from kith_protocol.tickets import Contact

_REFUSED = Failure("refused")


class Answerer:
    def __init__(self, network: Network) -> None:
        self._network, self._book = network, network.book
        self._rates = Rates()
        self._receiver = Receiver(network.catalogue)
        self._landlord = Landlord(network, self._receiver)
        self._pieces, self._shelf = PieceReader(), Shelf(network)
        # Readers whose grants a restore has lost. They may read nothing, but may hand their mirrors back.
        self._forgotten: dict[bytes, set[bytes]] = {}

    def standing(self, key: bytes) -> admission.Standing:
        standing = admission.standing(self._book, self._network.identity, key)
        return "friend" if standing == "stranger" and key in self._forgotten else standing

    def answer(self, key: bytes, request: bytes) -> bytes:
        try:
            reply = wire.write_message(self.reply(key, request))
        except (InvalidError, KithError) as error:
            return wire.write_message(Failure(_code_of(error)))
        return reply if len(reply) <= wire.MOST_FRAME_BYTES else wire.write_message(Failure("unavailable"))

    def reply(self, key: bytes, data: bytes) -> Message:
        """Authorise one request from the key that the connection proved, and answer it."""
        standing = self.standing(key)
        if not self._rates.allows(key if standing == "friend" else None):
            return Failure("busy")
        request = wire.read_request(data)
        if standing == "blocked":
            return _REFUSED
        match request:
            case wire.Redeem():
                return self._redeem(key, request)
            case wire.Locate():
                return self._locate(key, request)
            case wire.Enrol():
                return wire.Done() if keeping.enrol(self._book, key, request.secret) else _REFUSED
            case wire.Forward():
                endings = (admission.take_withdrawal(self._book, each) for each in request.withdrawals)
                return wire.Forwarded(tuple(filter(None, endings)))
            case wire.Withdraw():
                unheard = leasing.take_withdrawals(self._book, self._network.identity, key, request.invites)
                return wire.Done().with_optional_field("unheard", unheard or None)
            case _ if standing != "friend":
                return _REFUSED
            case wire.Hello():
                take_greeting(self._network, key, request)
                return wire.Hello(self._network.contact())
            case wire.Announce():
                if self._book.held.with_id(verified(request.keepers, Keepers).store):
                    self._book.keepers.learn(request.keepers)
                return wire.Done()
            case wire.Renew():
                return self._landlord.renew(key, request)
            case wire.Release():
                return self._landlord.release(key, request.store)
            case wire.Poll():
                return self._landlord.poll(key)
            case wire.Review():
                return introductions.report(self._book, key, request)
            case wire.Fetch():
                return serve_piece(self._network, self._pieces, key, request)
            case wire.Stock() | wire.Deposit():
                return self._shelf.answer(key, request)
            case wire.Push():
                return self._take_push(key, request, len(data))
            case _:
                with self._network.catalogue.traffic.searching():
                    return self._read(key, request)

    def _redeem(self, key: bytes, request: wire.Redeem) -> Message:
        caller, book = verified(request.contact, Contact), self._book
        if caller.key != key:
            return _REFUSED
        with book.writing():
            paths = tuple(admission.admit(book, self._network.identity, caller, offer) for offer in request.offers)
            book.people.learn_contact(request.contact)
        stores = (offer.verified().store for offer, path in zip(request.offers, paths, strict=True) if path)
        keepers = (kept.keepers if (kept := book.kept.find(id)) else book.keepers.signed(id) for id in stores)
        return wire.Redeemed(paths, tuple(filter(None, keepers))) if any(paths) else _REFUSED

    def _locate(self, key: bytes, request: wire.Locate) -> Message:
        reply = locate(self._network, key, request)
        if isinstance(reply, Failure) and reply.lost:
            self._forgotten.setdefault(key, set()).add(request.store)
        return reply

    def _take_push(self, key: bytes, request: wire.Push, size: int) -> Message:
        if (kept := self._book.kept.find(request.store)) and kept.origin == key:
            return self._landlord.push(kept, request, size)
        if request.store not in self._forgotten.get(key, ()) and not self._book.issued.held_by(key, request.store):
            return _REFUSED
        return self._receiver.take(request, size, taking_back.delivery_from(self._network, key, request))

    def _read(self, key: bytes, request: wire.Reading) -> Message:
        kept = self._book.kept.find(request.store)
        if isinstance(request, wire.Sync) and kept and kept.origin == key and (copy := self._network.kept.find(kept)):
            with copy.read() as snapshot:  # the origin takes its own store back
                return replies.synced(snapshot, request, wire.NO_GRANT)
        served = authorise(self._network, key, request.store)
        with served.store.read() as snapshot:
            match request:
                case wire.Ask():
                    return nominated(self._network, served, snapshot, request)
                case wire.Prove():
                    return replies.proved(snapshot, request)
                case wire.Read():
                    return replies.part(snapshot, request)
                case wire.Newest():
                    return replies.listed(snapshot, request, served.grants[0].id)
                case wire.Survey():
                    return survey(snapshot, request.tests, tallies=request.tallies)
                case wire.Browse():
                    return replies.browsed(snapshot, request)
                case wire.News():
                    return replies.news_items(snapshot, request)
                case wire.Sync() if rules.may_mirror(served.grants):
                    return replies.synced(snapshot, request, served.grants[0].id)
        return _REFUSED


def _code_of(error: InvalidError | KithError) -> wire.FailureCode:
    match error:
        case VersionError():
            return "unsupported"
        case InvalidError() | BadInputError():
            return "bad-request"
        case RefusedError():
            return "refused"
        case NoRoomError():
            return "full"
    return "unavailable"
