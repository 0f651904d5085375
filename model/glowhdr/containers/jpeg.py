"""A JPEG as its list of segments."""

import re
import struct
from dataclasses import dataclass

START, END = b"\xff\xd8", b"\xff\xd9"
APP0, APP1, APP2, APP14, COMMENT = 0xE0, 0xE1, 0xE2, 0xEE, 0xFE
SCAN, PROGRESSIVE_FRAME = 0xDA, 0xC2

JFIF = b"JFIF\0"
EXIF = b"Exif\0\0"
XMP = b"http://ns.adobe.com/xap/1.0/\0"
ICC = b"ICC_PROFILE\0"
MPF = b"MPF\0"
ISO_GAIN_MAP = b"urn:iso:std:iso:ts:21496:-1\0"

# Stuffed zeros, restarts and fill bytes also follow 0xFF, and are no markers of a segment.
_MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd8\xff]")
_MOST_SEGMENTS = 20_000


@dataclass(frozen=True)
class Segment:
    marker: int
    offset: int  # of the payload, in the file
    payload: memoryview
    raw: memoryview  # with its marker, and a scan with its coded data

    @property
    def is_metadata(self) -> bool:
        return self.marker >> 4 == 0xE or self.marker == COMMENT

    def holds(self, signature: bytes) -> bool:
        return self.is_metadata and self.payload[: len(signature)] == signature


@dataclass(frozen=True)
class Jpeg:
    """The first picture of a file; an MPO or a gain-map JPEG has more behind it."""

    segments: list[Segment]
    has_end: bool

    def find(self, signature: bytes) -> bytes | None:
        """What follows the signature in the first segment that has it."""
        found = next((s for s in self.segments if s.holds(signature)), None)
        return bytes(found.payload[len(signature) :]) if found else None

    def count_scans(self) -> int:
        return sum(segment.marker == SCAN for segment in self.segments)

    def lacks_scans(self) -> bool:
        """Whether a progressive picture stops before each coefficient has its last bit."""
        frame = next((s.payload for s in self.segments if s.marker == PROGRESSIVE_FRAME), None)
        if frame is None:
            return False
        due = {(component, k) for component in frame[6::3] for k in range(64)}
        for scan in (s.payload for s in self.segments if s.marker == SCAN and len(s.payload) > 3):
            if scan[-1] & 0xF == 0:
                due -= {(c, k) for c in scan[1:-3:2] for k in range(scan[-3], scan[-2] + 1)}
        return bool(due)


def parse(data: bytes) -> Jpeg:
    view, segments = memoryview(data), list[Segment]()
    found = _MARKER.search(data, 2)
    while found and found.group() != END and len(segments) < _MOST_SEGMENTS:
        start, marker = found.start(), found.group()[1]
        end = start + 2 + max(2, int.from_bytes(data[start + 2 : start + 4]))
        found = _MARKER.search(data, end)
        stop = end if marker != SCAN else found.start() if found else len(data)
        segments.append(Segment(marker, start + 4, view[start + 4 : end], view[start:stop]))
    return Jpeg(segments, has_end=found is not None and found.group() == END)


def segment(marker: int, payload: bytes) -> bytes:
    return struct.pack(">BBH", 0xFF, marker, len(payload) + 2) + payload
