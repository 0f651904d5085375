"""What the benchmarks share: their photos, the floor, a clock and a memory gauge."""

import statistics
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import cv2
import imagecodecs
import numpy as np
import OpenEXR
import psutil

from glowhdr.arrays import THREADS
from glowhdr.transfer import srgb_decode
from tests.pictures import sunset

_TO_HALF = srgb_decode(np.linspace(0, 1, 256)).astype(np.float16)


def make_photo(path: Path, megapixels: float, source: Path | None = None) -> Path:
    """A 3:2 JPEG of `source`, or of a made-up scene; with grain, so that it packs like a photo."""
    width = round((megapixels * 1.5e6) ** 0.5)
    size = (width, round(width / 1.5))
    scene = cv2.imread(str(source)) if source else sunset(1500, 1000)[..., ::-1].copy()
    pixels = cv2.resize(scene, size, interpolation=cv2.INTER_CUBIC)
    grain = np.random.default_rng(0).normal(0, 2, (256, width, 1)).astype(np.float32)
    for top in range(0, size[1], 256):
        band = pixels[top : top + 256]
        band[:] = (band + grain[: len(band)] * (band < 253)).clip(0, 255)
    cv2.imwrite(str(path), pixels, [cv2.IMWRITE_JPEG_QUALITY, 92])
    return path


def floor(photo: Path) -> None:
    """Decode the JPEG and write it as a half-float PIZ EXR, by the fastest means known."""
    OpenEXR.set_global_thread_count(THREADS)
    light = cv2.LUT(imagecodecs.jpeg8_decode(photo.read_bytes()), _TO_HALF)
    target = photo.with_suffix(".floor.exr")
    OpenEXR.File({"compression": OpenEXR.PIZ_COMPRESSION}, {"RGB": light}).write(str(target))
    target.unlink()


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def in_turn(rounds: int, *works: Callable[[], object]) -> list[float]:
    """Each one's median time. Taking turns spreads any disturbance over all of them."""
    times = [[seconds(work) for work in works] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*times, strict=True)]


def memory() -> int:
    """Resident bytes of this process and all under it."""
    total, this = 0, psutil.Process()
    for process in (this, *this.children(recursive=True)):
        with suppress(psutil.Error):
            total += process.memory_info().rss
    return total


def peak_memory(work: Callable[[], object], interval: float = 0.02) -> int:
    """The most bytes that `work` added, sampled."""
    done, samples = threading.Event(), [memory()]

    def watch() -> None:
        while not done.wait(interval):
            samples.append(memory())

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        work()
    finally:
        done.set()
        watcher.join()
    return max(samples) - samples[0]
