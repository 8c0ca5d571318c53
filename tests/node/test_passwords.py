"""A password in a sentence or a note is found by its owner, and reaches friends only with consent."""

import random

import pytest

from kith.errors import ConsentError
from kith.ingest.pipeline.passwords import stated_passwords
from tests.homes import paths, write_files
from tests.ingest import samples

WIFI = "The wifi password is Tr0ub4dor&3x, and the bins go out on Tuesday."
FOR_FAMILY = "---\ntags: [family]\n---\nHello"
TOKEN = "Deploy with ghp_" + "aB3dE5fG7hJ9kL1mN2pQ4rS6tU8vW0xYz1Ab"


@pytest.mark.parametrize(
    "text",
    [
        WIFI,
        "Password: hunter22",
        "- **Password:** `maple77tree`",
        "My password for the bank's site is now Kestrel2027!.",
        "PASSWORD: K9XQ22PL",
        "Your passphrase has been reset to 'oak-42-ferry'.",
        "The alarm's PIN is 4821.",
        'The wifi password is "sunflower".',
        "The password is “sunflower”, as ever.",
        "Password: “maple77tree”",
        "Das Passwort lautet Sommer2026",
        "La contraseña es verano26",
        "Le mot de passe est soleil26",
    ],
)
def test_a_stated_password_is_found(text):
    assert len(stated_passwords(text.encode())) == 1


@pytest.mark.parametrize(
    "text",
    [
        "The password is stored in the keychain.",
        "The password is SHA-256 hashed, and the passphrase is base64-encoded.",
        "The password is 16-character text. The password is 8 letters long.",
        "The password was changed in 2026, and the password is 2026-04-10's topic.",
        "password: ${DB_PASS1}",
        "Password: example123",
        "password: self.read2()",
        "Reset the password at: https://example.org/r2d2",
        'password: "string"',
        "If the password is `undefined`, it is asked for.",
        "The SPIN is 1200.",
    ],
)
def test_talk_of_passwords_raises_no_alarm(text):
    assert stated_passwords(text.encode()) == set()


def test_share_names_what_holds_a_password_in_that_part_alone(node, folder):
    node.add(
        write_files(folder, {"house/guests.md": WIFI, "house/a.md": "Passwords are long.", "garden/b.md": "Beans"})
    )
    node.put("/deploy.md", TOKEN)
    assert paths(node.search("wifi password"))[0] == "/docs/house/guests.md"
    assert "key in /deploy.md, /docs/house/guests.md. " in node.share(["default"], "bob", yes=True).notices[-1]
    assert not any("password" in each for each in node.share(["default:/docs/garden"], "carol").notices)


def test_no_ticket_for_a_password_is_made_without_consent(home):
    home.node.put("/house/wifi.md", WIFI)
    for target in ("default", "default:/house"):
        with pytest.raises(ConsentError, match=r"/house/wifi.md. bob will be able to read"):
            home.node.share([target], "bob")
    assert "wifi.md" in home.node.share(["default"], "bob", dry_run=True).notices[-1]
    assert home.run("share", "default", "--to", "bob", code=6).stdout == b""
    assert home.node.grants().stores == []
    assert home.run("share", "default", "--to", "bob", "--yes").stdout.startswith(b"kith")


def test_a_file_that_comes_to_state_a_password_waits_in_a_shared_store(node, folder):
    node.add(write_files(folder, {"old.md": "The wifi is slow."}))
    node.share(["default"], "bob")
    write_files(folder, {"old.md": WIFI, "new.md": WIFI, "mended.md": WIFI})
    assert node.index().waiting == 3
    assert node.list_documents(recursive=True).entries == []
    write_files(folder, {"mended.md": "Ask me for the password."})
    assert node.index().waiting == 2
    assert node.approve("default", yes=True).added == 2
    write_files(folder, {"old.md": f"Welcome. {WIFI}"})
    (folder / "new.md").rename(folder / "moved.md")
    report = node.index()
    assert (report.updated, report.waiting) == (2, 0)


@pytest.mark.parametrize("secret", [WIFI, TOKEN])
def test_a_note_that_friends_read_takes_a_secret_only_with_consent(home, secret):
    node = home.node
    node.put("/house/a.md", "Hello")
    node.share(["default:/house"], "bob")
    node.put("/diary.md", secret)
    for write in (node.put, node.append, lambda path, text: node.edit(path, "Hello", text)):
        with pytest.raises(ConsentError, match="bob"):
            write("/house/a.md", secret)
    assert node.get("/house/a.md").version == 1
    home.run("put", "/house/a.md", secret, code=6)
    home.run("put", "/house/a.md", secret, "--yes")
    assert node.append("/house/a.md", "Goodbye").version == 3


