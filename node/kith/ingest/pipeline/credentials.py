"""The one judge of what holds credentials. Such a document is never indexed, since whatever is indexed may be shared.

Some names settle it. Others only raise a suspicion, which the text confirms or clears: a list of passwords is left
out, and an essay about them is not. Whatever the name, a key, a token or a password manager's export settles it too.
"""

import re
import unicodedata

VERSION = 1  # raise it when these rules grow stricter, and what stores hold already is judged again

_OPENING_BYTES = 8192  # an export or a settings file shows what it is within this
_ESSAY_WORDS = 50

_COPY = re.compile(
    r"(\.(bak|backup|old|orig|save|copy|tmp|\d[\d_-]*)|~| ?\(\d+\)|[ _-]+(copy|backup|old)( \d+)?| \d+)$"
)
_SETTINGS = r"(json|ya?ml|toml|ini|cfg|conf|properties|csv|tsv|xml|plist|env)"
_SURE_NAME = re.compile(
    rf"""id_(rsa|dsa|ecdsa|ed25519).*
    |.*\.(pem|key|p8|p12|pfx|ppk|jks|keystore|keytab|keychain(-db)?|kdbx?|psafe3|1pux|1pif|tfstate|ovpn|gpg)
    |.*\.tfvars(\.json)?
    |(.*\.)?env(rc)?(\.(local|prod|production|dev|development|stage|staging|test|secret))*(?<!^env)
    |\.env\..*
    |(credentials?|secrets?|client_secret.*|service[-_]?account.*|token|auth)(\.{_SETTINGS})?
    |(.*[ ._-])?(credentials|secrets)([ ._-].*)?\.{_SETTINGS}
    |(.*[ ._-])?(passwords|accesskeys)\.(csv|tsv|json|xlsx?|ods|numbers)|logins\.(csv|json)
    |(bitwarden|1password|lastpass|dashlane|nordpass|keepass(xc)?|proton[ _]?pass)[ _-]?(\w+_)?export.*
    |[._]netrc|\.?htpasswd|\.pgpass|\.npmrc|\.pypirc|\.git-credentials|(.*\.)?kubeconfig|key[34]\.db|wallet\.dat""",
    re.VERBOSE | re.DOTALL,
)
_SECRET_WORDS = (
    r"passwords?|passwd|passphrases?|passw(ö|oe|o)rter|contraseñas|mots.de.passe|пароли|logins|credentials?|creds"
    r"|secrets?|(api|access|secret|private).?keys?|tokens?|(recovery|backup|2fa).?(codes?|keys?|phrase)|seed.?phrase"
)
_PLAIN_LIST_NAME = re.compile(rf"((my|all|old|work|home|wifi|github|google)[ _-])?({_SECRET_WORDS})(\.txt)?")
_SUSPECT_NAME = re.compile(
    rf"(.*[\W_])?({_SECRET_WORDS})((?!\.)[\W_][^.]*)?(\.(txt|md|org|rtf|docx?|odt|pdf|xlsx?|ods|{_SETTINGS}))?",
    re.DOTALL,
)

