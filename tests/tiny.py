"""Networks and training sets small enough for a test."""

import numpy as np
import torch
from PIL import Image
from safetensors.torch import save_file

from glowhdr.inversion.perceptual import BLOCKS
from glowhdr.networks.camera import RandomCamera
from glowhdr.networks.generator import Generator
from glowhdr.networks.load import save_generator
from glowhdr.priors.architecture import Architecture

CPU = torch.device("cpu")
SKY, GROUND = 1.0, -3.0  # the toy scenes' log2 radiance


def tiny_generator(kind="unguided", seed=0):
    """Unguided, it draws 32 x 32."""
    widths = (16, 16, 8) if kind == "unguided" else (16, 16, 8, 8, 8, 8)
    architecture = Architecture(kind, widths, z_dim=8, w_dim=16, noisy_levels=2)
    return Generator(architecture).randomise(seed).requires_grad_(False)


def tiny_prior(path, kind="unguided", seed=0):
    path.parent.mkdir(parents=True, exist_ok=True)
    save_generator(tiny_generator(kind, seed), path)
    return path


def random_vgg(path):
    """Random features also measure likeness, and need no download."""
    rng, tensors, inputs = torch.Generator().manual_seed(0), {}, 3
    for width, layers in BLOCKS:
        for index in layers:
            weight = torch.randn(width, inputs, 3, 3, generator=rng) * (2 / (9 * inputs)) ** 0.5
            tensors[f"features.{index}.weight"] = weight.half()
            tensors[f"features.{index}.bias"] = torch.full([width], 0.1).half()
            inputs = width
    save_file(tensors, path)
    return path


def toy_photos(folder, count):
    """A sky at twice the clip level over dark ground, shot at many exposures."""
    folder.mkdir(parents=True, exist_ok=True)
    scenes = torch.full((count, 3, 32, 44), GROUND)
    scenes[:, :, :16] = SKY
    shots = RandomCamera(exposure_variance=4).shoot(scenes, torch.Generator().manual_seed(0))
    for k, shot in enumerate(shots.movedim(1, 3).numpy()):
        Image.fromarray(np.round(shot * 255).astype(np.uint8)).save(folder / f"{k}.png")
    return folder
