"""What the service adds to the library for a small photo. Run: python -m benchmarks.api"""

import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import glowhdr
from tests.pictures import dim, encode, sunset
from tests.service import serving

ROUNDS = 15


def milliseconds(work: Callable[..., object], *args: object) -> float:
    time.sleep(0.1)  # lets the other side's threads go idle
    started = time.perf_counter()
    work(*args)
    return 1000 * (time.perf_counter() - started)


def main() -> None:
    with tempfile.TemporaryDirectory() as name, serving(Path(name)) as service:

        def library(photo: bytes) -> None:
            glowhdr.reconstruct(photo, candidates=1)[0].save(f"{name}/out.exr", overwrite=True)

        def api(photo: bytes) -> None:
            job = service.submit(photo, headers={"Prefer": "wait=60"}, candidates=1)
            service.http.get(job["candidates"][0]["urls"]["exr"]).raise_for_status()

        print(f"640 x 480 JPEG to one EXR, medians of {ROUNDS} in turn")
        for label, pixels in (("clipped", sunset(640, 480)), ("nothing clipped", dim(640, 480))):
            photo = encode(pixels)
            rounds = [
                [milliseconds(way, photo) for way in (library, api)] for _ in range(ROUNDS + 1)
            ]
            direct, served = map(statistics.median, zip(*rounds[1:], strict=True))
            print(
                f"{label:16} library {direct:6.1f} ms   API {served:6.1f} ms   "
                f"added {served - direct:5.1f} ms   ratio {served / direct:.2f}"
            )


if __name__ == "__main__":
    main()