# Each begins with a fixed byte, which is quick to find in a large text, and looks back from there.
_KEYS = re.compile(
    rb"""PRIVATE\ KEY(?:\ BLOCK)?-----(?:\\[nr]|[\s>"',+]|[A-Z][\w-]+:[^\n\\]{0,80}){0,80}+
        (?:[A-Za-z0-9+/]{20}(?:\\n|\s){0,9}+){3}""",
    re.VERBOSE,
)
_TOKENS = (
    re.compile(
        rb"""_(?=\w{22})(?:(?<=\bgh[pousr]_)[A-Za-z0-9]{36}|(?<=\bgithub_pat_)\w{60}|(?<=\b[sr]k_live_)[A-Za-z0-9]{24}
        |(?<=\bnpm_)[A-Za-z0-9]{36}|(?<=\bhf_)[A-Za-z0-9]{34})
        |_(?i:(?<=secret_)access_key)["']?\s*[=:]\s*["']?[A-Za-z0-9+/]{40}""",
        re.VERBOSE,
    ),
    re.compile(
        rb"""-(?=[\w-]{20})(?:(?<=\bxox[bpas]-)\d{8,}-[\w-]{20,}|(?<=\bsk-)(?:ant|proj)-[\w-]{40}|(?<=\bsk-)[A-Za-z0-9]{48}
        |(?<=\bglpat-)[\w-]{20}|(?<=\bpypi-)AgE[\w-]{50}|(?<=AGE-SECRET-KEY-)1[A-Z0-9]{58})""",
        re.VERBOSE,
    ),
)
_KEY_FILE = re.compile(rb"\W*(BEGIN [A-Z0-9 ]*PRIVATE KEY|PuTTY-User-Key-File)")
_SECRET_FILES = {
    "a password manager's export": re.compile(
        r"""\A\W*(\?xml[^>]*>\s*<)?KeePassFile|\A\s*[\[{].*"(encryptedPassword|encKeyValidation_DO_NOT_EDIT)"\s*:
        |\A\s*\{\s*"encrypted"\s*:\s*(true|false)\s*,.*"(items|folders)"\s*:""",
        re.VERBOSE | re.DOTALL,
    ),
    "a private key": re.compile(r"""\A\s*\{.*"private_key"\s*:\s*"[^"]""", re.DOTALL),
    "Terraform's state": re.compile(r"""\A\s*\{(?=.*"terraform_version"\s*:).*"lineage"\s*:""", re.DOTALL),
}
_PASSWORD_COLUMN = re.compile(r"(login[ _])?(password|passwd|pwd|passwort|contraseña|mot de passe)|secret access key")
_ACCOUNT_COLUMN = re.compile(r"user|login|account|url|site|e-?mail|name|title|service|access key")
_ASSIGNMENT = re.compile(r"""[\s{\[,-]*(?:export )?["']?([\w.-]+)["']?\s*[=:]\s*["']?(.*?)["']?[\s,}\]]*""")
_JSON_PAIR = re.compile(r'"([\w.-]+)"\s*:\s*"([^"]*)"')
_SECRET_SETTING = re.compile(
    r"(password|passwd|_pass|(?<![a-z])pwd|passphrase|secret|(api|access|auth|secret|private)[_-]?(key|token)|_token|key-data)$",
    re.IGNORECASE,
)
_PASSWORD_IN_URL = re.compile(r"\w+://[^/\s:@]*:([^/\s@]+)@")
_PLACEHOLDER = re.compile(r"(?i)[$<{%*\[(!]|.*(example|change.?(me|this)|your|xxxx|\.\.\.|dummy|placeholder|[()\s])")
_SENTENCE_WORD = re.compile(r"[\W_]*[^\W\d_]+(['’-][^\W\d_]+)*[\W_]*")
_STATED_PASSWORD = re.compile(r"(?i)\b(password|passwd|pass|pw|pwd|pin|passphrase)\W{0,2}\s*[:=]\s*\S+\s*$")
_SETTINGS_TYPES = re.compile(rf"{_SETTINGS}|txt|sh|bak|backup|old|local|prod|production")
_TABLE_TYPES = re.compile(r"csv|tsv|txt|xls[xmb]?|ods|bak|backup|old")


def judge_name(name: str) -> str:
    """Why a file of this name is left out unread; empty if it may be read."""
    return "its name is that of a file of credentials" if any(map(_SURE_NAME.fullmatch, _originals(name))) else ""


def judge_text(name: str, text: bytes, type: str) -> str:
    """Why a document is left out, given its file's name and its text; empty if it may be indexed."""
    if _KEY_FILE.match(text) or _KEYS.search(text):
        return "it holds a private key"
    if _tokens_in(text):
        return "it holds an access token"
    opening = text[:_OPENING_BYTES].decode(errors="ignore").removeprefix("\ufeff")
    if kind := next((kind for kind, pattern in _SECRET_FILES.items() if pattern.match(opening)), None):
        return f"it is {kind}"
    if _TABLE_TYPES.fullmatch(type) and _is_password_table(opening):
        return "it is a table of passwords"
    if _SETTINGS_TYPES.fullmatch(type) and _is_secret_settings(opening):
        return "it is a settings file with a password or key"
    if type != "eml" and _is_secret_list(_originals(name)[-1], opening):
        return "its name and text are those of a list of credentials"
    return ""


