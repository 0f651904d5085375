"""Time inversion at default steps: python benchmarks/inversion.py [CANDIDATES]

It runs on GLOWHDR_DEVICE. The goals are one candidate in 45 s on two CPU cores, and four in 5 s on
an H100. The longest silence is the longest that a cancel would have waited.
"""

import sys
import time

import numpy as np
import torch
from numpy.typing import NDArray

from glowhdr.methods import run_method
from glowhdr.networks.device import pick_device
from glowhdr.options import Options
from glowhdr.photo.read import read_photo
from glowhdr.settings import LibrarySettings


def blown_sky(height: int = 2000, width: int = 3000) -> NDArray[np.uint8]:
    rows = np.interp(np.linspace(0, 1, height), [0, 0.3, 0.5, 0.51, 1], [240, 300, 280, 90, 50])
    grain = np.random.default_rng(0).normal(0, 4, (height, width, 1))
    picture: NDArray[np.float64] = rows[:, None, None] * [0.95, 1, 1.05] + grain
    return picture.clip(0, 255).astype(np.uint8)


def main() -> None:
    settings = LibrarySettings()
    device = pick_device(settings.device)
    candidates = int(sys.argv[1]) if sys.argv[1:] else 4 if device.type == "cuda" else 1
    options, pixels = Options(method="inversion", candidates=candidates), blown_sky()
    steps = candidates * (options.latent_steps + options.tuning_steps)
    print(f"{device}, {torch.get_num_threads()} threads, 6 MP, candidates: {candidates}")
    for label in ("first photo of a process", "next photo"):
        photo = read_photo(pixels)
        times = [time.perf_counter()]
        run_method(photo, options, settings, lambda _, t=times: t.append(time.perf_counter()))  # type: ignore[misc]
        total, silence = times[-1] - times[0], np.diff(times).max()
        print(
            f"{label}: {total:.1f} s, {total / steps:.3f} s a step, longest silence {silence:.2f} s"
        )


if __name__ == "__main__":
    main()
