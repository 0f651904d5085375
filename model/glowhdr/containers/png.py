"""A PNG's chunks."""

from collections.abc import Iterator


def chunks(data: bytes) -> Iterator[tuple[bytes, memoryview]]:
    """Name and content of each whole chunk."""
    view, position = memoryview(data), 8
    while (end := position + 12 + int.from_bytes(data[position : position + 4])) <= len(data):
        name = data[position + 4 : position + 8]
        if not name.isalpha():
            return
        yield name, view[position + 8 : end - 4]
        position = end


def leading_chunks(data: bytes) -> dict[bytes, bytes]:
    """The chunks before the pixels, where those on colour and animation must stand."""
    found = {}
    for name, content in chunks(data):
        if name == b"IDAT":
            break
        found[name] = bytes(content)
    return found