def keys_in(text: bytes) -> set[bytes]:
    """Enough of each private key and access token to tell it from another."""
    return {*_KEYS.findall(text), *_tokens_in(text)}


def _tokens_in(text: bytes) -> list[bytes]:
    return [found[0] for pattern in _TOKENS for found in pattern.finditer(text) if _is_random(found[0])]


def _originals(name: str) -> list[str]:
    """A name, then that of which it is a copy: `prod.env` for `prod.env.bak`, and `a.csv` for `a (1).csv`."""
    names = [unicodedata.normalize("NFC", name).lower()]
    while True:
        stem, dot, ending = names[-1].rpartition(".")
        shorter = _COPY.sub("", names[-1])
        if shorter == names[-1]:
            shorter = _COPY.sub("", stem) + dot + ending
        if shorter == names[-1]:
            return names
        names.append(shorter)


def _is_random(token: bytes) -> bool:
    """Manuals show tokens such as `ghp_xxxxxxxx…` and `…EXAMPLEKEY`."""
    return len(set(token[-20:])) > 9 and b"EXAMPLE" not in token.upper()


def _is_password_table(opening: str) -> bool:
    """Whether one of the first lines is a header with columns for an account and for its password."""
    for line in [line for line in opening.split("\n", 12)[:12] if line.strip()][:-1]:
        cells = [cell.strip(" \"'\r") for cell in re.split(r"[,;\t|]", line.lower())]
        others = [cell for cell in cells if not _PASSWORD_COLUMN.fullmatch(cell)]
        if len(others) < len(cells) and all(len(cell.split()) <= 4 for cell in cells):
            return any(map(_ACCOUNT_COLUMN.search, others))
    return False


def _is_secret_settings(opening: str) -> bool:
    """Whether the text is JSON, or mostly `name = value` lines, and gives a password or key its real value."""
    if opening.lstrip().startswith(("{", "[")) and (pairs := _JSON_PAIR.findall(opening)):
        return any(_is_secret(*pair) for pair in pairs)
    lines = [line for line in opening.splitlines() if line.strip()[:1] not in ("", "#", ";", "[")]
    pairs = [found.groups() for line in lines if len(line) < 500 and (found := _ASSIGNMENT.fullmatch(line))]
    return 2 * len(pairs) > len(lines) and any(_is_secret(*pair) for pair in pairs)


def _is_secret(setting: str, value: str) -> bool:
    if in_url := _PASSWORD_IN_URL.match(value):
        value = in_url[1]
    elif not _SECRET_SETTING.search(setting):
        return False
    # A plain word is a label in a translation file, or a stand-in such as `postgres`.
    return len(value) >= 6 and not _SENTENCE_WORD.fullmatch(value.replace("-", "0")) and not _PLACEHOLDER.match(value)


def _is_secret_list(name: str, opening: str) -> bool:
    """`passwords.txt` is a list unless it is plainly an essay. A name that only mentions them needs more evidence."""
    if not _SUSPECT_NAME.fullmatch(name):
        return False
    lines = [line for line in opening.splitlines() if line.strip() and not line.startswith("#")]
    sentences = [line for line in lines if _is_sentence(line)]
    words = sum(len(line.split()) for line in sentences)
    if words >= _ESSAY_WORDS and 2 * words > len(opening.split()):
        return False
    if _PLAIN_LIST_NAME.fullmatch(name):
        return bool(lines)
    entries = [line for line in lines if _STATED_PASSWORD.search(line) or any(map(_could_be_password, line.split()))]
    return 3 * len(entries) >= max(len(lines), 1)


def _is_sentence(line: str) -> bool:
    words = line.split()
    plain = sum(1 for word in words if _SENTENCE_WORD.fullmatch(word))
    return len(words) >= 7 and plain >= 0.8 * len(words) and not any(map(_could_be_password, words))


def _could_be_password(word: str) -> bool:
    """Six or more characters that mix letters with digits, other than an address."""
    word = word.strip("`*\"'()[],.;|")
    mixed = re.search(r"[A-Za-z]", word) and re.search(r"\d", word)
    return len(word) >= 6 and word.isascii() and bool(mixed) and "://" not in word
