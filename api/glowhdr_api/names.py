"""File names. An upload's is the caller's text, and never a path here."""

import re
import unicodedata
from pathlib import PurePosixPath

# Room for a suffix within the 255 bytes that file systems allow.
MAX_BYTES = 200


def upload_name(given: str | None) -> str:
    """Without folders, control characters or the marks that reverse text."""
    base = re.split(r"[/\\]", given or "")[-1]
    name = "".join(c for c in base if unicodedata.category(c) not in ("Cc", "Cf", "Cs")).strip()
    return name.encode()[:MAX_BYTES].decode(errors="ignore") or "photo"


def result_name(name: str, index: int, format: str, repeat: int = 1) -> str:
    """As `convert` names files, and valid on every system. `format` may be "preview"."""
    stem = re.sub(r'[<>:"|?*]', "_", PurePosixPath(name).stem).strip(". ") or "photo"
    parts = [stem if repeat == 1 else f"{stem} ({repeat})", *([str(index)] if index else [])]
    return ".".join([*parts, "preview.jpg" if format == "preview" else format])
