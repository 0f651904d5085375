"""Between a prior's file and a generator."""

from functools import lru_cache
from pathlib import Path

import torch

from glowhdr.networks.generator import Generator
from glowhdr.priors.catalog import PriorFile
from glowhdr.priors.format import Stamp, damaged, read_prior, stamp, write_prior


def load_generator(prior: PriorFile, device: torch.device) -> Generator:
    """Frozen, and shared by the whole process: copy it before changing anything."""
    return _load(prior.path, stamp(prior.path), device)


def save_generator(generator: Generator, path: Path) -> None:
    tensors = {name: weight.cpu().numpy() for name, weight in generator.state_dict().items()}
    write_prior(path, generator.architecture, tensors)


@lru_cache(maxsize=8)
@torch.inference_mode(False)  # whatever the first caller's mode, inversion needs gradients
def _load(path: Path, _: Stamp, device: torch.device) -> Generator:
    architecture, tensors = read_prior(path)
    generator = Generator(architecture).requires_grad_(False)
    try:
        generator.load_state_dict({name: torch.from_numpy(t) for name, t in tensors.items()})
    except RuntimeError:
        raise damaged(path.stem) from None
    if not all(weight.sum().isfinite() for weight in generator.parameters()):
        raise damaged(path.stem)
    return generator.to(device)
