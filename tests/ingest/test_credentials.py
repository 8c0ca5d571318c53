"""Credentials stay out, by name and by content. Every secret here is made up."""

import base64
import io
import json
import random
import shutil
import string
import zipfile
from email.message import EmailMessage

import pytest

from tests.homes import listing, write_files


def noise(length, seed=0):
    return "".join(random.Random(seed).choices(string.ascii_letters + string.digits, k=length))


KEY_BODY = base64.encodebytes(random.Random(0).randbytes(400)).decode()
KEY = f"-----BEGIN OPENSSH PRIVATE KEY-----\n{KEY_BODY}-----END OPENSSH PRIVATE KEY-----\n"
CHROME = "name,url,username,password,note\nbank,https://bank.example,ada,tulip,\n"
BITWARDEN = json.dumps({"encrypted": False, "folders": [], "items": [{"login": {"password": "tulip"}}]})
ESSAY = """Most passwords are weak because people must remember them, and attackers know what people remember.
A long phrase of ordinary words is both easier to recall and harder to guess than a short string of symbols.
Nobody should choose hunter2, though many do.
A password manager removes the need to remember more than one, and lets every site have a secret of its own.
"""

BY_NAME = """bitwarden_export_20260101120000.csv|bitwarden_export_20260101120000.json|logins.csv|Chrome Passwords (1).csv
|passwords.txt|secrets.prod.yaml|prod.env.bak|terraform.tfstate.backup|PROD.ENV|env.production|credentials (2).json
|secrets copy.yml|id_ed25519.old|server.key.20260101|terraform.tfstate.1700000000.backup|1PasswordExport-AB12.1pux
|My Passwords.txt|github-recovery-codes.txt|prod.tfvars.json|Passwords.xlsx|Passwo\u0308rter.txt""".replace(
    "\n", ""
).split("|")
BY_CONTENT = {
    "key.md": KEY,
    "setup.md": f"# The server\n\n{ESSAY * 40}\n```\n{KEY}```\n",
    "quoted.txt": "She wrote:\n" + "".join(f"> {line}\n" for line in KEY.splitlines()),
    "pgp.asc": f"My key\n-----BEGIN PGP PRIVATE KEY BLOCK-----\nVersion: GnuPG v2\n\n{KEY_BODY}",
    "project-1234.json": json.dumps({"type": "service_account", "private_key": KEY}),
    "utf16.txt": KEY.encode("utf-16"),
    "export.csv": CHROME,
    "excel.csv": '\ufeff"Account";"Login Name";"Password";"Web Site"\r\n"bank";"ada";"tulip";""\r\n',
    "export.json": BITWARDEN,
    "state.json": json.dumps({"version": 4, "terraform_version": "1.7.0", "serial": 1, "lineage": "a"}),
    "vault.xml": '<?xml version="1.0"?>\n<KeePassFile><Root><Value>tulip</Value></Root></KeePassFile>',
    "settings.yaml": f"database:\n  host: db\n  password: {noise(14)}\n",
    "vars.txt": f"DEBUG=0\nDATABASE_URL=postgres://app:{noise(12)}@db/app\n",
    "aws.txt": f"[default]\naws_access_key_id = AKIA\naws_secret_access_key = {noise(40)}\n",
    "deploy.py": f'import os\n\nTOKEN = "ghp_{noise(36)}"\n',
    "wifi and bank passwords.md": "# Passwords\n\n- bank: ada / tul1p-99\n- wifi: c0rrect-horse\n",
}
INNOCENT = {
    "Why passwords fail.md": ESSAY,
    "passwords.md": "# Passwords\n\nThey should be long, and each used only once.\n",
    "essays/passwords.txt": ESSAY,
    "pem.md": "A key file begins with\n\n    -----BEGIN PRIVATE KEY-----\n    ...\n    -----END PRIVATE KEY-----\n",
    "tokens.md": f"Set it to `ghp_{'x' * 36}`. Tokens last a year, and can be revoked.",
    "passwords.py": "def check(password):\n    return len(password) > 12\n",
    "vite.env.d.ts": "declare const env: string",
    "prod.env.example": "DB_PASSWORD=changeme\nAPI_KEY=<your key>\n",
    "compose.yaml": "db:\n  POSTGRES_PASSWORD: postgres\n  API_TOKEN: ${API_TOKEN}\n",
    "de.json": json.dumps({"password": "Passwort", "reset_password": "Passwort zurücksetzen"}),
    "policy.csv": "site,longest password allowed,year\nbank,12,2026\n",
    "The Secret Garden.txt": "When Mary Lennox was sent to Misselthwaite Manor",
    "id_card.md": "Renew it in May.",
}


