"""The pictures in the docs: every method on a few scenes, or spheres under one panorama.

python -m benchmarks.side_by_side OUT.jpg SCENE.exr...
"""

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from glowhdr.arrays import Array
from glowhdr.evaluation import pictures
from glowhdr.evaluation.contenders import Contender, OwnMethod, Untouched
from glowhdr.evaluation.shots import Camera, Shot, shoot
from glowhdr.lighting import THREE_MATERIALS, lit_sphere
from glowhdr.methods import METHODS
from glowhdr.options import Options
from glowhdr.settings import LibrarySettings

HEIGHT, EV, COLUMNS = 180, -2, 5


def labelled(picture: Array, name: str) -> Array:
    image = Image.fromarray(picture)
    font = ImageFont.load_default(15)
    ImageDraw.Draw(image).text((6, HEIGHT - 22), name, "white", font, stroke_width=2, stroke_fill=0)
    return np.pad(np.asarray(image), [(1, 1), (1, 1), (0, 0)])


def panel(shot: Shot, contenders: Sequence[Contender]) -> Array:
    lights = {"truth": shot.truth} | {c.name: c.result(shot) for c in contenders}
    if shot.is_panorama:
        ev = pictures.sphere_exposure(lit_sphere(shot.truth, "diffuse", HEIGHT))
        shown = [
            pictures.sphere_row((lit_sphere(light, m, HEIGHT) for m in THREE_MATERIALS), ev)
            for light in lights.values()
        ]
        return np.vstack(list(map(labelled, shown, lights)))
    shown = [pictures.exposed(pictures.scaled_to(light, HEIGHT), EV) for light in lights.values()]
    tiles = list(map(labelled, shown, lights))
    return np.vstack([np.hstack(tiles[n : n + COLUMNS]) for n in range(0, len(tiles), COLUMNS)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("scenes", type=Path, nargs="+", help="all of one shape")
    parser.add_argument("--clipped", type=int, default=20)
    arguments = parser.parse_args()
    camera = Camera([arguments.clipped], whole=True)
    shots = [shot for path in arguments.scenes for shot in shoot(path, camera)]
    names = ["glowgan"] if shots[0].is_panorama else METHODS
    methods = (OwnMethod(Options.parse({"method": name}), LibrarySettings()) for name in names)
    contenders: list[Contender] = [Untouched(), *methods]
    sheet = np.vstack([panel(shot, contenders) for shot in shots])
    Image.fromarray(sheet).save(arguments.out, quality=85)


if __name__ == "__main__":
    main()
