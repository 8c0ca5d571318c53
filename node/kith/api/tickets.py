"""Tickets that have not been used yet: listing them, showing one again, and voiding one."""

from msgspec import Struct

from kith.access import inviting, revoking
from kith.access.inviting import UnusedTicket
from kith.api.parts import Parts
from kith.api.sharing import make_known, prepare_contact
from kith.errors import BadInputError, NotFoundError, UnavailableError
from kith.support.times import iso

MOST_QR_CHARACTERS = 2953  # what the largest code holds


class TicketInfo(Struct, frozen=True):
    id: str
    to: str
    stores: list[str]
    lapses_at: str
    ticket: str | None = None  # only when it is shown
    qr: list[str] | None = None  # the rows of its QR code, with its margin: 1 is dark
    pending: bool = False  # it is void, but an origin or keeper has yet to hear of that


class TicketList(Struct, frozen=True):
    tickets: list[TicketInfo]


def list_tickets(parts: Parts) -> TicketList:
    """The tickets that you made and that can still be used, as far as this node knows."""
    return TicketList([_describe(parts, each) for each in inviting.unused_tickets(parts.book)])


def show_ticket(parts: Parts, ticket: str, *, qr: bool = False) -> TicketInfo:
    """An unused ticket again, with today's addresses. `ticket` is its id, or the name of whom it is for."""
    found = _find(parts, ticket)
    prepare_contact(parts)
    if not (text := inviting.text_again(parts.book, parts.identity, found)):
        raise UnavailableError("kith 0.1 made that ticket, and did not keep it. Void it, and share again.")
    info = _describe(parts, found)
    return TicketInfo(info.id, info.to, info.stores, info.lapses_at, text, qr_rows(text) if qr else None)


def void_ticket(parts: Parts, ticket: str) -> TicketInfo:
    """Make one unused ticket worthless. Any other access that its recipient has is untouched."""
    with parts.book.writing():  # or it could be used between being found unused and being ended
        found = _find(parts, ticket)
        info, errands = _describe(parts, found), revoking.void(parts.book, found.invitations)
    heard = make_known(parts, errands, [each.invite.store for each in found.invitations])
    return TicketInfo(info.id, info.to, info.stores, info.lapses_at, pending=not heard)


def qr_rows(text: str) -> list[str]:
    import segno

    if len(text) > MOST_QR_CHARACTERS:
        raise BadInputError("That ticket is too long for a QR code. Share fewer stores at a time.")
    return ["".join(map(str, row)) for row in segno.make_qr(text, error="L").matrix_iter()]


def _find(parts: Parts, wanted: str) -> UnusedTicket:
    found = [each for each in inviting.unused_tickets(parts.book) if wanted in (each.id, each.label)]
    if not found:
        raise NotFoundError(
            f"There is no unused ticket {wanted}. See `kith ticket list`; end a used one by `kith revoke`."
        )
    if len(found) > 1:
        raise BadInputError(f"{wanted} has several tickets: {', '.join(each.id for each in found)}. Give one's id.")
    return found[0]


def _describe(parts: Parts, ticket: UnusedTicket) -> TicketInfo:
    invites = [each.invite for each in ticket.invitations]
    stores = [remote.name if (remote := parts.book.held.with_id(each.store)) else each.store_name for each in invites]
    return TicketInfo(ticket.id, ticket.label, stores, iso(invites[0].lapses))
