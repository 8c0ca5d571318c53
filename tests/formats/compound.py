"""The smallest .doc, .ppt and .msg files that hold a given text, inside Microsoft's compound file."""

import struct

END, FREE = 0xFFFFFFFE, 0xFFFFFFFF


def padded(data, size):
    return data + bytes(-len(data) % size)


class Sectors:
    def __init__(self, size):
        self.size, self.data, self.chain = size, b"", []

    def add(self, content):
        first, count = len(self.chain), -(-len(content) // self.size)
        self.data += padded(content, self.size)
        self.chain += [*range(first + 1, first + count), END][:count]
        return first if count else END

    def table(self):
        return struct.pack(f"<{len(self.chain)}I", *self.chain) + b"\xff" * (-4 * len(self.chain) % 512)


def compound(tree):
    """A dictionary is a folder, and bytes are a stream. Up to 60 KB in all."""
    large, small, entries = Sectors(512), Sectors(64), []

    def add(name, content, kind):
        entry = {"name": name, "kind": kind, "next": FREE, "child": FREE, "start": 0, "size": 0}
        entries.append(entry)
        if isinstance(content, bytes):
            entry |= {"start": (small if len(content) < 4096 else large).add(content), "size": len(content)}
            return entry
        before, link = entry, "child"
        for inner in sorted(content, key=lambda name: (len(name), name.upper())):
            before[link] = len(entries)
            before, link = add(inner, content[inner], 2 if isinstance(content[inner], bytes) else 1), "next"
        return entry

    add("Root Entry", tree, 5).update(start=large.add(small.data), size=len(small.data))
    directory = b"".join(
        struct.pack("<64sHBBIII36xIQ", e["name"].encode("utf-16-le"), 2 * len(e["name"]) + 2, e["kind"], 1, FREE, e["next"], e["child"], e["start"], e["size"])
        for e in entries
    )  # fmt: skip
    small_table, first_entry, table_at = large.add(small.table()), large.add(directory), len(large.chain)
    large.chain.append(0xFFFFFFFD)
    header = struct.pack("<8s16x5H10x9I", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", 0x3E, 3, 0xFFFE, 9, 6, 1, first_entry, 0, 4096, small_table, len(small.table()) // 512, END, 0, table_at)  # fmt: skip
    return header.ljust(512, b"\xff") + large.data + large.table()


VANISH = b"\x3c\x08\x01"
HIDING_CHARACTER_STYLE, HIDING_PARAGRAPH_STYLE, DERIVED_STYLE = b"\x30\x4a\x01\x00", 2, 3


def doc(paragraphs, flags=0):
    """Each paragraph is its style's number and its runs, and each run is its text and its properties."""

    def counted(data):
        return struct.pack("<H", len(data)) + padded(data, 2)

    def style(kind, base, properties):
        groups = counted(bytes(2)) + counted(properties) if kind == 1 else counted(properties)
        return counted(struct.pack("<HHHHHH", 0xFFE, base << 4 | kind, 3 - kind, 0, 0, 1) + b"s\0\0\0" + groups)

    def page(stretches, entry_bytes):
        edges, entries, tail = [2048], b"", b""
        for characters, properties in stretches:
            edges.append(edges[-1] + 2 * characters)
            entries += bytes([(400 + len(tail)) // 2]).ljust(entry_bytes, b"\0")
            tail += padded(properties, 2)
        head = struct.pack(f"<{len(edges)}I", *edges) + entries
        return (head.ljust(400, b"\0") + tail).ljust(511, b"\0") + bytes([len(stretches)])

    runs = [run for _, own in paragraphs for run in (*own, ("\r", b""))]
    text = "".join(words for words, _ in runs)
    lengths = [
        (sum(len(words) for words, _ in own) + 1, struct.pack("<BBH", 0, 1, number)) for number, own in paragraphs
    ]
    styles = [style(1, 0xFFF, b""), style(2, 0xFFF, VANISH), style(1, 0, VANISH), style(1, HIDING_PARAGRAPH_STYLE, b"")]
    structures = {
        0xA2: counted(struct.pack("<HH14x", len(styles), 10)) + b"".join(styles),
        0xFA: struct.pack("<III", 2048, 2048 + 2 * len(text), 2),
        0x102: struct.pack("<III", 2048, 2048 + 2 * len(text), 3),
        0x1A2: struct.pack("<BIIIHIH", 2, 16, 0, len(text), 0, 2048, 0),
    }
    main, table = bytearray(1024), b""
    struct.pack_into("<HH6xH", main, 0, 0xA5EC, 0xC1, 0x0204 | flags)
    struct.pack_into("<H28xH12xI72xH", main, 0x20, 14, 22, len(text), 93)
    for place, structure in structures.items():
        struct.pack_into("<II", main, place, len(table), len(structure))
        table += structure
    main += page([(len(words), bytes([len(properties)]) + properties) for words, properties in runs], 1)
    main += page(lengths, 13) + text.encode("utf-16-le")
    return compound({"WordDocument": padded(bytes(main), 4096), "1Table": table})


def ppt(slides, locked=False):
    """Each slide is its title, its text, and whether it is hidden."""

    def record(kind, body, flags=0):
        return struct.pack("<HHI", flags, kind, len(body)) + body

    def words(role, text):
        return record(3999, struct.pack("<I", role)) + record(4000, text.encode("utf-16-le"))

    listed, own = b"", []
    for at, (title, text, hidden) in enumerate(slides):
        listed += record(1011, struct.pack("<IIIII", at + 2, 0, 0, 256 + at, 0))
        drawing = record(1036, record(0xF00D, words(0, title), 0xF) + record(0xF00D, words(1, text), 0xF), 0xF)
        own.append(record(1006, record(1017, struct.pack("<10xH4x", 4 if hidden else 0)) + drawing, 0xF))
    records = [record(1000, record(4080, listed, 0xF), 0xF), *own]
    places = [sum(map(len, records[:at])) for at in range(len(records))]
    stream = b"".join(records)
    directory = record(6002, struct.pack(f"<I{len(places)}I", len(places) << 20 | 1, *places))
    edit = record(4085, struct.pack("<IIIIIII", 0, 0x03000000, 0, len(stream), 1, len(places) + 1, 1))
    user = struct.pack("<IIIHHBB2x", 20, 0xF3D1C4DF if locked else 0xE391C05F, len(stream + directory), 0, 0x3F4, 3, 0)
    return compound({"PowerPoint Document": stream + directory + edit, "Current User": record(4086, user)})


def outlook_object(texts, numbers=None, table_at=8, **children):
    """Text is stored as UTF-16. Bytes are stored under an id that names its own type, such as "1000001E"."""
    streams = {
        f"__substg1.0_{id:04X}001F" if isinstance(id, int) else f"__substg1.0_{id}": value.encode("utf-16-le") if isinstance(value, str) else value
        for id, value in texts.items()
    }  # fmt: skip
    table = b"".join(struct.pack("<HHIQ", 3, id, 0, value) for id, value in (numbers or {}).items())
    folders = {f"__{kind}_version1.0_#{at:08X}": each for kind in children for at, each in enumerate(children[kind])}
    return {"__properties_version1.0": bytes(table_at) + table, **streams, **folders}


def msg(texts, numbers=None, **children):
    return compound(outlook_object(texts, numbers, 32, **children))
