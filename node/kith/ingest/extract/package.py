"""The zip of XML parts that Office, OpenDocument and EPUB files all are."""

import posixpath
import zipfile
from collections.abc import Iterator
from typing import Any, BinaryIO, NamedTuple
from urllib.parse import unquote

from lxml import etree

from kith.ingest.extract.result import SkippedError

MOST_EXPANDED_BYTES = 1 << 30

Element = Any  # lxml's

_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
_SAFELY = {"resolve_entities": False, "no_network": True, "remove_comments": True, "remove_pis": True}
_PROPERTIES = {
    "title": "title",
    "creator": "creator",
    "initial-creator": "creator",
    "subject": "subject",
    "description": "description",
    "language": "language",
    "created": "date",
    "creation-date": "date",
}


class Relationship(NamedTuple):
    kind: str  # the last word of its type, which the strict and usual flavours of a format share
    part: str


def local_name(element: Element) -> str:
    """Names are matched without their namespace, which differs between the strict and usual flavours of a format."""
    return str(element.tag).rpartition("}")[2]


def attribute(element: Element, name: str) -> str:
    """The value of an attribute in any namespace. It is empty if the attribute, or the element, is missing."""
    ending = "}" + name
    for key, value in () if element is None else element.items():
        if key.endswith(ending):
            return str(value)
    return ""


def count(value: str | None, default: int = 1) -> int:
    """An attribute that should be a whole number."""
    return int(value) if value and value.isdecimal() and len(value) < 10 else default


def is_true(value: str | None) -> bool:
    return value in ("1", "true")


def remove(element: Element) -> None:
    """Take an element out of its tree, and leave the text that follows it."""
    if (parent := element.getparent()) is None:
        return
    if element.tail and (before := element.getprevious()) is not None:
        before.tail = (before.tail or "") + element.tail
    elif element.tail:
        parent.text = (parent.text or "") + element.tail
    parent.remove(element)


def stream(file: Any, *names: str) -> Iterator[Element]:
    """The elements of these names, each when it is complete. It is then emptied, so a huge file takes little memory."""
    for _, element in etree.iterparse(file, tag=[f"{{*}}{name}" for name in names], **_SAFELY):
        yield element
        element.clear()
        if (before := element.getprevious()) is not None and before.tag == element.tag:
            element.getparent().remove(before)


class Package:
    def __init__(self, file: BinaryIO) -> None:
        if file.read(4) == _COMPOUND_FILE and "EncryptedPackage".encode("utf-16-le") in file.read():
            raise SkippedError("locked", "it needs a password")
        self._zip = zipfile.ZipFile(file)
        # Office ignores case in a part's name, and some writers part it with backslashes.
        self._parts = {part.filename.replace("\\", "/").lower(): part for part in self._zip.infolist()}
        # zipfile never yields more of a part than its stated size.
        if sum(part.file_size for name, part in self._parts.items() if "/media/" not in name) > MOST_EXPANDED_BYTES:
            raise SkippedError("too-large", f"it expands to more than {MOST_EXPANDED_BYTES >> 20} MB")
        if "META-INF/manifest.xml" in self and b"encryption-data" in self.read("META-INF/manifest.xml"):
            raise SkippedError("locked", "it needs a password")

    def __contains__(self, name: str) -> bool:
        return name.lower() in self._parts

    def open(self, name: str) -> Any:
        if name not in self:
            raise SkippedError("corrupt", f"its part {name} is missing")
        part = self._parts[name.lower()]
        if part.file_size > MOST_EXPANDED_BYTES:
            raise SkippedError("too-large", f"it expands to more than {MOST_EXPANDED_BYTES >> 20} MB")
        return self._zip.open(part)

    def read(self, name: str) -> bytes:
        return self.open(name).read()

    def xml(self, name: str) -> Element:
        """A part's root; an empty element if there is no such part."""
        if name not in self:
            return etree.Element("none")
        return etree.parse(self.open(name), etree.XMLParser(**_SAFELY)).getroot()

    def related(self, name: str) -> dict[str, Relationship]:
        """The parts that this one refers to, by the id of the reference."""
        folder, base = posixpath.split(name)
        return {
            link.get("Id"): Relationship(
                link.get("Type", "").rpartition("/")[2],
                posixpath.normpath(posixpath.join(folder, unquote(link.get("Target", "")))).lstrip("/"),
            )
            for link in self.xml(posixpath.join(folder, "_rels", f"{base}.rels"))
        }

    def parts(self, name: str, *kinds: str) -> list[str]:
        """The parts of these kinds that this one refers to, and that exist."""
        related = self.related(name).values()
        return [part for wanted in kinds for kind, part in related if kind == wanted and part in self]

    def main_part(self) -> str:
        if not (found := self.parts("", "officeDocument")):
            raise SkippedError("corrupt", "it has no main part")
        return found[0]

    def properties(self) -> tuple[dict[str, str], list[str]]:
        """Dublin Core fields, and keywords."""
        fields, keywords = {}, []
        for element in self.xml("meta.xml" if "meta.xml" in self else "docProps/core.xml").iter():
            if (name := local_name(element)) in _PROPERTIES and element.text:
                fields[_PROPERTIES[name]] = element.text
            elif name in ("keywords", "keyword") and element.text:
                keywords += element.text.replace(";", ",").split(",")
        return fields, keywords
