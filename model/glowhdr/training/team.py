"""The processes of a run: one, or as many as `torchrun` started."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta

import torch
import torch.distributed as dist
from torch import nn
from torch.nn.parallel import DistributedDataParallel

from glowhdr.errors import SetupError
from glowhdr.networks.device import pick_device

# The others wait while the first process decodes the photos.
PATIENCE = timedelta(hours=4)


@dataclass(frozen=True)
class Team:
    device: torch.device
    rank: int = 0
    size: int = 1

    @property
    def leads(self) -> bool:
        """Only the leader writes files and reports."""
        return self.rank == 0

    def share(self, module: nn.Module) -> nn.Module:
        """Gradients that flow through the result are averaged over the team."""
        return DistributedDataParallel(module) if self.size > 1 else module

    def agree(self, *values: float) -> list[float]:
        """The largest of each value over the team. It waits for everyone."""
        if self.size == 1:
            return list(values)
        largest = torch.tensor(values, dtype=torch.float64, device=self.device)
        dist.all_reduce(largest, dist.ReduceOp.MAX)
        return largest.tolist()


@contextmanager
def join_team(setting: str) -> Iterator[Team]:
    device = pick_device(setting)
    if int(os.environ.get("WORLD_SIZE", "1")) == 1:
        yield Team(device)
        return
    if device.type == "mps":
        raise SetupError("Several processes can train on CUDA or the CPU, but not on MPS.")
    if device.type == "cuda":
        device = pick_device(f"cuda:{os.environ['LOCAL_RANK']}")
        torch.cuda.set_device(device)
    dist.init_process_group("nccl" if device.type == "cuda" else "gloo", timeout=PATIENCE)
    try:
        yield Team(device, dist.get_rank(), dist.get_world_size())
    finally:
        dist.destroy_process_group()
