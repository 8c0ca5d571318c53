"""Who may do what. Each question about rights is answered here, by a function of the grants alone.

What makes a share path valid, and so how rights narrow along it, is part of the protocol: see `kith_protocol.grants`.
"""

from collections.abc import Callable, Iterable, Sequence

from msgspec import structs

from kith.access.share_paths import Access
from kith.support.times import now_ms
from kith_protocol.grants import Invite, check_invite

TICKET_LIFE_MS = 7 * 86_400_000
MOST_READERS = 1000  # of one store, through any one direct friend


def has_expired(access: Access) -> bool:
    return not access.rights.live_at(now_ms())


def may_read(access: Access, is_ended: Callable[[bytes], bool]) -> bool:
    """Every invite on the path counts, which is what makes a revocation cascade."""
    return not has_expired(access) and not any(map(is_ended, access.invites))


def may_mirror(live: Iterable[Access]) -> bool:
    return any(access.rights.mirror for access in live)


def may_be_redeemed(invite: Invite) -> bool:
    now = now_ms()
    return now < invite.lapses and invite.rights.live_at(now)


def may_introduce_more(introducer: Access, readers: Iterable[Access]) -> bool:
    """Keys cost nothing to make, so each direct friend's branch of the tree is bounded."""
    return sum(reader.invites[0] == introducer.invites[0] for reader in readers) < MOST_READERS


def may_withdraw(caller: bytes, invite: Invite, callers_grants: Sequence[Access], answer: Access | None) -> bool:
    """An introducer may end an invite that it issued, and a reader the one that it redeemed."""
    issued = invite.issuer == caller and any(access.id == invite.parent for access in callers_grants)
    return issued or (answer is not None and answer.holder == caller)


def passed_on(invite: Invite, own: Access) -> Invite:
    """The invite as the holder of `own` may issue it. With no expiry of its own, it takes that of the grant.

    Raises InvalidError if it would give more than its issuer has.
    """
    rights = structs.replace(invite.rights, expires=invite.rights.expires or own.rights.expires)
    invite = structs.replace(invite, parent=own.id, rights=rights)
    check_invite(invite, own.last)
    return invite
