"""What a method makes, and a job stores: a small map of the light that was lost."""

import json
from dataclasses import asdict, dataclass
from typing import Self

import imagecodecs
import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load, save

from glowhdr.arrays import Array
from glowhdr.errors import DamagedFileError, UnsupportedFileError
from glowhdr.options import Response

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Provenance:
    method: str
    prior: str
    weights: str  # the prior's SHA-256
    seed: int
    index: int
    response: Response


@dataclass(frozen=True, eq=False)
class GainMap:
    # float16 [h, w, 3]: stops above the clip level, in the file's own channels. It spans the
    # upright frame at any size, and acts only on clipped pixels.
    stops: Array
    provenance: Provenance

    @property
    def peak_stops(self) -> float:
        # Half floats of 0 or more sort as their bits do, and numpy compares those far faster.
        return round(float(self.stops.view(np.uint16).max().view(np.float16)), 2)

    def to_bytes(self) -> bytes:
        """Zstandard around safetensors that hold `stops` and a JSON `description`."""
        description = json.dumps({"format_version": FORMAT_VERSION} | asdict(self.provenance))
        tensors = {
            "stops": self.stops,
            "description": np.frombuffer(description.encode(), np.uint8),
        }
        return bytes(imagecodecs.zstd_encode(save(tensors), level=1))

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        try:
            tensors = load(bytes(imagecodecs.zstd_decode(data)))
            description = json.loads(tensors["description"].tobytes())
        except (RuntimeError, SafetensorError, KeyError, ValueError) as error:
            raise DamagedFileError("The stored gain map is damaged.") from error
        if description.pop("format_version") > FORMAT_VERSION:
            raise UnsupportedFileError("The gain map is from a later release. Upgrade GlowHDR.")
        return cls(tensors["stops"], Provenance(**description))
