"""An ordinary sRGB JPEG of a candidate, for screens that show no HDR."""

from pathlib import Path

import cv2
import numpy as np

from glowhdr.arrays import HALF_VALUES, Array, channel_max, look_up
from glowhdr.compose import Composite, Tile
from glowhdr.containers import jpeg
from glowhdr.export import plain_jpeg
from glowhdr.export.credits import Credits
from glowhdr.export.limits import check_sides
from glowhdr.options import ExportOptions
from glowhdr.primaries import REC709

_KNEE = 0.3  # linear light; all that is darker stays as it is
_HIGHEST_PEAK = 32  # Past this a light may burn out, so that the sky round it keeps its contrast.


def write(composite: Composite, credits: Credits, options: ExportOptions, path: Path) -> None:
    path.write_bytes(encode_preview(composite, credits, None))


def encode_preview(composite: Composite, credits: Credits, ev: float | None) -> bytes:
    check_sides(composite, "JPEG", plain_jpeg.LONGEST_SIDE)
    factors = _shoulder(_peak(composite)) if ev is None else None

    def paint(tile: Tile, out: Array) -> None:
        light = composite.light(tile, composite.stops(tile), composite.photo.colour.matrix)
        if factors is None:
            light *= 2 ** (ev or 0)
        else:
            # One factor for all three channels keeps the hue.
            light *= cv2.cvtColor(look_up(channel_max(light), factors), cv2.COLOR_GRAY2RGB)
        out[:] = look_up(plain_jpeg.on_white(light, composite, tile), plain_jpeg.SRGB_CODES)

    parts = [
        jpeg.START,
        plain_jpeg.exif_segment(credits),
        plain_jpeg.xmp_segment(credits.xmp()),
        plain_jpeg.profile_segment(REC709),
        plain_jpeg.encode(composite.render(paint, np.uint8), quality=93),
    ]
    return b"".join(parts)


def _peak(composite: Composite) -> float:
    """The light that becomes white. Taken from the whole frame, so that every size looks alike."""
    gains = composite.overview_stops()
    lifted = gains[gains > 0.05]
    # A few glints are no reason to dim a whole picture.
    spared = max(0.01 * lifted.size, 0.0005 * gains.size)
    if lifted.size <= spared:
        return 1
    return min(_HIGHEST_PEAK, 2 ** float(np.quantile(lifted, 1 - spared / lifted.size)))


def _shoulder(peak: float) -> Array:
    """For each half float, the factor of a curve that leaves the knee at slope 1, and rises
    logarithmically to 1 at the peak."""
    bends = np.geomspace(1e-4, 100, 1000)
    reached = _KNEE + np.log1p(bends * (peak - _KNEE)) / bends
    bend = bends[np.abs(reached - 1).argmin()]
    light = np.maximum(HALF_VALUES, _KNEE)
    factors: Array = (_KNEE + np.log1p(bend * (light - _KNEE)) / bend) / light
    return factors.astype(np.float32)
