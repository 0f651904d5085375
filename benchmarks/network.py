"""Time the guided network alone: python benchmarks/network.py

It runs on GLOWHDR_DEVICE. The last column is its arithmetic rate as a share of the rate of one
large matrix product on the same device and at the same precision, which is about the hardware's
limit.
"""

import time
from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from torch.utils.flop_counter import FlopCounterMode

from glowhdr.networks.device import mixed_precision, pick_device
from glowhdr.networks.guided import draw_stops
from glowhdr.networks.load import load_generator
from glowhdr.priors.catalog import find_prior
from glowhdr.settings import LibrarySettings


def measure(work: Callable[[], object]) -> tuple[float, float]:
    """The best of five times, in seconds, and the operations a second in it."""
    times = []
    for _ in range(5):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    with FlopCounterMode(display=False) as counter:
        work()
    return min(times), counter.get_total_flops() / min(times)


def main() -> None:
    settings = LibrarySettings()
    device = pick_device(settings.device)
    generator = load_generator(find_prior("guided", "guided", settings), device)
    matrix = torch.ones(2048, 2048, device=device)
    with mixed_precision(device):
        matrix = matrix @ matrix  # now of the type that the network computes in
    _, limit = measure(lambda: (matrix @ matrix)[0, 0].item())
    print(f"{device}, {torch.get_num_threads()} threads, matrix product {limit / 1e9:.0f} GFLOP/s")
    for height, width, candidates in ((256, 384, 1), (256, 384, 4), (256, 384, 8), (512, 768, 1)):
        picture = np.random.default_rng(0).random((height, width, 3), np.float32)
        seconds, rate = measure(partial(draw_stops, generator, picture, candidates, 0))
        print(f"{width} x {height}, candidates: {candidates}  {seconds:.3f} s  {rate / limit:.0%}")


if __name__ == "__main__":
    main()
