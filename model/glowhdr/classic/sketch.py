"""What an operator sees of a photo, and how it states its answer."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from glowhdr.arrays import Array, fitted, in_parallel, resize, shrink, spans, to_8_bits
from glowhdr.compose import response_curves
from glowhdr.expansion import LEVELS, Expansion, luminance_of
from glowhdr.options import Response
from glowhdr.photo.photo import Photo

_MOST_PIXELS = 1920 * 1280
_BAND_ROWS = 32
_SATURATION_DEPTH = 5  # codes under white: 250 of 255


@dataclass(frozen=True)
class Sketch:
    """A photo's luminance, at about the size for which the operators were published."""

    luminance: Array  # float32 [h, w], linear, 0 to 1
    saturated: Array  # float32 [h, w]: the share of pixels with a channel at white
    darkest: float  # these two at full size
    brightest: float

    @classmethod
    def of(cls, photo: Photo, response: Response) -> Self:
        height, width = fitted((photo.height, photo.width), _MOST_PIXELS)
        curves, zoom = response_curves(photo, response), photo.height / height
        visible, limit = photo.visible, np.array(photo.white, float) - _SATURATION_DEPTH

        def reduce(rows: slice) -> tuple[Array, Array, float, float]:
            codes = visible[round(rows.start * zoom) : round(rows.stop * zoom)]
            luminance = luminance_of(cv2.LUT(codes, curves), photo.colour.to_rec709)
            saturated = cv2.bitwise_not(cv2.inRange(to_8_bits(codes), np.zeros(3), limit))
            size = rows.stop - rows.start, width
            # As the curves will see them, so that the extremes meet the curves' ends.
            low, high = np.array(cv2.minMaxLoc(luminance)[:2], np.float16).clip(0, 1).tolist()
            return shrink(luminance, *size).clip(0, 1), shrink(saturated, *size), low, high

        bands = in_parallel(reduce, spans(height, _BAND_ROWS))
        luminance, saturated, lows, highs = zip(*bands, strict=True)
        share = np.vstack(saturated) * np.float32(1 / 255)
        return cls(np.vstack(luminance), share, min(lows), max(highs))

    def luminance_at(self, pixels: int) -> Array:
        """With at most so many pixels."""
        return resize(self.luminance, *fitted(self.luminance.shape, pixels))

    def expansion(self, base: Array, *terms: tuple[Array, Array]) -> Expansion:
        """The new luminance is `base` plus each term's map times its curve, all over `LEVELS`."""
        terms = tuple(term for term in terms if term[0].any())
        curves = np.stack([base, *(curve for _, curve in terms)])
        curves[:, 1:] /= LEVELS[1:]
        curves[:, 0] = curves[:, 1]
        # The photo holds nothing past its extremes, and a gain there would only mislead exports.
        held = LEVELS.searchsorted([self.darkest, self.brightest])
        curves = curves[:, np.arange(len(LEVELS)).clip(*held)].astype(np.float32)
        planes = [plane.clip(0) for plane, _ in terms]
        maps = np.array(planes, np.float16) if terms else np.zeros((0, 1, 1), np.float16)

        luminance = resize(self.luminance, *maps.shape[1:])
        expanded = luminance * np.exp2(Expansion(curves, maps, 0).stops(luminance, planes))
        peak = max(1, expanded.max(), curves[0, -1] * self.brightest)
        return Expansion(curves, maps, round(float(np.log2(peak)), 2))
