"""Photo times gain, tile by tile. Most tiles hold nothing clipped, and cost one table look-up."""

from collections.abc import Callable, Iterator
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import DTypeLike

from glowhdr.arrays import (
    LN2,
    THREADS,
    Array,
    channel_max,
    channel_min,
    from_half,
    in_parallel,
    shrink,
    spans,
    to_half,
)
from glowhdr.expansion import Expansion, luminance_of
from glowhdr.gainmap import GainMap
from glowhdr.options import Response
from glowhdr.photo.clipping import TILE
from glowhdr.photo.photo import Photo, Region
from glowhdr.transfer import camera_decode

Tile = tuple[slice, slice]

HALF_MAX = 65504


def response_curves(photo: Photo, response: Response) -> Array:
    """The table from the photo's codes to linear light."""
    curves = photo.colour.curves
    if response == "camera":
        return camera_decode(np.linspace(0, 1, len(curves))).astype(np.float32)
    # One table for all channels is the faster look-up.
    return curves[..., :1].copy() if (curves == curves[..., :1]).all() else curves


class Composite:
    """One view of one candidate. With no gain map, it is the photo as it came."""

    def __init__(
        self,
        photo: Photo,
        gain_map: GainMap | None = None,
        *,
        strength: float = 1,
        keep: Array | None = None,
        region: Region | None = None,
        width: int | None = None,
    ) -> None:
        self.photo, self.view = photo, photo.view(region, width)
        self.height, self.width = map(int, self.view.pixels.shape[:2])
        self._gain_map, self._strength, self._keep = gain_map, strength, keep
        self._rebuilt_peak = gain_map.peak_stops * strength if gain_map else 0
        self._curves = response_curves(
            photo, gain_map.provenance.response if gain_map else "profile"
        )
        self._expansion = gain_map.expansion if gain_map and strength else None
        # No pixel's gain is lower. Only a classic operator darkens.
        self.lowest_stops = 0.0
        if self._expansion:
            self.lowest_stops, self._rebuilt_peak = (
                strength * stops for stops in self._expansion.stops_range
            )

    def radiance(self, dtype: DTypeLike = np.float32, rows: slice | None = None) -> Array:
        """Linear Rec.709, [h, w, 3], in float32 or float16. 1 is the photo's white."""
        is_half = np.dtype(dtype) == np.float16
        plain = self._curves.astype(dtype)

        def paint(tile: Tile, out: Array) -> None:
            stops = self.stops(tile)
            if stops is None and self.photo.colour.matrix is None:
                cv2.LUT(self.view.pixels[tile], plain, out)
            else:
                light = self.light(tile, stops, self.photo.colour.matrix)
                out[:] = to_half(light) if is_half else light

        return self.render(paint, dtype, rows)

    def premultiplied(self, dtype: DTypeLike, rows: slice | None = None) -> Array:
        """The radiance; if the photo has alpha, times that, and with it as a fourth channel."""
        if self.view.alpha is None:
            return self.radiance(dtype, rows)

        def paint(tile: Tile, out: Array) -> None:
            light = self.light(tile, self.stops(tile), self.photo.colour.matrix)
            covered = cv2.cvtColor(light, cv2.COLOR_RGB2RGBA) * self.opacity(tile)
            out[:] = to_half(covered) if out.dtype == np.float16 else covered

        return self.render(paint, dtype, rows, channels=4)

    def opacity(self, tile: Tile) -> Array:
        """float32 [h, w, 1], or a plain 1 for an opaque photo."""
        alpha = self.view.alpha
        if alpha is None:
            return np.ones(1, np.float32)
        opacity: Array = alpha[tile][..., None] / np.float32(np.iinfo(alpha.dtype).max)
        return opacity

    @property
    def peak_stops(self) -> float:
        """No pixel's gain is higher."""
        return max(self._rebuilt_peak, self.photo.own_gain.peak_stops if self.photo.own_gain else 0)

    def overview_stops(self) -> Array:
        """float32 [h, w]: the gain of the brightest channel, over a thumbnail of the frame."""
        width = max(1, round(min(256, 256 * self.photo.width / self.photo.height)))
        small = Composite(
            self.photo, self._gain_map, strength=self._strength, keep=self._keep, width=width
        )
        stops = small.stops((slice(0, small.height), slice(0, small.width)))
        return np.zeros((1, 1), np.float32) if stops is None else channel_max(stops)

    def render(
        self,
        paint: Callable[[Tile, Array], None],
        dtype: DTypeLike,
        rows: slice | None = None,
        channels: int = 3,
    ) -> Array:
        """[rows, w, channels], of which `paint` fills each tile."""
        top, bottom, _ = (rows or slice(None)).indices(self.height)
        canvas = np.empty((bottom - top, self.width, channels), dtype)

        def paint_band(band: slice) -> None:
            for columns in spans(self.width, TILE[1]):
                paint((slice(top + band.start, top + band.stop), columns), canvas[band, columns])

        in_parallel(paint_band, spans(bottom - top, TILE[0]))
        return canvas

    def bands(self) -> Iterator[slice]:
        """Runs of rows, for a writer that need not hold the whole picture."""
        return iter(spans(self.height, TILE[0] * THREADS))

    def light(self, tile: Tile, stops: Array | None, matrix: Array | None) -> Array:
        """float32. Clipping happened in the file's channels, so the gain precedes the matrix."""
        light: Array = cv2.LUT(self.view.pixels[tile], self._curves)
        if stops is not None:
            light *= cv2.exp(stops * LN2)
        if matrix is not None:
            light = cv2.transform(light, matrix)
        may_overflow = self._rebuilt_peak > 12
        return light.clip(-HALF_MAX, HALF_MAX, out=light) if may_overflow else light

    def stops(self, tile: Tile) -> Array | None:
        """float32 [h, w, 3]: each pixel's gain. None where there is none."""
        if self._expansion:
            expanded, own = self._expanded_stops(self._expansion, tile), self._own_stops(tile)
            return expanded if own is None else cv2.max(expanded, own + expanded.clip(max=0))
        rebuilt, own = self._rebuilt_stops(tile), self._own_stops(tile)
        if rebuilt is None or own is None:
            return own if rebuilt is None else rebuilt
        return cv2.max(rebuilt, own)

    def _rebuilt_stops(self, tile: Tile) -> Array | None:
        weights = self.view.weights[tile]
        if not self._rebuilt_peak or not weights.any():
            return None
        parts = cv2.multiply(
            self._sample(self._parts, tile), weights, scale=self._strength / 255, dtype=cv2.CV_32F
        )
        stops: Array = cv2.cvtColor(parts, cv2.COLOR_RGBA2RGB)
        stops += cv2.cvtColor(cv2.extractChannel(parts, 3), cv2.COLOR_GRAY2RGB)
        return self._less_kept(stops, tile)

    def _expanded_stops(self, expansion: Expansion, tile: Tile) -> Array:
        luminance = luminance_of(self.light(tile, None, None), self.photo.colour.to_rec709)
        stops = expansion.stops(luminance, [self._sample(plane, tile) for plane in self._maps])
        return self._less_kept(cv2.cvtColor(stops * self._strength, cv2.COLOR_GRAY2RGB), tile)

    def _less_kept(self, stops: Array, tile: Tile) -> Array:
        if self._keep is not None:
            stops *= (1 - self._sample(self._keep, tile) * np.float32(1 / 255))[..., None]
        return stops

    def _own_stops(self, tile: Tile) -> Array | None:
        """The file's own gain, in full where it lifts a pixel past white. It fades out below
        that, so that midtones stay those of the ordinary picture."""
        own = self.photo.own_gain
        if own is None:
            return None
        stops = cv2.LUT(self._sample(own.codes, tile), own.stops)
        brightest = channel_max(self.light(tile, stops, None))
        under_white = cv2.log(brightest.clip(1e-6, 1)) / LN2
        faded: Array = np.maximum(stops + under_white[..., None], 0)
        return faded

    @cached_property
    def _parts(self) -> Array:
        """The gain as float32 [h, w, 4]: each channel's excess, and what all three share.

        Only the excess follows a single channel's noise, so noise can't turn into colour.
        """
        assert self._gain_map
        stops = self._no_finer_than_view(from_half(self._gain_map.stops))
        common = channel_min(stops)
        return cv2.merge([*(channel - common for channel in cv2.split(stops)), common])

    @cached_property
    def _maps(self) -> list[Array]:
        assert self._expansion
        return [self._no_finer_than_view(from_half(plane)) for plane in self._expansion.maps]

    def _no_finer_than_view(self, plane: Array) -> Array:
        if self.view.region[2] == self.photo.width and self.width < plane.shape[1]:
            return shrink(plane, max(1, len(plane) * self.width // plane.shape[1]), self.width)
        return plane

    def _sample(self, plane: Array, tile: Tile) -> Array:
        """A map that spans the frame, interpolated at the tile's pixels."""
        x, y, columns, rows = self.view.region
        across = _axis(tile[1], x, columns / self.width, plane.shape[1] / self.photo.width)
        down = _axis(tile[0], y, rows / self.height, plane.shape[0] / self.photo.height)
        return cv2.warpAffine(
            plane[down[0], across[0]],
            np.array([[across[1], 0, across[2]], [0, down[1], down[2]]]),
            (tile[1].stop - tile[1].start, tile[0].stop - tile[0].start),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )


def _axis(span: slice, origin: int, zoom: float, density: float) -> tuple[slice, float, float]:
    """The part of a map that a tile needs, the step in it, and the first pixel's place in it."""
    step = zoom * density
    first = (origin + (span.start + 0.5) * zoom) * density - 0.5
    start = max(0, int(first))
    return slice(start, int(first + step * (span.stop - span.start)) + 2), step, first - start
