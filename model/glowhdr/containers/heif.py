"""The boxes of an AVIF or HEIC file (ISO 14496-12 and 23008-12)."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

_MOST_BOXES = 10_000


@dataclass(frozen=True)
class Box:
    name: bytes
    content: memoryview
    is_whole: bool


def boxes(data: bytes | memoryview) -> Iterator[Box]:
    view = memoryview(data)
    for _ in range(_MOST_BOXES):
        if len(view) < 8:
            return
        (size, name), start = struct.unpack_from(">I4s", view), 8
        if size == 1:
            size, start = int.from_bytes(view[8:16]), 16
        size = max(size, start) if size else len(view)
        yield Box(name, view[start:size], size <= len(view))
        view = view[size:]


def children(data: bytes | memoryview) -> dict[bytes, memoryview]:
    return {box.name: box.content for box in boxes(data)}


def box(name: bytes, content: bytes | memoryview) -> bytes:
    return struct.pack(">I4s", len(content) + 8, name) + content


def brands(data: bytes) -> list[bytes]:
    """The major brand first."""
    content = bytes(next(boxes(data)).content[:256])
    return [content[:4], *(content[i : i + 4] for i in range(8, len(content), 4))]


def coded_sizes(data: bytes) -> list[tuple[int, int]]:
    """Of every picture in the file, before any crop."""
    groups = children(children(children(data)[b"meta"][4:])[b"iprp"])
    extents = (found for found in boxes(groups[b"ipco"]) if found.name == b"ispe")
    return [struct.unpack_from(">II", found.content, 4) for found in extents]


def primary_cicp(data: bytes) -> tuple[int, int] | None:
    """The main picture's primaries and transfer codes. A gain map in the file has others."""
    meta = children(children(data)[b"meta"][4:])
    groups = children(meta[b"iprp"])
    properties = list(boxes(groups[b"ipco"]))
    for index in _properties_of(int.from_bytes(meta[b"pitm"][4:]), groups[b"ipma"]):
        for found in islice(properties, max(index - 1, 0), index):
            if found.name == b"colr" and bytes(found.content[:4]) == b"nclx":
                return struct.unpack_from(">HH", found.content, 4)
    return None


def _properties_of(item: int, table: memoryview) -> list[int]:
    id_size, index_size = (4 if table[0] else 2), (2 if table[3] & 1 else 1)
    index_mask = (1 << (8 * index_size - 1)) - 1
    position = 8
    while position + id_size < len(table):
        start = position + id_size + 1
        end = start + table[start - 1] * index_size
        if int.from_bytes(table[position : start - 1]) == item:
            starts = range(start, end, index_size)
            return [int.from_bytes(table[i : i + index_size]) & index_mask for i in starts]
        position = end
    return []


def with_metadata(avif: bytes, exif: bytes, xmp: bytes) -> bytes:
    """Add Exif and XMP items to a file from libavif, which has version 0 of each table."""
    top = children(avif)
    meta = {name: bytes(content) for name, content in children(top[b"meta"][4:]).items()}
    count, primary = int.from_bytes(meta[b"iinf"][4:6]), meta[b"pitm"][4:6]
    items = {b"Exif\0": bytes(4) + exif, b"mime\0application/rdf+xml\0": xmp}
    if meta[b"iloc"][:6] != b"\0\0\0\0\x44\0":
        raise RuntimeError("libavif wrote an item table of an unknown layout.")

    places: list[tuple[int, int, int]] = []
    for item, _, extents, offset, length in struct.iter_unpack(">HHHII", meta[b"iloc"][8:]):
        if extents != 1:
            raise RuntimeError("libavif wrote an item in several pieces.")
        places.append((item, offset, length))
    end = len(avif)
    for item, (kind, content) in enumerate(items.items(), count + 1):
        meta[b"iinf"] += box(b"infe", struct.pack(">B3xHH", 2, item, 0) + kind)
        reference = box(b"cdsc", struct.pack(">HH", item, 1) + primary)
        meta[b"iref"] = meta.get(b"iref", bytes(4)) + reference
        places.append((item, end, len(content)))
        end += len(content)
    meta[b"iinf"] = struct.pack(">IH", 0, len(places)) + meta[b"iinf"][6:]

    def meta_box(shift: int) -> bytes:
        rows = (struct.pack(">HHHII", item, 0, 1, at + shift, size) for item, at, size in places)
        tables = meta | {b"iloc": struct.pack(">IBxH", 0, 0x44, len(places)) + b"".join(rows)}
        return box(b"meta", bytes(4) + b"".join(box(*table) for table in tables.items()))

    growth = len(meta_box(0)) - len(top[b"meta"]) - 8
    media = box(b"mdat", b"".join([top[b"mdat"], *items.values()]))
    return box(b"ftyp", top[b"ftyp"]) + meta_box(growth) + media
