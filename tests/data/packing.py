"""Packs homes for later releases to open."""

import tarfile

NOWHERE = "/ip4/127.0.0.1/tcp/0"  # so that a test never dials a port that it does not own


def pack(root, names, archive):
    def anonymous(member):
        member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
        return member

    with tarfile.open(archive, "w:xz") as packed:
        for name in names:
            packed.add(root / name, name, filter=anonymous)
