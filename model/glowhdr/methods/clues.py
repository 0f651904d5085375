"""What a clipped panorama still tells of the light that it lost."""

from functools import lru_cache

import cv2
import numpy as np

from glowhdr.arrays import Array, channel_max, channel_min
from glowhdr.primaries import LUMA

GRID = (256, 512)


@lru_cache(maxsize=2)  # the grid, and the last panorama
def rays(height: int, width: int) -> tuple[Array, Array]:
    """Each cell's direction, [h, w, 3] with y up, and its share of the sphere, [h, w]."""
    polar, around = np.meshgrid(
        (np.arange(height) + 0.5) * np.pi / height,
        (np.arange(width) + 0.5) * 2 * np.pi / width,
        indexing="ij",
    )
    ring = np.sin(polar)
    directions = np.stack([ring * np.cos(around), np.cos(polar), ring * np.sin(around)], -1)
    return directions.astype(np.float32), (ring / ring.sum()).astype(np.float32)


def clues(light: Array, gained: Array, sun: Array) -> Array:
    """From linear light and the luminance that the network added to it, both on `GRID`, and the
    direction of the strongest source."""
    scene = _Scene(light)
    seen = [*scene.of_sun(sun), *scene.of_lamps(), *scene.of_balance()]
    return np.array([*seen, *scene.of_network(gained, sun)])


class _Scene:
    def __init__(self, light: Array) -> None:
        self.directions, self.areas = rays(*GRID)
        self.up = np.ascontiguousarray(self.directions[..., 1])
        self.sky, self.ground, self.sphere = self.up > 0.25, self.up < -0.15, self.up < 2
        self.luma = light @ LUMA + 1e-3
        self.stops = np.log2(self.luma)
        self.blue = np.log2((light[..., 2] + 1e-3) / (light[..., 0] + 1e-3))
        self.relief = np.abs(self.stops - cv2.blur(self.stops, (9, 9)))
        self.white, self.clipped = channel_min(light) > 0.95, channel_max(light) > 0.97

    def of_sun(self, sun: Array) -> list[float]:
        """A clear sky darkens and turns blue evenly away from the sun; cloud is patchy and grey."""
        mean, luma, blue, up, white = self.mean, self.luma, self.blue, self.up, self.white
        toward = self.directions @ sun
        far_sky, sky_light = self.sky & (toward < 0.5), mean(luma, self.sky)
        glow = (up > 0.1) & (toward > 0.6) & ~white
        angle = np.arccos(toward.clip(-1, 1))

        def evenness(values: Array) -> float:
            a, b = (v[glow] - mean(v, glow) for v in (angle, values))
            return float(a @ b / np.sqrt((a @ a) * (b @ b) + 1e-6))

        aureole, behind = (up > 0) & (toward > 0.85), (np.abs(up - 0.05) < 0.2) & (toward < 0)
        return [
            evenness(self.stops),
            evenness(blue),
            min(mean(np.abs(blue), far_sky), 1),
            np.clip(mean(blue, far_sky) - mean(blue, self.ground), 0, 2),
            mean(blue, far_sky),
            sun[1],
            self.area(white & (toward > 0.85)) / self.area(white),
            mean(white, toward > 0.99),
            np.log2(mean(self.relief, aureole) + 0.003),
            *(
                np.log2(mean(luma, part) / sky_light + 1e-3)
                for part in (aureole & (toward < 0.97), far_sky, behind)
            ),
        ]

    def of_lamps(self) -> list[float]:
        """Lamps and windows are many, small and sharp, and stand in dark surroundings."""
        mean, area, white = self.mean, self.area, self.white
        sizes = cv2.connectedComponentsWithStats(white.view(np.uint8))[2][1:, cv2.CC_STAT_AREA]
        edge, near, around, far = (_grown(white, side) for side in (3, 5, 11, 31))
        return [
            np.log2(1 + len(sizes)),
            np.log2(1 + (sizes > 6).sum()),
            sizes.max(initial=0) / max(1, sizes.sum()),
            area(_grown(~_grown(~white, 9), 9)) / area(white),
            np.log2(area(white)),
            np.log2(area(edge) / area(white)),
            area(white) / area(self.clipped | white),
            mean(self.up < -0.05, self.clipped),
            mean(self.up, white),
            *(mean(self.stops, ring) for ring in (near & ~white, around & ~near, far & ~around)),
            mean(self.blue, around & ~white),
            mean(np.log2(cv2.blur(self.luma, (41, 41))), white),
        ]

    def of_balance(self) -> list[float]:
        """Ground that outshines all that is seen above it was lit by something clipped."""
        mean, luma, stops, up = self.mean, self.luma, self.stops, self.up
        sky, ground, level = self.sky, self.ground, mean(self.stops, self.sphere)
        return [
            np.log2(mean(luma, ground) / mean(luma, sky)),
            np.log2(mean(luma, ground) / mean(2 * up * luma, up > 0)),
            mean(stops, sky) - mean(stops, ground),
            mean(stops, up > 0.7) - mean(stops, np.abs(up) < 0.2),
            np.log2(mean(luma, self.sphere)),
            level,
            mean((stops - level) ** 2, self.sphere) ** 0.5,
            stops[ground].std(),
            np.quantile(stops[ground][::7], 0.97),
            np.log2(cv2.blur(luma, (21, 21))[ground].max()),
            mean(self.blue, ground),
            mean(self.blue, self.sphere),
            np.log2(np.quantile(self.relief[sky][::7], 0.25) + 0.003),
            *(np.log2(mean(self.relief, part) + 0.003) for part in (sky, ground)),
        ]

    def of_network(self, gained: Array, sun: Array) -> list[float]:
        """It is too timid to be taken at its word, but knows a strong light from a weak one."""
        toward, energy = self.directions @ sun, gained * self.areas
        return [
            np.log2(energy.sum() / self.mean(self.luma, self.sphere) + 0.01),
            np.log2(gained[toward > 0.94].max() + 1),
            energy[toward > 0.995].sum() / (energy.sum() + 1e-9),
        ]

    def mean(self, values: Array, where: Array) -> float:
        weights = self.areas[where]
        return float(values[where] @ weights / (weights.sum() + 1e-9))

    def area(self, where: Array) -> float:
        return float(self.areas[where].sum()) + 1e-5


def _grown(mask: Array, side: int) -> Array:
    return cv2.dilate(mask.view(np.uint8), np.ones((side, side), np.uint8)) > 0
