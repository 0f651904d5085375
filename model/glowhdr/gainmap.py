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
from glowhdr.expansion import Expansion
from glowhdr.options import Response

# 2 added the expansion. A map without one is still written as 1, which every release reads.
FORMAT_VERSION = 2


@dataclass(frozen=True)
class Provenance:
    method: str
    prior: str
    weights: str  # the prior's SHA-256
    seed: int
    index: int
    response: Response


@dataclass(frozen=True)
class ClassicProvenance(Provenance):
    """Its prior and weights are empty."""

    peak: float  # the option `peak_stops`


@dataclass(frozen=True, eq=False)
class GainMap:
    # float16 [h, w, 3]: stops above the clip level, in the file's own channels. It spans the
    # upright frame at any size, and acts only on clipped pixels.
    stops: Array
    provenance: Provenance
    # A classic operator's gain. It takes the place of `stops`, and may act on any pixel.
    expansion: Expansion | None = None

    @property
    def peak_stops(self) -> float:
        if self.expansion:
            return self.expansion.peak_stops
        # Half floats of 0 or more sort as their bits do, and numpy compares those far faster.
        return round(float(self.stops.view(np.uint16).max().view(np.float16)), 2)

    def to_bytes(self) -> bytes:
        """Zstandard around safetensors that hold `stops`, a JSON `description`, and an
        expansion's `curves`, `maps` and `peak_stops`."""
        version = FORMAT_VERSION if self.expansion else 1
        description = json.dumps({"format_version": version} | asdict(self.provenance))
        tensors = {
            "stops": self.stops,
            "description": np.frombuffer(description.encode(), np.uint8),
        }
        if self.expansion:
            tensors |= {
                "curves": np.ascontiguousarray(self.expansion.curves),
                "maps": np.ascontiguousarray(self.expansion.maps),
                "peak_stops": np.array([self.expansion.peak_stops]),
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
        if "curves" not in tensors:
            return cls(tensors["stops"], Provenance(**description))
        expansion = Expansion(tensors["curves"], tensors["maps"], tensors["peak_stops"].item())
        return cls(tensors["stops"], ClassicProvenance(**description), expansion)
