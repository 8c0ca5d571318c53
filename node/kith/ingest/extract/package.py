"""The zip of XML parts that Office, OpenDocument and EPUB files all are."""

import posixpath
import zipfile
from typing import Any, BinaryIO
from urllib.parse import unquote

from lxml import etree

from kith.ingest.extract.result import SkippedError

MOST_EXPANDED_BYTES = 1 << 30

_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
_PARSER = etree.XMLParser(resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True)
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


def local_name(element: Any) -> str:
    """Names are matched without their namespace, which differs between the strict and usual flavours of a format."""
    return str(element.tag).rpartition("}")[2]


def attribute(element: Any, name: str) -> str:
    return next((str(value) for key, value in element.items() if key.endswith(f"}}{name}")), "")


class Package:
    def __init__(self, file: BinaryIO) -> None:
        if file.read(4) == _COMPOUND_FILE:
            if "EncryptedPackage".encode("utf-16-le") in file.read():
                raise SkippedError("locked", "it needs a password")
            raise SkippedError("unsupported", "it is in an old Office format; save it again in the present one")
        self._zip = zipfile.ZipFile(file)
        self.names = self._zip.namelist()
        # zipfile never yields more of a part than its stated size.
        if sum(part.file_size for part in self._zip.infolist() if "/media/" not in part.filename) > MOST_EXPANDED_BYTES:
            raise SkippedError("too-large", f"it expands to more than {MOST_EXPANDED_BYTES >> 20} MB")
        if "META-INF/manifest.xml" in self.names and b"encryption-data" in self._zip.read("META-INF/manifest.xml"):
            raise SkippedError("locked", "it needs a password")

    def xml(self, name: str) -> Any:
        """A part's root; an empty element if there is no such part."""
        return (
            etree.parse(self._zip.open(name), _PARSER).getroot()
            if name in self._zip.NameToInfo
            else etree.Element("none")
        )

    def related(self, name: str) -> dict[str, tuple[str, str]]:
        """The kind and name of each part that this one refers to, by the id of the reference."""
        folder, base = posixpath.split(name)
        return {
            link.get("Id"): (
                link.get("Type", "").rpartition("/")[2],
                posixpath.normpath(posixpath.join(folder, unquote(link.get("Target", "")))).lstrip("/"),
            )
            for link in self.xml(posixpath.join(folder, "_rels", f"{base}.rels"))
        }

    def parts(self, name: str, *kinds: str) -> list[str]:
        related = self.related(name).values()
        return [part for wanted in kinds for kind, part in related if kind == wanted]

    def main_part(self) -> str:
        if not (found := self.parts("", "officeDocument")):
            raise SkippedError("corrupt", "it has no main part")
        return found[0]

    def properties(self) -> tuple[dict[str, str], list[str]]:
        """Dublin Core fields, and keywords."""
        fields, keywords = {}, []
        for element in self.xml("meta.xml" if "meta.xml" in self.names else "docProps/core.xml").iter():
            if (name := local_name(element)) in _PROPERTIES and element.text:
                fields[_PROPERTIES[name]] = element.text
            elif name in ("keywords", "keyword") and element.text:
                keywords += element.text.replace(";", ",").split(",")
        return fields, keywords
