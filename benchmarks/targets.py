"""The default method's speed against its targets, each as a ratio or a difference in one run.

python -m benchmarks.targets [--photo PHOTO] [ROW...]
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import psutil

import glowhdr
from benchmarks.measure import floor, in_turn, make_photo, peak_memory, seconds
from tests.service import Service, serving


class Bench:
    def __init__(self, folder: Path, source: Path | None) -> None:
        self.folder, self._source = folder, source

    def photo(self, megapixels: float) -> Path:
        path = self.folder / f"{megapixels}.jpg"
        return path if path.exists() else make_photo(path, megapixels, self._source)

    def convert(self, photo: Path) -> None:
        glowhdr.reconstruct(photo, candidates=1)[0].save(self.folder / "a.exr", overwrite=True)

    def library(self) -> Iterator[str]:
        self.convert(self.photo(0.3))
        for megapixels in (24, 100):
            peak = peak_memory(partial(self.convert, self.photo(megapixels)), interval=0.005)
            yield f"{megapixels} MP: {peak / megapixels / 1e6:.1f} bytes a pixel (target 25)"
        photo = self.photo(24)
        ours, least = in_turn(7, partial(self.convert, photo), partial(floor, photo))
        yield f"24 MP to EXR: {ours:.2f} s, {ours / least:.2f} x the floor (target 2)"
        large, small = in_turn(3, *(partial(self.convert, self.photo(mp)) for mp in (100, 10)))
        yield f"100 MP: {large:.2f} s, {large / small:.1f} x the time of 10 MP (target 11)"

    def service(self) -> Iterator[str]:
        with serving(self.folder / "service") as service, ThreadPoolExecutor(4) as pool:

            def job(photo: Path, previews: bool) -> None:
                ended = service.submit(photo.read_bytes(), headers={"Prefer": "wait=60"})
                urls = [f"{c['urls']['preview']}?width=1280" for c in ended["candidates"]]
                for answer in pool.map(service.http.get, urls if previews else []):
                    answer.raise_for_status()

            job(self.photo(0.3), previews=True)
            photo = self.photo(24)
            works = (partial(job, photo, False), partial(job, photo, True), partial(floor, photo))
            ended, shown, least = in_turn(5, *works)
        yield f"24 MP, four candidates, succeeded: {ended:.2f} s, {ended / least:.2f} x the floor"
        yield f"with four previews: {shown:.2f} s, {shown / least:.2f} x the floor (target 3)"

    def batch(self, count: int = 50) -> Iterator[str]:
        photo, photos = self.photo(6), self.folder / "photos"
        photos.mkdir()
        for number in range(count):
            shutil.copy(photo, photos / f"{number}.jpg")
        self.convert(photo)
        (library,) = in_turn(7, partial(self.convert, photo))
        with serving(self.folder / "batch") as service:
            for verb in (["convert"], ["submit", "--server", service.url]):
                psutil.cpu_percent()
                each = (
                    seconds(partial(_glowhdr, *verb, photos, "--out", self.folder / verb[0]))
                    / count
                )
                yield (
                    f"{verb[0]}, {count} photos of 6 MP, start included: {each:.2f} s a photo, "
                    f"{each / library:.2f} x the library (target 1); CPU {psutil.cpu_percent()}%"
                )

    def start(self) -> Iterator[str]:
        def until_ready() -> float:
            service = Service(self.folder / "start")
            try:
                return seconds(service.wait_until_ready)
            finally:
                service.stop()

        # Left to itself, the interpreter would add torch's slow shutdown.
        importing = [sys.executable, "-c", "import os, torch; os._exit(0)"]
        flags = (self.photo(2), "--out", self.folder, "--overwrite")
        torch, helping, cold = in_turn(
            5,
            partial(subprocess.run, importing, check=True),
            partial(_glowhdr, "--help"),
            partial(_glowhdr, "convert", *flags),
        )
        ready = sorted(until_ready() for _ in range(3))[1]
        yield f"--help: {helping:.2f} s (target 0.3); import torch: {torch:.2f} s"
        yield f"cold convert of 2 MP: import torch + {cold - torch:.2f} s (target 1)"
        yield f"serve until ready: import torch + {ready - torch:.2f} s (target 3)"


def _glowhdr(*arguments: str | Path) -> None:
    subprocess.run(
        [sys.executable, "-m", "glowhdr_cli", *arguments], check=True, capture_output=True
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", default=["library", "service", "batch", "start"])
    parser.add_argument("--photo", type=Path, help="default: a made-up scene")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        bench = Bench(Path(name), arguments.photo)
        for row in arguments.rows:
            for line in getattr(bench, row)():
                print(line, flush=True)


if __name__ == "__main__":
    main()
