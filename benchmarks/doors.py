"""Every method and every format, through library, command, API and batch client.

    python -m benchmarks.doors [--megapixels 2 24] [--doors library api] [--cases glowgan:exr]

Each method is written as EXR, and the default method in each format. A cell gives seconds, the
ratio to the floor, and the peak of added memory. The command and the client start cold.
"""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import glowhdr
from benchmarks.measure import floor, in_turn, make_photo, peak_memory, seconds
from glowhdr.export import FORMATS
from glowhdr.methods import METHODS
from glowhdr_cli.client import Client
from tests.service import serving

CASES = [f"{method}:exr" for method in METHODS]
CASES += [f"glowgan:{name}" for name in (*FORMATS, "preview") if name != "exr"]
Door = Callable[[Path, str, str], None]


def open_doors(client: Client, url: str, out: Path) -> dict[str, Door]:
    def library(photo: Path, method: str, format: str) -> None:
        result = glowhdr.reconstruct(photo, method=method, candidates=1)
        result[0].save(out / "result", format=format, overwrite=True)

    def api(photo: Path, method: str, format: str) -> None:
        job = client.wait(client.submit(photo, method=method, candidates=1))
        client.download(job, out / "result", format=format, overwrite=True)
        client.delete(job)

    def command(verb: list[str], photo: Path, method: str, format: str) -> None:
        flags = ["--out", str(out), "--method", method, "--format", format, "--overwrite"]
        program = [sys.executable, "-m", "glowhdr_cli", *verb, str(photo), *flags]
        subprocess.run(program, check=True, capture_output=True)

    return {
        "library": library,
        "command": partial(command, ["convert"]),
        "api": api,
        "client": partial(command, ["submit", "--server", url]),
    }


def cell(work: Callable[[], None], floor_seconds: float) -> str:
    taken: list[float] = []
    peak = peak_memory(lambda: taken.append(seconds(work)), interval=0.05)
    return f"{taken[0]:.2f} s, {taken[0] / floor_seconds:.1f}x, {peak / 1e6:.0f} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photo", type=Path, help="default: a made-up scene")
    parser.add_argument("--megapixels", type=float, nargs="+", default=[0.3, 2, 24, 100])
    parser.add_argument("--doors", nargs="+", default=["library", "command", "api", "client"])
    parser.add_argument("--cases", nargs="+", default=CASES, choices=CASES)
    arguments = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as name,
        serving(folder := Path(name)) as service,
        Client(service.url) as client,
    ):
        doors = open_doors(client, service.url, folder)
        small = make_photo(folder / "small.jpg", 0.1, arguments.photo)
        for door in {"library", "api"} & set(arguments.doors):
            doors[door](small, "glowgan", "exr")
        print(f"| MP (floor) | case | {' | '.join(arguments.doors)} |")
        print("|---" * (2 + len(arguments.doors)) + "|")
        for megapixels in arguments.megapixels:
            photo = make_photo(folder / "photo.jpg", megapixels, arguments.photo)
            (least,) = in_turn(3, partial(floor, photo))
            for case in arguments.cases:
                works = (partial(doors[door], photo, *case.split(":")) for door in arguments.doors)
                cells = " | ".join(cell(work, least) for work in works)
                print(f"| {megapixels:g} ({least:.3f} s) | {case} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
