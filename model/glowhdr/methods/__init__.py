"""A method turns a photo into gain maps. Library, command and worker all call `run_method`."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING

import numpy as np

from glowhdr.options import MethodName, Options
from glowhdr.priors.architecture import Kind
from glowhdr.priors.catalog import PriorFile, find_prior
from glowhdr.settings import LibrarySettings

if TYPE_CHECKING:
    from glowhdr.gainmap import GainMap
    from glowhdr.photo.photo import Photo

# Gets 0 to 1. Whatever it raises stops the method.
Progress = Callable[[float], None]


@dataclass(frozen=True)
class Method:
    """Its work is `rebuild`, in the module of its name, which is imported only to run it."""

    name: MethodName
    summary: str
    options: tuple[str, ...]
    prior_kind: Kind
    default_prior: str
    slow: bool


_COMMON = ("prior", "candidates", "seed", "response")
METHODS: dict[str, Method] = {
    method.name: method
    for method in (
        Method(
            "glowgan",
            "One pass of a network that reads the photo. Quick, and for any subject.",
            (*_COMMON, "panorama"),
            "guided",
            "guided",
            slow=False,
        ),
        Method(
            "inversion",
            "Fits a generator to the photo, step by step. Slow, with more structure in skies.",
            (*_COMMON, "latent_steps", "tuning_steps", "anchor"),
            "unguided",
            "landscapes",
            slow=True,
        ),
    )
}


def resolve_prior(options: Options, settings: LibrarySettings) -> PriorFile:
    method = METHODS[options.method]
    return find_prior(options.prior or method.default_prior, method.prior_kind, settings)


def run_method(
    photo: "Photo",
    options: Options,
    settings: LibrarySettings | None = None,
    progress: Progress | None = None,
) -> "list[GainMap]":
    from glowhdr.gainmap import GainMap, Provenance

    settings, progress = settings or LibrarySettings(), progress or (lambda _: None)
    prior = resolve_prior(options, settings)
    progress(0)
    if photo.clipped_share:
        rebuild = import_module(f"glowhdr.methods.{options.method}").rebuild
        maps = rebuild(photo, options, prior, settings, progress)
    else:
        maps = [np.zeros((1, 1, 3), np.float16)] * options.candidates
    progress(1)
    origin = (options.method, prior.name, prior.sha256, options.seed)
    return [GainMap(m, Provenance(*origin, k, options.response)) for k, m in enumerate(maps)]


def warm_up(settings: LibrarySettings) -> str:
    """Load the default prior and run it once, so that no photo waits. Returns the device."""
    device: str = import_module("glowhdr.methods.glowgan").warm_up(settings)
    return device
