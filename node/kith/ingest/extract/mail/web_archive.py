"""MHTML: a web page that a browser or Word saved in the form of a message, with its images and style sheets."""

from email.message import Message

from kith.ingest.extract.mail.mime import date_of, header, text_of
from kith.ingest.extract.result import Extracted


def page_in(message: Message) -> Message | None:
    """The saved page, unless this is mail: a page says where it was, and is sent to nobody."""
    if "To" in message or "Received" in message:
        return None
    page = next((part for part in message.walk() if part.get_content_type() == "text/html"), None)
    is_saved = page is not None and ("Content-Location" in page or "@" not in header(message, "From"))
    return page if is_saved and message.get_content_type() in ("multipart/related", "text/html") else None


def read(message: Message, page: Message) -> Extracted:
    from kith.ingest.extract.html import read_page

    location = header(page, "Content-Location")
    known = {
        "title": header(message, "Subject"),
        "date": date_of(message),
        "source": location if location.startswith("http") else "",  # not a path on the author's disk
    }
    return read_page(text_of(page).encode(errors="replace"), known)
