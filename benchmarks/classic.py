"""Each classic operator from a JPEG to an EXR, against only decoding and writing.

python -m benchmarks.classic [--photo PHOTO] [--megapixels N] [--rounds N]
"""

import argparse
import tempfile
from functools import partial
from pathlib import Path
from typing import get_args

import glowhdr
from benchmarks.measure import floor, in_turn, make_photo
from glowhdr.options import ClassicName


def convert(photo: Path, method: str) -> None:
    glowhdr.reconstruct(photo, method=method)[0].save(photo.with_suffix(".exr"), overwrite=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photo", type=Path, help="enlarged to the size; by default a made-up one")
    parser.add_argument("--megapixels", type=float, default=24)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    methods = get_args(ClassicName)
    with tempfile.TemporaryDirectory() as folder:
        photo = make_photo(Path(folder, "photo.jpg"), arguments.megapixels, arguments.photo)
        works = (partial(convert, photo, method) for method in methods)
        least, *times = in_turn(arguments.rounds, partial(floor, photo), *works)
    print(f"floor: {least:.2f} s")
    for method, time in zip(methods, times, strict=True):
        target = 10 if method == "wang" else 4
        print(f"{method}: {time:.2f} s, {time / least:.1f} x the floor (target {target})")


if __name__ == "__main__":
    main()
