"""All that a run needs to go on, in one safetensors file. Nothing is pickled."""

import json
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save
from torch import Tensor, nn

from glowhdr.errors import OptionError
from glowhdr.files import write_whole
from glowhdr.training.plan import Standing

FORMAT_VERSION = 1
Parts = Mapping[str, nn.Module | torch.optim.Optimizer | Tensor]


def save_checkpoint(path: Path, parts: Parts, standing: Standing, setup: dict[str, Any]) -> None:
    tensors = {
        f"{part}/{name}": tensor.detach().cpu().contiguous()
        for part, holder in parts.items()
        for name, tensor in _tensors(holder).items()
    }
    about = {"format": FORMAT_VERSION, "standing": asdict(standing), "setup": setup}
    write_whole(path, save(tensors, {"glowhdr": json.dumps(about)}))


def read_standing(path: Path, setup: dict[str, Any]) -> Standing:
    """Refuses a run that was set up otherwise."""
    afresh = "To begin again, add --overwrite."
    try:
        with safe_open(path, "pt") as file:
            about = json.loads(file.metadata()["glowhdr"])
        version, before = about["format"], about["setup"]
    except (SafetensorError, KeyError, TypeError, ValueError):
        raise OptionError(f"The checkpoint {path} is damaged. {afresh}") from None
    if version > FORMAT_VERSION:
        raise OptionError(f"The checkpoint {path} is from a newer GlowHDR. {afresh}")
    if changes := [f"{k} was {before[k]}" for k, v in setup.items() if before.get(k, v) != v]:
        raise OptionError(f"This run began with other options: {', '.join(changes)}. {afresh}")
    return Standing(**about["standing"])


def load_checkpoint(path: Path, parts: Parts) -> None:
    stored: dict[str, dict[str, Tensor]] = defaultdict(dict)
    for key, tensor in load_file(path).items():
        part, name = key.split("/")
        stored[part][name] = tensor
    for part, holder in parts.items():
        if isinstance(holder, Tensor):
            holder.copy_(stored[part][""])
        elif isinstance(holder, nn.Module):
            holder.load_state_dict(stored[part])
        else:
            weights = _weights(holder)
            state: dict[int, dict[str, Tensor]] = defaultdict(dict)
            for key, tensor in stored[part].items():
                index, name = key.split(".")
                # Fused Adam takes a moment to be laid out in memory as its weight is.
                like = tensor if name == "step" else weights[int(index)]
                state[int(index)][name] = torch.empty_like(like).copy_(tensor)
            holder.load_state_dict(holder.state_dict() | {"state": state})


def _weights(optimizer: torch.optim.Optimizer) -> list[Tensor]:
    return [weight for group in optimizer.param_groups for weight in group["params"]]


def _tensors(holder: nn.Module | torch.optim.Optimizer | Tensor) -> dict[str, Tensor]:
    if isinstance(holder, Tensor):
        return {"": holder}
    if isinstance(holder, nn.Module):
        return holder.state_dict()
    states = holder.state_dict()["state"].items()
    return {f"{index}.{name}": tensor for index, state in states for name, tensor in state.items()}
