"""Asks friends' stores live: all at once, under one deadline, in two round trips."""

import contextlib
import time
from collections.abc import Iterator, Sequence

from msgspec import structs

from kith.access.book.held import Remote
from kith.errors import BadInputError
from kith.models.card import Embedder
from kith.models.names import NO_MODEL, is_endpoint, is_ready, normalise_model
from kith.peers.calls import Call, PeerError
from kith.peers.client.greeting import finish_greeting, start_greeting
from kith.peers.client.routing import Route, Routing, keeper_notice, usable_keepers
from kith.peers.network import Network
from kith.search.citations import Hit
from kith.search.nominate import Probe
from kith.search.nomination import Entry
from kith.search.nomination_messages import read_nomination
from kith.search.peer_claims import UNWANTED_HITS, Claims
from kith.search.query import Question
from kith.search.query_vectors import Probes
from kith.search.respondent import LocalRespondent
from kith.search.results import StoreReport, StoreState
from kith.store.keyword_index.languages import check_language
from kith_protocol import messages as wire
from kith_protocol.errors import InvalidError
from kith_protocol.messages import MILLIONTHS
from kith_protocol.proofs import verified_chunk, verified_document

_FIRST_ROUND_SHARE = 0.75  # of the deadline: a frozen peer must leave the others time for the second
_SPARE_SHARE = 0.2  # of the time spent getting ready, which a sleeping peer is given to show that it has woken
_LOCATING_SHARE = 0.4  # of the deadline

Models = dict[str, tuple[Embedder, Probe]]  # by fingerprint


def _ask_for(remote: Remote, question: Question, models: Models) -> wire.Ask:
    vectors = {fingerprint: probe.vector for fingerprint, (_, probe) in list(models.items())[:4]}
    limit = min(question.limit, wire.MOST_HITS)
    return wire.Ask(remote.id, question.query.text, question.mode, question.filters, limit, vectors, question.documents)


class RemoteRespondent:
    """One friend's store in one search."""

    def __init__(self, network: Network, remote: Remote) -> None:
        self.lineage = remote.lineage("live")
        self.report = StoreReport(remote.name, "not-asked", None)
        self.entry: Entry | None = None
        self.language = ""
        self.model: tuple[Embedder, Probe] | None = None
        self.remote, self._network = remote, network
        self._route = Route(network, remote)
        self._asked: Call[wire.Nominated] | None = None
        self._greeting: Call[wire.Hello] | None = None
        self._finding_keepers: Routing | None = None

    def ask(
        self, question: Question, models: Models, routing: Routing, deadline: float, patience: float | None
    ) -> None:
        """Send the query to the one node that the routing chooses."""
        self._question, self._models, self._deadline = question, models, deadline
        asked = _ask_for(self.remote, question, models)
        with self._reporting():
            route = self._route = routing.route()
            if not routing.is_direct:  # the others were logged together
                name = f"{self.remote.name}@{route.keeper.name}" if route.keeper else self.remote.name
                self._network.book.query_log.add([name], asked)
            seconds = self._left() * _FIRST_ROUND_SHARE
            self._asked = route.call(asked, wire.Nominated, seconds, patience if routing.is_direct else None)

    def collect(self) -> None:
        if not self._asked:
            return
        network, route = self._network, self._route
        with self._reporting():
            reply = self._asked.reply()
            self.language, self.model = check_language(reply.language), self._models.get(reply.fingerprint)
            access = route.accept_grant(reply.grant)
            self.lineage = route.lineage(access)
            nomination = read_nomination(self._question, reply, self.model[1].scale if self.model else None)
            self._claims = Claims(self._question, nomination, reply)
            self.entry = Entry(nomination, self.lineage.trust, pooled=len(access.hops) == 1)
            self.report = StoreReport(self.remote.name, "ok", max(reply.embedded, 0) / MILLIONTHS)
            if route.keeper:
                return
            if reply.contact > self.remote.origin.contact_seq:
                self._greeting = start_greeting(network, self.remote.origin, self._left())
            if reply.keepers > network.book.keepers.seq(self.remote.id):
                self._finding_keepers = Routing(network, self.remote, self._left(), always=True)

    def request(self, chunks: Sequence[int]) -> None:
        self._wanted = self._claims.to_prove(chunks)
        self._proving = self._route.call(wire.Prove(self.remote.id, self._wanted), wire.Proved, self._left())

    def hits(self, chunks: Sequence[int]) -> dict[int, Hit]:
        with self._reporting():
            reply = self._proving.reply()
            head, hits = self._route.accept_head(reply.head), {}
            if len(reply.passages) != len(self._wanted):
                raise InvalidError("it sent other passages than were asked for")
            for id, passage in zip(self._wanted, reply.passages, strict=True):
                if passage:
                    document = verified_document(head, passage.document)
                    chunk = verified_chunk(document, passage.chunk)
                    hits[id] = Hit(self.lineage, reply.head, head, passage, document, chunk)
            checked = self._claims.checked(chunks, hits)
            if len(wanted := self._claims.wanted(checked)) < len(checked):
                self.report = structs.replace(self.report, detail=UNWANTED_HITS)
            return wanted
        return {}

    def reject(self, why: str) -> None:
        self.entry = None
        self.report = StoreReport(self.remote.name, "invalid", None, f"its hits are left out, since {why}")

    def finish(self) -> None:
        """Take in news of the origin's address and keepers, which was asked for beside the second round."""
        if self._greeting:
            finish_greeting(self._network, self.remote.origin, self._greeting)
        if self._finding_keepers:
            with contextlib.suppress(PeerError):
                self._finding_keepers.route()
        if self.report.state == "ok":
            keepers = usable_keepers(self._network, self.remote.id)
            if untold := self._network.book.keepers.tell_of(self.remote.id, keepers):
                notice = keeper_notice("it", [keeper.name for keeper in untold])
                clause = notice[0].lower() + notice[1:].removesuffix(".")  # a detail is shown inside a sentence
                self.report = structs.replace(self.report, detail=clause)

    def _left(self) -> float:
        return max(self._deadline - time.monotonic(), 0)

    @contextlib.contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except InvalidError as error:
            self.reject(str(error))
        except BadInputError:
            self.reject("it stems a language that this kith does not know")
        except PeerError as error:
            failure = self._route.heed(error) if self._asked else error
            state: StoreState = "invalid" if failure.state == "ok" else failure.state
            self.entry, self.report = None, StoreReport(self.remote.name, state, None, str(failure))


