"""Where the sky is in well-exposed pictures, as a linear probe on DINOv2's features has it.

No picture was labelled by hand. The probe learns from parts of pictures that are nearly always one
thing: the top of a cloud photo, the bottom of a landscape, and all of an interior. So it also
takes mountains and treetops for sky, which does little harm: they are seldom white.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import timm
import torch
import torch.nn.functional as F
from PIL import Image
from torch import Tensor

from glowhdr.hdr_files import read_hdr
from glowhdr.networks.device import mixed_precision
from glowhdr.training import framing
from glowhdr.training.dice import Dice
from glowhdr.training.photography import srgb_decode, srgb_encode

SIDE, PATCHES, VIEWS = 224, 16, 16
CPU = torch.device("cpu")


class Labelled(NamedTuple):
    light: Tensor  # half floats, [count, 3, SIDE, SIDE], linear
    sky: Tensor  # [count, 1, PATCHES, PATCHES], 0 to 1
    source: Tensor  # the number of the file


def label(photos: Path, panoramas: Path) -> tuple[Labelled, Labelled]:
    """The photos, which are in folders by subject, and views of the panoramas."""
    backbone = timm.create_model("vit_small_patch14_dinov2.lvd142m", True, img_size=SIDE).eval()

    @torch.no_grad()
    def features(light: Tensor) -> Tensor:
        parts = ((srgb_encode(part.float()) - 0.45) / 0.225 for part in light.split(16))
        with mixed_precision(CPU):
            tokens = [backbone.forward_features(part)[:, 1:].half() for part in parts]
        return torch.cat(tokens)

    files = sorted(photos.glob("*/*.avif"))
    light = torch.stack([srgb_decode(_read(path)).half() for path in files])
    seen = features(light).unflatten(1, (PATCHES, PATCHES))
    skies, lands, rooms = (
        torch.tensor([path.parent.name == subject for path in files])
        for subject in ("sky", "landscape", "windows")
    )
    # Upside down and enlarged, the ground is no longer told by its place in the frame.
    ground = F.interpolate(light[lands][::6, :, -SIDE // 3 :].float(), SIDE, mode="bilinear")
    probe = _probe(
        [seen[skies][:, : PATCHES * 2 // 3], seen[lands][::2, :1]],
        [seen[lands][:, -3:], seen[rooms], features(ground.flip(2))],
    )
    views = torch.cat([_views(path, n) for n, path in enumerate(sorted(panoramas.glob("*.exr")))])

    def verdicts(tokens: Tensor) -> Tensor:
        logits = torch.cat([probe(part.float()).detach() for part in tokens.split(256)])
        return logits.sigmoid().view(-1, 1, PATCHES, PATCHES)

    return (
        Labelled(light, verdicts(seen), torch.arange(len(light))),
        Labelled(views, verdicts(features(views)), torch.arange(len(views)) // VIEWS),
    )


def _read(path: Path) -> Tensor:
    with Image.open(path) as image:
        return torch.tensor(np.array(image.convert("RGB").resize((SIDE, SIDE)))).movedim(2, 0) / 255


def _views(path: Path, seed: int) -> Tensor:
    panorama = torch.from_numpy(read_hdr(path)).clamp(min=0).movedim(2, 0).expand(VIEWS, -1, -1, -1)
    light = framing.view(panorama, SIDE, Dice(CPU, seed))
    level = light.amax(1).flatten(1).quantile(0.93, 1).view(-1, 1, 1, 1)
    return (0.8 * light / (level + 1e-6)).clamp(max=1000).half()


def _probe(skies: list[Tensor], others: list[Tensor]) -> torch.nn.Linear:
    """Each list of tokens weighs the same; the loss is bounded, since some labels are wrong."""
    torch.manual_seed(0)
    groups = [(1, part.flatten(0, -2)) for part in skies]
    groups += [(-1, part.flatten(0, -2)) for part in others]
    probe = torch.nn.Linear(skies[0].shape[-1], 1)
    optimizer = torch.optim.AdamW(probe.parameters(), 0.003, weight_decay=0.1)
    for _ in range(1000):
        optimizer.zero_grad()
        for sign, tokens in groups:
            right = (sign * probe(tokens[torch.randint(len(tokens), [256])].float())).sigmoid()
            (1 - (right + 1e-6) ** 0.6).mean().backward()
        optimizer.step()
    return probe
