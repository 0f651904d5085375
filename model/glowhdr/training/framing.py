"""Random square pictures out of larger ones. Batches are [count, 3, height, width]."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from glowhdr.training.dice import Dice


def axes(side: int, device: torch.device) -> tuple[Tensor, Tensor]:
    """x and y of each pixel's centre, from -1 to 1: [1, 1, side, side] each."""
    line = (torch.arange(side, device=device) * 2 + 1) / side - 1
    return line.expand(1, 1, side, side), line[:, None].expand(1, 1, side, side)


def look_up(source: Tensor, x: Tensor, y: Tensor, mode: str, outside: str = "border") -> Tensor:
    return F.grid_sample(source, torch.cat([x, y], 1).movedim(1, 3), mode, outside, False)


def crop(source: Tensor, side: int, dice: Dice, closest: float, mode: str = "bicubic") -> Tensor:
    """Moved, mirrored, a little stretched, and zoomed in to `closest` of the height at most."""
    count, _, rows, columns = source.shape
    x, y = axes(side, dice.device)
    height = dice.uniform(count, closest, 1.15).clamp(max=1)
    width = height * rows / columns * dice.uniform(count, 0.9, 1.25)
    x = x * width * dice.sign(count) + (1 - width) * dice.uniform(count, -1, 1)
    y = y * height + (1 - height) * dice.uniform(count, -1, 1)
    return look_up(source, x, y, mode)


def view(panoramas: Tensor, side: int, dice: Dice) -> Tensor:
    """What a lens of 55 to 115 degrees sees. One in eight is a cut of the flat map instead."""
    count = len(panoramas)
    x, y = axes(side, dice.device)
    lens = torch.deg2rad(dice.uniform(count, 55, 115) / 2).tan()
    right, down = _turn(x * dice.sign(count) * lens, y * lens, dice.uniform(count, -0.08, 0.08))
    down, ahead = _turn(down, torch.ones_like(down), dice.uniform(count, -0.3, 0.5))
    longitude = torch.atan2(right, ahead) / math.pi
    latitude = torch.atan2(down, torch.hypot(right, ahead)) / (math.pi / 2)
    flat, span = dice.chance(count, 1 / 8), dice.uniform(count, 0.6, 1)
    longitude = torch.where(flat, x * span / 2, longitude) + dice.uniform(count, 0, 2)
    latitude = torch.where(flat, (y + 1) * span - 1, latitude)
    return look_up(panoramas, longitude % 2 - 1, latitude, "bilinear")


def _turn(a: Tensor, b: Tensor, angle: Tensor) -> tuple[Tensor, Tensor]:
    return a * angle.cos() - b * angle.sin(), a * angle.sin() + b * angle.cos()
