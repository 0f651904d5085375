"""The library's `GLOWHDR_*` settings."""

from pathlib import Path
from typing import Annotated

from platformdirs import user_data_path
from pydantic import Field
from pydantic_settings import BaseSettings, SettingsConfigDict


class LibrarySettings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="GLOWHDR_", env_ignore_empty=True)

    # "auto" takes CUDA, then MPS, then the CPU.
    device: Annotated[str, Field(pattern=r"^(auto|cpu|mps|cuda(:\d+)?)$")] = "auto"
    # NAME.safetensors in this folder is usable as prior=NAME.
    priors_dir: Path = user_data_path("glowhdr") / "priors"
    # torchvision's VGG16 as safetensors, for inversion on a machine that can't reach the hub.
    vgg_weights: Path | None = None
    max_bytes: Annotated[int, Field(gt=0)] = 200_000_000
    max_pixels: Annotated[int, Field(gt=0)] = 150_000_000
