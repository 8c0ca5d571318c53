"""Bytes to UTF-8."""

import re

from kith.ingest.extract.result import SkippedError

BYTE_ORDER_MARK = b"\xef\xbb\xbf"

# Writers state the older charset and use its extension, so browsers and mail programs read the extension too.
# Python's names for some charsets differ from the web's.
_READ_AS = {
    "iso-8859-1": "cp1252",
    "iso-8859-9": "cp1254",
    "iso-8859-8-i": "iso-8859-8",
    "iso-8859-11": "cp874",
    "tis-620": "cp874",
    "windows-874": "cp874",
    "shift_jis": "cp932",
    "shift-jis": "cp932",
    "x-sjis": "cp932",
    "windows-31j": "cp932",
    "euc-jp": "euc_jis_2004",
    "euc-kr": "cp949",
    "ks_c_5601-1987": "cp949",
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "x-gbk": "gb18030",
    "big5": "cp950",
    "x-mac-roman": "mac_roman",
    "x-mac-cyrillic": "mac_cyrillic",
    "unicode-1-1-utf-7": "utf-7",
}
_MANY_ACCENTS = re.compile(rb"(?:[\0-\x7f]*+[\x80-\xff]){8}")
_JAPANESE_ESCAPES = (b"\x1b$B", b"\x1b$@")
_JAPANESE_SHIFT = re.compile(rb"\x1b(\$[B@]|\([BJI])")


def with_line_feeds(text: bytes) -> bytes:
    """A view in which to look for structure, with the same offsets. Old Macs end lines with a carriage return alone."""
    return text if b"\n" in text else text.replace(b"\r", b"\n")


def as_utf8(data: bytes) -> bytes:
    """UTF-8 stays as it is, byte for byte, so that spans point into the real file."""
    if data.isascii() and any(escape in data for escape in _JAPANESE_ESCAPES):
        return _from_iso_2022_jp(data).encode()
    try:
        data.decode()
        if b"\0" not in data[:4096]:
            return data
    except UnicodeError:
        pass
    import chardet

    # With little to go on, the charsets of DOS and the old Mac win by chance too often.
    eras = chardet.EncodingEra
    era = eras.ALL if _MANY_ACCENTS.match(data) else eras.MODERN_WEB | eras.LEGACY_ISO
    if not (encoding := chardet.detect(data, encoding_era=era, prefer_superset=True)["encoding"]):
        raise SkippedError("unsupported", "it is not text, nor a format that kith reads")
    return data.decode(encoding, "replace").encode()


def codec_for(charset: str) -> str:
    """The codec that reads a stated charset as browsers and mail programs do."""
    return _READ_AS.get(charset.lower(), charset)


def decode(data: bytes, charset: str | None) -> str:
    """Text whose charset was stated. If the statement is false, as it often is in mail, the charset is detected."""
    stated = (charset or "").lower()
    if not stated.startswith("iso-2022-jp"):
        try:
            text = data.decode(codec_for(stated), "replace")
            if stated not in ("us-ascii", "ascii") and text.count("\ufffd") <= len(text) // 500:
                return text
        except (LookupError, ValueError):  # no such charset
            pass
    return as_utf8(data.replace(b"\0", b"")).decode()


def _from_iso_2022_jp(data: bytes) -> str:
    """By way of Shift-JIS, since Windows adds characters such as ① and 髙 that Python's own codec refuses."""
    first, *shifted = _JAPANESE_SHIFT.split(data)
    texts = [first.decode()]
    for shift, run in zip(shifted[::2], shifted[1::2], strict=True):
        if shift.startswith(b"$"):
            run = re.sub(rb"[!-~]{2}", lambda pair: _as_shift_jis(*pair[0]), run)
        elif shift == b"(I":  # half-width katakana
            run = bytes(byte | 0x80 if byte > 0x20 else byte for byte in run)
        texts.append(run.decode("cp932", "replace"))
    return "".join(texts)


def _as_shift_jis(row: int, cell: int) -> bytes:
    lead = (row + 1) // 2 + (0x70 if row < 0x5F else 0xB0)
    if row % 2 == 0:
        return bytes([lead, cell + 0x7E])
    return bytes([lead, cell + (0x1F if cell < 0x60 else 0x20)])
