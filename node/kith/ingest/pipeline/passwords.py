"""Finds passwords that a text states, as in "the wifi password is …".

Such a document is not left out as credentials are: its owner wants to find it, and may mean friends to. So it is
indexed, and only its sharing needs consent.
"""

import re

# Every stated password follows a word that begins with one of these.
CUES = ("pass", "contrase", "pin")

# Each begins with fixed bytes, which are quick to find in a large text, and looks back from there.
_NOUNS = (
    rb"ass(?:(?<=\b[Pp]ass)(?:word|wort|phrase|code)|(?<=de\ pass)e)",
    rb"ASS(?<=\bPASS)(?:WORD|PHRASE|CODE)",
    "ontraseña".encode(),
    rb"PIN(?<=\bPIN)(?:\ code|\ number)?",
)
_STATEMENTS = [
    re.compile(
        noun
        + rb"""(?:\ (?:for|to|of|on|at)(?:\ [\w.@'-]{1,40}){1,4}?)?
        (?:\**\ ?:\**
        |\ (?P<verb>is|was|ist|lautet|es|est|(?:has\ been\ )?(?:changed|set|reset)\ to)(?:\ now|\ still)?:?)
        \ +[`*]*(?P<quote>["']|\xe2\x80[\x98\x9c\x9e])?[`*"']*(?P<value>[!-~]{4,64})(?![!-~])""",
        re.VERBOSE,
    )
    for noun in _NOUNS
]
_PIN = re.compile(r"\d{4,10}")
_NOT_A_PASSWORD = re.compile(
    r"""[$<{%\[(/\\-]|.*[(){}<>=]|.*://  # a variable, code or an address
    |.*(example|change.?(me|this)|your|xxxx|\.\.\.|dummy|passw|secret|1234)
    |(sha|md|aes|rsa|utf|base|pbkdf|argon|scram|pkcs|rfc|iso|[ui]|u?int)[\w-]{0,5}\d+(id|_t)?(-[a-z-]+)?$
    |\d+(-[a-z]+)+$|\d{4}-\d\d-  # as in 16-character, or a date""",
    re.IGNORECASE | re.VERBOSE,
)


def stated_passwords(text: bytes) -> set[str]:
    """A plain word counts only in quotes, since it cannot otherwise be told from the rest of a sentence."""
    stated = set()
    for found in (found for pattern in _STATEMENTS for found in pattern.finditer(text)):
        value = found["value"].decode().rstrip("`*\"'.,;)")
        # After a bare colon, quotes are as likely to be those of source code.
        if _looks_real(value, is_quoted=bool(found["verb"] and found["quote"])):
            stated.add(value)
    return stated


def _looks_real(value: str, is_quoted: bool) -> bool:
    is_mixed = re.search(r"[A-Za-z]", value) and re.search(r"\d", value)
    stands_out = (len(value) >= 6 and (is_mixed or is_quoted)) or _PIN.fullmatch(value)
    return bool(stands_out) and not _NOT_A_PASSWORD.match(value)
