"""Makes the home that every later release must open: python -m tests.data.make_home tests/data/format-N.tar.xz"""

import json
import sys
import tarfile
import tempfile
from pathlib import Path

from tests.homes import Home


def make_released_home(root, archive):
    """Run once for each released format, by the kith that writes it. The keys in it are used nowhere else."""
    ada, bob, carol, eve = homes = [
        Home(root / name, name, model="default").host() for name in ("ada", "bob", "carol", "eve")
    ]
    bob.node.put("/tea.md", "Steep it for three minutes.\n", store="notes")
    bob.introduce("notes", ada, mirror=True)
    ada.node.mirror("bob/notes")
    ada.node.put("/plan.md", "First draft.\n", tags=["garden"])
    ada.node.put("/plan.md", "Plant the beans in May.\n", cite=ada.node.search("steep", stores=["bob/notes"]))
    ada.node.put("/gone.md", "Deleted by an agent.\n")
    ada.node.delete("/gone.md", keep_versions=True)
    ada.introduce("default", bob, depth=1)
    ada.introduce("default", eve)
    bob.introduce("ada/default", carol)
    ada.node.revoke("default", "eve")
    ada.node.update_peer("bob", trust=0.5)
    (root / "citation.json").write_text(json.dumps(carol.json("search", "beans", "--peers")))
    ada.node.db_vacuum()
    for home in homes:
        home.close()

    def anonymous(member):
        member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
        return member

    with tarfile.open(archive, "w:xz") as packed:
        packed.add(ada.path, "home", filter=anonymous)
        packed.add(root / "citation.json", "citation.json", filter=anonymous)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        make_released_home(Path(scratch), sys.argv[1])
