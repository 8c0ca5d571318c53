"""Bytes to UTF-8."""

from kith.ingest.extract.result import SkippedError


def with_line_feeds(text: bytes) -> bytes:
    """A view in which to look for structure, with the same offsets. Old Macs end lines with a carriage return alone."""
    return text if b"\n" in text else text.replace(b"\r", b"\n")


def as_utf8(data: bytes) -> bytes:
    """UTF-8 stays as it is, byte for byte, so that spans point into the real file."""
    try:
        data.decode()
        if b"\0" not in data[:4096]:
            return data
    except UnicodeError:
        pass
    import chardet

    encoding = chardet.detect(data, encoding_era=chardet.EncodingEra.MODERN_WEB, prefer_superset=True)["encoding"]
    if not encoding:
        raise SkippedError("unsupported", "it is not text, nor a format that kith reads")
    return data.decode(encoding, "replace").encode()
