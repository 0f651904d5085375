"""Down to a network's working size, and from its answer back up to a gain map."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import cv2
import numpy as np

from glowhdr.arrays import Array, channel_max, in_parallel, shrink, smoothstep
from glowhdr.arrays import to_half
from glowhdr.photo.photo import Photo
from glowhdr.transfer import srgb_encode

P = dict(area=108_000, boost=0.5, mixed=0.1, eps=0.01, la=0.5, lb=0.5, pl=0.9, ph=0.97, fall=0.25)
_MAP_AREA = 1_000_000


@dataclass(frozen=True)
class _Survey:
    """The photo at the gain map's size, as float32 [h, w, 3]."""

    light: Array  # linear, 1 at the photo's white
    clipped: Array  # the share of each cell


_SURVEYS: WeakKeyDictionary[Photo, _Survey] = WeakKeyDictionary()


def _survey(photo: Photo) -> _Survey:
    if photo not in _SURVEYS:
        height, width = photo.height, photo.width
        while height * width > _MAP_AREA:
            height, width = max(1, height // 2), max(1, width // 2)
        planes = [photo.visible, photo.clipping.weights]
        codes, weights = in_parallel(lambda plane: shrink(plane, height, width), planes)
        curves = photo.colour.curves
        white = curves[np.multiply(photo.white, len(curves) // 255), 0, range(3)]
        light = cv2.LUT(codes, np.minimum(curves / np.maximum(white, 1e-3), 1))
        clipped = cv2.multiply(weights[..., :3].copy(), 1 / 255, dtype=cv2.CV_32F)
        _SURVEYS[photo] = _Survey(light, weights[..., :3] * np.float32(1 / 255))
    return _SURVEYS[photo]


def working_size(photo: Photo) -> tuple[int, int]:
    scale = (P["area"] / (photo.height * photo.width)) ** 0.5
    height, width = (
        int(np.clip(round(n * scale / 32), 2, 48)) * 32 for n in photo.pixels.shape[:2]
    )
    return height, width


def _resize(image: Array, height: int, width: int) -> Array:
    if image.shape[0] >= height and image.shape[1] >= width:
        return shrink(image, height, width)
    return cv2.resize(image, (width, height), interpolation=cv2.INTER_LINEAR)


def working_picture(photo: Photo, size: tuple[int, int] | None = None) -> Array:
    """float32 [h, w, 3], sRGB-encoded, 1 at the photo's white."""
    survey, size = _survey(photo), size or working_size(photo)
    # A clipped pixel is brighter than white, so it counts for more, and small lights survive.
    light = _resize(survey.light + survey.clipped**2 * P["boost"], *size)
    return srgb_encode(light.clip(0, 1)).astype(np.float32)


def lift(photo: Photo, picture: Array, stops: Array) -> list[Array]:
    survey = _survey(photo)
    size = picture.shape[:2]
    height, width = survey.light.shape[:2]
    plain = srgb_encode(_resize(survey.light, *size))
    ramp = ((picture - 0.94) / 0.04).clip(0, 1)
    trust = smoothstep(plain, P["pl"], P["ph"]) + P["mixed"] * ramp
    surround = cv2.GaussianBlur(_resize(survey.light, *size), (0, 0), 1.5)
    lights = P["la"] * -(np.log2(surround.clip(0.03, 1)) ** 1)
    maps = []
    for draw in stops:
        total, weight = draw * ramp * trust, trust
        t, w = total.copy(), weight.copy()
        for i, sigma in enumerate((1, 3)):
            f = P["fall"] ** (i + 1)
            t += f * cv2.GaussianBlur(total, (0, 0), sigma)
            w += f * cv2.GaussianBlur(weight, (0, 0), sigma)
        filled = (t + P["eps"] * lights) / (w + P["eps"])
        up = cv2.resize(
            filled.astype(np.float32), (width, height), interpolation=cv2.INTER_CUBIC
        ).clip(0, 15)
        near = cv2.dilate(channel_max(survey.clipped), np.ones((5, 5), np.uint8)) > 0
        maps.append(to_half(up * near[..., None]))
    return maps
