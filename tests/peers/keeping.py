"""What the tests of keepers, and of saved homes, share."""


def lease(origin, keeper, store="notes", **options):
    return origin.node.keeper_add(keeper.node.keeper_invite(origin.node.id().name, **options).ticket, [store])


def search(home):
    """With a deadline of its own, so that a busy machine is not taken for a sleeping friend."""
    return home.node.search("tea", stores=["alice/notes"], peers=True, timeout=30)


def state(home):
    return search(home).stores[0].state


def served(home):
    return search(home).citations[0].provenance.served


def readers(origin):
    """The tree of those who read an origin's one shared store, by name."""

    def tree(branches):
        return {each.name: tree(each.readers) for each in branches if each.state == "granted"}

    return tree([reader for store in origin.node.grants().stores for reader in store.readers])


def tell_where(home, host):
    """For a home from an archive, whose contacts name no port that is in use."""
    home.node.parts.book.people.set_nearby(host.node.parts.identity.key, host.hosting.addresses)
    return home
