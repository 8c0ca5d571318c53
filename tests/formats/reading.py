"""What the tests of formats share."""

import io

from kith.ingest.extract import extract


def read(name, data):
    return list(extract(name, io.BytesIO(data if isinstance(data, bytes) else data.encode())))


def text_of(name, data):
    """Of all the file's documents, with white space collapsed."""
    return " ".join(" ".join(each.text.decode() for each in read(name, data)).split())


def reasons(name, data):
    return [getattr(each, "reason", "read") for each in read(name, data)]


def rows_of(name, data):
    """Each line that is a table's row, as its cells."""
    (found,) = read(name, data)
    return [[cell.strip() for cell in line.split("|")] for line in found.text.decode().splitlines() if "|" in line]


def passages(node, folder, name, data):
    """Index one file as a user would, and return a function from a query to its hits."""
    folder.mkdir(exist_ok=True)
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_bytes(data if isinstance(data, bytes) else data.encode())
    node.add(folder)
    return lambda query, **options: node.search(query, **options).citations
