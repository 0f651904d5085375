"""A prior's file: safetensors, with a JSON description under the metadata key `glowhdr`."""

import json
import zlib
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from glowhdr.errors import PriorError
from glowhdr.files import write_whole
from glowhdr.priors.architecture import Architecture

FORMAT_VERSION = 1
SUFFIX = ".safetensors"

Tensors = Mapping[str, NDArray[Any]]
Stamp = tuple[int, int, int, int]


def write_prior(path: Path, architecture: Architecture, tensors: Tensors) -> None:
    """Store a generator's weights as half floats."""
    halves = {name: np.ascontiguousarray(t, np.float16) for name, t in tensors.items()}
    description = {
        "format": FORMAT_VERSION,
        "architecture": asdict(architecture),
        "crc32": _checksum(halves),
    }
    write_whole(path, save(halves, {"glowhdr": json.dumps(description)}))


def read_prior(path: Path) -> tuple[Architecture, Tensors]:
    """Raises a `PriorError` that gives the prior's name, and never its path."""
    try:
        with safe_open(path, "numpy") as file:
            description = json.loads((file.metadata() or {})["glowhdr"])
            newer = description["format"] > FORMAT_VERSION
            tensors = {} if newer else {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        if not newer:
            shape = description["architecture"]
            architecture = Architecture(**shape | {"widths": tuple(shape["widths"])})
            if description["crc32"] != _checksum(tensors):
                raise ValueError("wrong checksum")
            return architecture, tensors
    except OSError:
        raise PriorError(f"The prior '{path.stem}' can't be read.") from None
    except (SafetensorError, KeyError, TypeError, ValueError):
        raise damaged(path.stem) from None
    raise PriorError(f"The prior '{path.stem}' is in a newer format. Upgrade GlowHDR to use it.")


def damaged(name: str) -> PriorError:
    return PriorError(f"The prior '{name}' is damaged, or was not made by `glowhdr train`.")


def stamp(path: Path) -> Stamp:
    """Changes when the file is replaced or rewritten, so it can key a cache."""
    try:
        status = path.stat()
    except OSError:
        raise PriorError(f"The prior '{path.stem}' can't be read.") from None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _checksum(tensors: Tensors) -> int:
    crc = 0
    for name in sorted(tensors):
        crc = zlib.crc32(tensors[name].data, zlib.crc32(name.encode(), crc))
    return crc