def test_one_message_of_a_mailbox_waits_by_itself_and_joins_when_approved(node, folder):
    messages = [samples.mail(1, "Bins", "Tuesday."), samples.mail(2, "Wifi", WIFI), samples.mail(3, "Keys", "Mat.")]
    node.add(write_files(folder, {"in.mbox": samples.mailbox(messages[0])}))
    node.share(["default"], "bob")
    for count in (2, 3):
        write_files(folder, {"in.mbox": samples.mailbox(*messages[:count])})
        assert node.index().waiting == 1
    assert node.search('"wifi password"').citations == []
    assert node.approve("default", yes=True).added == 1


def test_a_second_token_in_a_note_needs_consent_too(node):
    node.put("/deploy.md", TOKEN)
    node.share(["default"], "bob", yes=True)
    node.append("/deploy.md", "Only on weekdays.")
    with pytest.raises(ConsentError, match="bob"):
        node.append("/deploy.md", TOKEN.replace("aB3", "zQ9"))


def test_a_password_outside_every_shared_part_is_found_by_its_owner(node, folder):
    node.add(write_files(folder, {"house/a.md": FOR_FAMILY}))
    node.share(["default:/docs/house"], "bob")
    node.share(["default"], "carol", tag="family")
    write_files(folder, {"household/wifi.md": f"---\ntags: [families]\n---\n{WIFI}"})
    assert node.index().waiting == 0
    assert paths(node.search('"wifi password"')) == ["/docs/household/wifi.md"]


@pytest.mark.parametrize("seed", range(4))
def test_whatever_is_moved_or_tagged_a_secret_waits_just_when_a_friend_would_read_it(node, folder, seed):
    draw, event = random.Random(seed), "BEGIN:VEVENT\nUID:{0}\nSUMMARY:{0}\nCLASS:{1}\n{2}END:VEVENT\n"

    def contents(name, tag):
        events = event.format("open", "PUBLIC", "") + event.format("ics", "PRIVATE", f"CATEGORIES:{tag}\n")
        return {
            "md": f"---\ntags: [{tag}]\n---\nIn md. {WIFI}",
            "zip": samples.zipped({"a.md": f"---\ntags: [{tag}]\n---\nIn zip. {WIFI}"}),
            "ics": f"BEGIN:VCALENDAR\n{events}END:VCALENDAR\n",
        }[name]

    node.add(write_files(folder, {"house/a.md": FOR_FAMILY}))
    node.share(["default:/docs/house"], "bob")
    node.share(["default"], draw.choice(["bob", "carol"]), tag="family")
    for _ in range(12):
        kind, place = draw.choice(["md", "zip", "ics"]), draw.choice(["house", "mine", "attic"])
        tag = draw.choice(["family", "work", "work"])
        for old in list(folder.glob(f"*/secret.{kind}")):
            old.unlink()
        write_files(folder, {f"{place}/secret.{kind}": contents(kind, tag)})
        node.index()
        found = paths(node.search(f'"{kind}"', path=f"/docs/{place}/secret.{kind}", tags=[tag]))
        assert bool(found) == (place != "house" and tag != "family"), (kind, place, tag)


def test_an_agreed_password_may_move_among_the_same_readers(node, folder):
    node.add(write_files(folder, {"house/wifi.md": WIFI}))
    node.share(["default"], "bob", yes=True)
    (folder / "house").rename(folder / "home")
    assert node.index().waiting == 0


def test_a_password_that_is_moved_or_tagged_into_a_shared_part_waits(node, folder):
    write_files(folder, {"house/a.md": FOR_FAMILY, "mine/moved.md": WIFI, "mine/tagged.md": f"Guests. {WIFI}"})
    node.add(folder)
    node.share(["default:/docs/house"], "bob")
    node.share(["default"], "carol", tag="family")
    (folder / "mine/moved.md").rename(folder / "house/moved.md")
    write_files(folder, {"mine/tagged.md": f"---\ntags: [Family/guests]\n---\nGuests. {WIFI}"})
    assert node.index().waiting == 2
    result = node.search('"wifi password"')
    assert result.citations == []
    assert "waits for consent" in result.notices[-1]
    assert node.approve("default", yes=True).added == 2
