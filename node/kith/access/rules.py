"""Who may do what. Each question about rights is answered here, by a function of the grants alone.

What makes a share path valid, and so how rights narrow along it, is part of the protocol: see `kith_protocol.grants`.
"""

from collections.abc import Callable, Iterable, Sequence

from msgspec import structs

from kith.access.share_paths import Access
from kith.support.times import now_ms
from kith_protocol.grants import Invite, check_invite

TICKET_LIFE_MS = 7 * 86_400_000
LEASE_LIFE_MS = 30 * 86_400_000  # bounds how long a keeper can go on without hearing of a revocation
MOST_READERS = 1000  # of one store, through any one direct friend


def has_expired(access: Access) -> bool:
    return not access.rights.live_at(now_ms())


def may_read(access: Access, is_ended: Callable[[bytes], bool]) -> bool:
    """Every invite and grant on the path counts, which is what makes a revocation cascade."""
    return not has_expired(access) and not any(map(is_ended, access.ids))


def live(grants: Iterable[Access], is_ended: Callable[[bytes], bool]) -> list[Access]:
    """Those that still hold, best first."""
    return sorted((access for access in grants if may_read(access, is_ended)), key=lambda access: access.precedence)


def may_mirror(live: Iterable[Access]) -> bool:
    return any(access.rights.mirror for access in live)


def may_fetch_originals(live: Iterable[Access]) -> bool:
    return any(access.rights.originals for access in live)


def may_be_redeemed(invite: Invite) -> bool:
    now = now_ms()
    return now < invite.lapses and invite.rights.live_at(now)


def may_introduce_more(introducer: Access, readers: Iterable[Access]) -> bool:
    """Keys cost nothing to make, so each direct friend's branch of the tree is bounded."""
    return sum(reader.invites[0] == introducer.invites[0] for reader in readers) < MOST_READERS


def ended_by_withdrawal(
    caller: bytes, invite: Invite, parent: Access | None, answers: Sequence[Access]
) -> bytes | None:
    """The id of what a caller may end: an invite that it issued as an introducer, or else its own grant for it."""
    if parent and caller == parent.holder == invite.issuer and parent.first_invite.store == invite.store:
        return invite.id
    return next((access.id for access in answers if access.holder == caller), None)


def passed_on(invite: Invite, own: Access) -> Invite:
    """The invite as the holder of `own` may issue it. With no expiry of its own, it takes that of the grant.

    Raises InvalidError if it would give more than its issuer has.
    """
    rights = structs.replace(invite.rights, expires=invite.rights.expires or own.rights.expires)
    invite = structs.replace(invite, parent=own.id, rights=rights)
    check_invite(invite, own.last)
    return invite
