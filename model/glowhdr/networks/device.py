"""Where networks run, and at what precision."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from glowhdr.errors import SetupError

_CPU_HAS_BFLOAT16 = bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def pick_device(setting: str) -> torch.device:
    """`setting` is auto, cpu, mps, cuda or cuda:N. Auto takes CUDA, then MPS, then the CPU."""
    present = {
        "cuda": torch.cuda.device_count() if torch.cuda.is_available() else 0,
        "mps": int(torch.backends.mps.is_available()),
        "cpu": 1,
    }
    if setting == "auto":
        return torch.device(next(kind for kind, count in present.items() if count))
    kind, _, index = setting.partition(":")
    if int(index or 0) >= present.get(kind, 0):
        raise SetupError(
            f"The device '{setting}' is not available here. Set GLOWHDR_DEVICE to auto or cpu."
        )
    return torch.device(setting)


def mixed_precision(device: torch.device) -> torch.autocast:
    """bfloat16 on the processors that compute in it; elsewhere it is a slowdown."""
    if device.type == "cuda":
        gains = torch.cuda.get_device_capability(device)[0] >= 8
    else:
        gains = device.type == "cpu" and _CPU_HAS_BFLOAT16
    # The cast cache doesn't survive capture in a CUDA graph.
    return torch.autocast(device.type, torch.bfloat16, enabled=gains, cache_enabled=False)


@contextmanager
def own_stream(device: torch.device) -> Iterator[None]:
    """CUDA graphs can't be recorded on the default stream, and should warm up on their own."""
    if device.type != "cuda":
        yield
        return
    torch.cuda.synchronize(device)
    with torch.cuda.device(device), torch.cuda.stream(torch.cuda.Stream(device)):
        yield
    torch.cuda.synchronize(device)
