"""Paints a cloudy sky from noise: a high veil and two decks of cloud, seen in perspective."""

from functools import cache

import cv2
import numpy as np

from glowhdr.arrays import LN2, Array, blur, resize, smoothstep

_TILE = 512
# Linear RGB for a unit of clear sky, of cloud in shade, and of cloud in the sun.
_COLOURS = np.array([[0.64, 0.8, 1.12], [0.92, 0.98, 1.1], [1.04, 1, 0.93]], np.float32).T
_DECKS = (1.6, 1.0)  # distances, the farthest first
_COARSE = 3  # Shadows are soft, so they are cast at a third of the size.


def paint_clouds(
    rows: int, columns: int, span: float, horizon: float, random: np.random.Generator
) -> Array:
    """Stops about 0, [rows, columns, 3]. `span` is the pixels that a wide lens's view would fill,
    and `horizon` a row."""
    height = np.maximum((horizon - np.arange(rows, dtype=np.float32)[:, None]) / span, -0.02)
    across = (np.arange(columns, dtype=np.float32) - columns / 2) / span
    # Gentler than a plane's true perspective, since real clouds show their sides from afar.
    nearness = height + 0.16
    ground: Array = cv2.merge([across / nearness**0.8, np.tile(2.6 / nearness**0.45, columns)])
    ground *= random.uniform(50, 95)

    def seen(texture: Array, scale: float) -> Array:
        place = cv2.transform(ground, np.c_[np.eye(2) * scale, random.random(2) * _TILE])
        return cv2.remap(texture, place, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)

    masses, puffs, wisps = _textures()
    cover, sunward = random.uniform(-0.7, 0.7), random.uniform(-0.8, 0.8)
    veil = 0.75 * smoothstep(seen(masses, 0.7) + 0.3 * seen(wisps, 1) + cover, -1.2, 2.4)
    clear, shade, lit = 1 - veil, 0.5 * veil, 0.9 * veil
    for distance in _DECKS:
        density = 0.9 * seen(masses, 0.8 * distance) + 0.55 * seen(puffs, 1.3 * distance)
        density += 0.16 * seen(wisps, 2.2 * distance) + cover
        # Some edges are crisp, and others fray.
        opacity = smoothstep(density, 0, 0.55 + 0.9 * smoothstep(seen(masses, distance), -1, 1))
        from_sky, from_sun = _lighting(density, span / distance, sunward)
        clear *= 1 - opacity
        shade += (from_sky - shade) * opacity
        lit += (from_sun - lit) * opacity
    haze = 0.9 * np.exp(-height.clip(0) / 0.06)
    parts = [clear * (1 - haze), shade + (0.6 - shade) * haze, lit + (0.65 - lit) * haze]
    stops: Array = cv2.log(blur(cv2.transform(cv2.merge(parts), _COLOURS), 0.6)) / LN2 - 0.25
    return stops


def _lighting(density: Array, span: float, sunward: float) -> tuple[Array, Array]:
    """Light from the sky and from the sun, each dimmed by the cloud that lies on its way."""

    def toward_sun(plane: Array, step: float) -> Array:
        shift = np.array([[1, 0, sunward * step], [0, 1, step]])
        return cv2.warpAffine(plane, shift, plane.shape[::-1], borderMode=cv2.BORDER_REFLECT)

    thickness = density.clip(0)
    coarse = resize(thickness, *(max(1, side // _COARSE) for side in density.shape))
    steps = np.array([0.004, 0.011, 0.025, 0.05]) * span / _COARSE
    depth = np.sum([toward_sun(blur(coarse, 0.35 * step), step) for step in steps], 0)
    smooth = blur(density, 0.0015 * span)
    slope = (smooth - toward_sun(smooth, 0.006 * span)).clip(-2, 2)
    from_sky = (0.55 + 0.25 * cv2.exp(-0.5 * thickness)) * (1 + 0.12 * slope)
    return from_sky, resize(1.5 * cv2.exp(-0.33 * depth), *density.shape) * (1 + 0.35 * slope)


@cache
def _textures() -> tuple[Array, Array, Array]:
    """Seamless tiles of unit variance: broad masses, round puffs, and fine wisps."""
    random = np.random.default_rng(1)
    puffs = np.sum([_cells(count, random) / count**0.7 for count in (8, 16, 32, 64, 128)], 0)
    return _fractal(4, 1.95, random), _standard(puffs), _fractal(14, 1.45, random)


def _fractal(lowest: float, falloff: float, random: np.random.Generator) -> Array:
    """Noise whose amplitude falls with a power of the frequency, from `lowest` waves a tile on."""
    waves = np.hypot(np.fft.fftfreq(_TILE)[:, None], np.fft.rfftfreq(_TILE)) * _TILE
    amplitude = waves**2 / (lowest**2 + waves**2) ** (1 + falloff / 2)
    return _standard(np.fft.irfft2(amplitude * np.exp(2j * np.pi * random.random(waves.shape))))


def _cells(count: int, random: np.random.Generator) -> Array:
    """Worley noise: domes round scattered points, about `count` to a side."""
    size = _TILE // count
    is_empty = np.pad(random.random((_TILE, _TILE)) > size**-2, size, "wrap")
    distance = cv2.distanceTransform(is_empty.view(np.uint8), cv2.DIST_L2, 5)
    domes: Array = -(np.minimum(distance[size:-size, size:-size] / size, 1) ** 1.6)
    return domes


def _standard(values: Array) -> Array:
    standard: Array = ((values - values.mean()) / values.std()).astype(np.float32)
    return standard
