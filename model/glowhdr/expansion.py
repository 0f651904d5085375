"""A classic operator's gain: curves of the pixel's own luminance, weighted by small maps."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from glowhdr.arrays import HALF_VALUES, LN2, Array, to_half
from glowhdr.primaries import LUMA

# A curve has one value for each half float from 0 to 1.
LEVELS = HALF_VALUES[: 0x3C00 + 1]
_LEAST_GAIN = 2.0**-14


@dataclass(frozen=True, eq=False)
class Expansion:
    """gain = curves[0](Y) + the sum over k of maps[k] * curves[k + 1](Y), for all channels."""

    curves: Array  # float32 [n + 1, len(LEVELS)]
    maps: Array  # float16 [n, h, w], 0 or more; each spans the upright frame
    peak_stops: float  # of the result's brightest point, above white

    @cached_property
    def stops_range(self) -> tuple[float, float]:
        """No pixel's gain is outside it."""
        # Half floats of 0 or more sort as their bits do, and numpy compares those far faster.
        tops = self.maps.view(np.uint16).max((1, 2), initial=0).view(np.float16)
        swings = self.curves[1:] * tops[:, None]
        lowest = (self.curves[0] + swings.clip(max=0).sum(0)).min()
        highest = (self.curves[0] + swings.clip(min=0).sum(0)).max()
        low, high = np.log2(np.maximum([lowest, highest], _LEAST_GAIN))
        return min(0.0, float(low)), max(0.0, float(high))

    def stops(self, luminance: Array, maps: list[Array]) -> Array:
        """float32 [h, w], from the luminance and the maps at the same pixels."""
        levels = to_half(luminance).view(np.uint16)
        gain: Array = cv2.LUT(levels, self._tables[0])
        for plane, table in zip(maps, self._tables[1:], strict=True):
            gain += plane * cv2.LUT(levels, table)
        return cv2.log(gain.clip(_LEAST_GAIN, out=gain)) / LN2

    @cached_property
    def _tables(self) -> Array:
        """The curves over all half floats."""
        nearest = HALF_VALUES.clip(0, 1).astype(np.float16).view(np.uint16) & 0x7FFF
        return self.curves.take(nearest, axis=1)


def luminance_of(light: Array, to_rec709: Array) -> Array:
    """[h, w], from linear light in a file's own primaries."""
    return cv2.transform(light, (LUMA @ to_rec709)[None])
