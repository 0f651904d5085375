"""What the service adds to the library for a small photo. Run: python -m benchmarks.api"""

import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import glowhdr
from tests.pictures import dim, encode, sunset
from tests.service import serving

ROUNDS = 21


def timed(make: Callable[[], object], fetch: Callable[..., object]) -> tuple[float, float]:
    """Milliseconds until the result exists, and until its file does."""
    time.sleep(0.1)  # lets the other side's threads go idle
    started = time.perf_counter()
    result = make()
    made = time.perf_counter()
    fetch(result)
    return 1000 * (made - started), 1000 * (time.perf_counter() - started)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, serving(Path(folder)) as service:

        def library(photo: bytes) -> tuple[float, float]:
            return timed(
                lambda: glowhdr.reconstruct(photo, candidates=1),
                lambda result: result[0].save(f"{folder}/out.exr", overwrite=True),
            )

        def api(photo: bytes) -> tuple[float, float]:
            return timed(
                lambda: service.submit(photo, headers={"Prefer": "wait=60"}, candidates=1),
                lambda job: service.http.get(job["candidates"][0]["urls"]["exr"]),
            )

        print(f"A 640 x 480 JPEG, one candidate; medians of {ROUNDS} runs in turn, in ms")
        for label, pixels in (("clipped", sunset(640, 480)), ("nothing clipped", dim(640, 480))):
            photo = encode(pixels)
            rounds = [(library(photo), api(photo)) for _ in range(ROUNDS)]
            for stage, goal in enumerate(("result", "EXR file")):
                direct, served = (
                    statistics.median(r[way][stage] for r in rounds) for way in (0, 1)
                )
                print(
                    f"{label + ', to the ' + goal:34} library {direct:4.0f}   API {served:4.0f}   "
                    f"added {served - direct:4.0f}   ratio {served / direct:.2f}"
                )


if __name__ == "__main__":
    main()
