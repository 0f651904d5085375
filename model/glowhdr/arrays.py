"""Array types, and the few array tools that the whole library shares."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import cv2
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Item = TypeVar("Item")
Output = TypeVar("Output")

LN2 = 0.6931471805599453
# Past this, threads that drive small OpenCV calls only queue for the interpreter's lock.
THREADS = min(8, os.cpu_count() or 1)
# Every half float, in the order of its bits; a function of them is a table for `look_up`.
with np.errstate(invalid="ignore"):
    HALF_VALUES = np.nan_to_num(np.arange(65536, dtype=np.uint16).view(np.float16)).astype(float)


def in_parallel(work: Callable[[Item], Output], items: Iterable[Item]) -> list[Output]:
    with ThreadPoolExecutor(THREADS) as pool:
        return list(pool.map(work, items))


def spans(length: int, step: int) -> list[slice]:
    return [slice(start, min(start + step, length)) for start in range(0, length, step)]


def shrink(image: Array, height: int, width: int) -> Array:
    """The mean over each new pixel's area."""
    # OpenCV halves several times faster than it shrinks by any other factor.
    while image.shape[0] >= 2 * height and image.shape[1] >= 2 * width:
        if min(image.shape[:2]) < 512 and (image.shape[0] | image.shape[1]) & 1:
            break  # An odd last row is dropped below, which would shift a small picture.
        rows, columns = image.shape[0] // 2, image.shape[1] // 2
        even = image[: 2 * rows, : 2 * columns]
        image = cv2.resize(even, (columns, rows), interpolation=cv2.INTER_AREA)
    if image.shape[:2] == (height, width):
        return image
    return cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA)


def resize(image: Array, height: int, width: int, *, cubic: bool = False) -> Array:
    image = shrink(image, min(height, image.shape[0]), min(width, image.shape[1]))
    return cv2.resize(
        image, (width, height), interpolation=cv2.INTER_CUBIC if cubic else cv2.INTER_LINEAR
    )


def fitted(shape: tuple[int, ...], pixels: int) -> tuple[int, int]:
    """The same shape with at most about so many pixels."""
    scale = min(1, (pixels / (shape[0] * shape[1])) ** 0.5)
    return max(1, round(shape[0] * scale)), max(1, round(shape[1] * scale))


def thinned(image: Array, count: int) -> Array:
    """About `count` of the pixels, on a grid."""
    step = max(1, round((image.shape[0] * image.shape[1] / count) ** 0.5))
    return np.ascontiguousarray(image[::step, ::step])


def blur(image: Array, sigma: float) -> Array:
    """Gaussian. A wide one is done at a smaller size."""
    if sigma <= 4:
        return cv2.GaussianBlur(image, (0, 0), sigma)
    height, width = (max(1, round(2 * side / sigma)) for side in image.shape[:2])
    return resize(blur(shrink(image, height, width), 2), *image.shape[:2])


def channel_max(image: Array) -> Array:
    """[h, w, 3] to [h, w]; many times faster than numpy's reduction over so short an axis."""
    red, green, blue = cv2.split(image)
    return cv2.max(cv2.max(red, green), blue)


def channel_min(image: Array) -> Array:
    red, green, blue = cv2.split(image)
    return cv2.min(cv2.min(red, green), blue)


def to_8_bits(codes: Array) -> Array:
    return codes if codes.itemsize == 1 else cv2.convertScaleAbs(codes, alpha=1 / 257)


def smoothstep(values: Array, low: float | Array, high: float | Array) -> Array:
    """0 up to `low`, 1 from `high`, and no kink at either."""
    ramp = ((values - low) / (high - low)).clip(0, 1)
    eased: Array = ramp * ramp * (3 - 2 * ramp)
    return eased


def to_half(values: Array) -> Array:
    """OpenCV converts with the processor's own instruction, several times faster than numpy."""
    return cv2.addWeighted(values, 1, values, 0, 0, dtype=cv2.CV_16F)


def from_half(values: Array) -> Array:
    return cv2.addWeighted(values, 1, values, 0, 0, dtype=cv2.CV_32F)


def look_up(values: Array, table: Array) -> Array:
    """Any function of float32 values, at the speed of a table over `HALF_VALUES`."""
    return cv2.LUT(to_half(values).view(np.uint16), table)