class Asking:
    """One search's live stores."""

    def __init__(self, network: Network, remotes: Sequence[Remote], seconds: float | None) -> None:
        """A deadline that the user gives is waited out. Otherwise a peer that seems to be asleep is soon given up."""
        self._network, self._seconds = network, seconds or network.config.peer_timeout_seconds
        self._waits_out, self._began = seconds is not None, time.monotonic()
        self.respondents = [RemoteRespondent(network, remote) for remote in remotes]

    def ask(self, question: Question, probes: Probes) -> None:
        """The query is embedded here once, not by each peer, if this node has the model that most use."""
        model = normalise_model(self._network.config.model)
        if model != NO_MODEL and not is_endpoint(model) and is_ready(model):
            probes.start(model)
        network, seconds = self._network, self._seconds
        network.dialler.transport()  # starts before the clock does
        models, deadline = probes.by_fingerprint(), time.monotonic() + seconds
        routings = {
            each: Routing(network, each.remote, seconds * _LOCATING_SHARE, hurried=not self._waits_out)
            for each in self.respondents
        }
        direct = [each for each in self.respondents if routings[each].is_direct]
        if direct:
            network.book.query_log.add([each.remote.name for each in direct], _ask_for(direct[0].remote, question, {}))
        spare, presence = _SPARE_SHARE * (time.monotonic() - self._began), network.dialler.presence
        origins = {each.remote.origin.key for each in direct}
        patience = {} if self._waits_out else {key: presence.patience(key, seconds, spare) for key in origins}
        for each in sorted(self.respondents, key=lambda each: not routings[each].is_direct):  # routing takes a while
            each.ask(question, models, routings[each], deadline, patience.get(each.remote.origin.key))

    def collect(self) -> list[LocalRespondent]:
        """Wait for the first round, and return the mirrors that stand in for stores which did not answer."""
        standing_in = []
        for each in self.respondents:
            each.collect()
            silent, remote = each.report.state in ("timeout", "unreachable"), each.remote
            if silent and (mirror := self._network.mirrors.find(remote)):
                standing_in.append(LocalRespondent(mirror, remote.lineage("mirror")))
                each.report = StoreReport(
                    remote.name, each.report.state, None, "it did not answer, so its mirror was searched"
                )
            elif each.report.state == "timeout" and not self._waits_out:
                detail = f"{each.report.detail}, and may be asleep. To wait longer, give --timeout"
                each.report = StoreReport(remote.name, "timeout", None, detail)
        return standing_in

    def finish(self) -> None:
        for each in self.respondents:
            each.finish()