def refused(report):
    return sorted(skip.path for skip in report.skipped if skip.reason == "credentials")


@pytest.mark.parametrize("files", [dict.fromkeys(BY_NAME, "bank tulip"), BY_CONTENT], ids=["name", "content"])
def test_credentials_are_left_out_and_listed(node, folder, files):
    report = node.add(write_files(folder, files))
    assert listing(node) == []
    assert refused(report) == sorted(f"/docs/{name}" for name in files)
    assert node.status().skipped[0].skipped == report.skipped


def test_what_only_speaks_of_credentials_is_indexed(node, folder):
    assert node.add(write_files(folder, INNOCENT)).skipped == []


def mail(attachments):
    message = EmailMessage()
    message["Subject"], message["From"] = "Your passwords", "ada@example.com"
    message.set_content("They are attached.")
    for name, data in attachments.items():
        message.add_attachment(data, maintype="application", subtype="octet-stream", filename=name)
    return message.as_bytes()


INSIDE = {"prod.env": b"A=1", "list.csv": CHROME.encode(), "key.md": KEY.encode(), "plan.txt": b"apples"}


def test_attachments_are_judged_as_files_are(node, folder):
    report = node.add(write_files(folder, {"a.eml": mail(INSIDE)}))
    assert listing(node) == ["/docs/a.eml", "/docs/a.eml/plan.txt"]
    assert refused(report) == ["/docs/a.eml/key.md", "/docs/a.eml/list.csv", "/docs/a.eml/prod.env"]


def test_the_members_of_an_archive_follow_the_same_rules_and_later_exclusions(node, folder):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, content in (INSIDE | {"private/diary.txt": b"pears", "a.eml": mail(INSIDE)}).items():
            archive.writestr(name, content)
    assert len(refused(node.add(write_files(folder, {"b.zip": data.getvalue()})))) == 6
    node.add(folder, exclude=["private/"])
    assert listing(node) == ["/docs/b.zip/a.eml", "/docs/b.zip/a.eml/plan.txt", "/docs/b.zip/plan.txt"]


def test_a_document_that_gains_a_key_is_dropped(node, folder):
    node.add(write_files(folder, {"setup.md": "To do."}))
    assert node.add(write_files(folder, {"setup.md": f"Done:\n\n{KEY}"})).removed == 1


def test_only_an_include_that_spells_out_the_name_brings_one_back(node, folder):
    node.add(write_files(folder, {"rfc.md": KEY, "logins.csv": "day,count"}), include=["*.md", "*.csv"])
    assert listing(node) == []
    node.add(folder, include=["rfc.md"])
    assert listing(node) == ["/docs/rfc.md"]
    node.drop_rules("docs", ["rfc.md"])
    assert listing(node) == []


@pytest.mark.parametrize("unplugged", [False, True])
def test_a_store_that_holds_credentials_drops_them_at_the_next_index(node, folder, monkeypatch, unplugged):
    with monkeypatch.context() as laxer:
        laxer.setattr("kith.ingest.pipeline.credentials.VERSION", 0)
        laxer.setattr("kith.ingest.pipeline.credentials.judge_name", lambda *_: "")
        laxer.setattr("kith.ingest.pipeline.credentials.judge_text", lambda *_: "")
        assert node.add(write_files(folder, {"logins.csv": "x", "key.md": KEY, "a.eml": mail(INSIDE)})).added == 7
    if unplugged:
        shutil.rmtree(folder)
    assert len(refused(node.index())) == 5
    assert listing(node) == ["/docs/a.eml", "/docs/a.eml/plan.txt"]
    assert node.db_check().ok
