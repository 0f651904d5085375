"""A method turns a photo into gain maps. Library, command and worker all call `run_method`."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING

import numpy as np

from glowhdr.errors import PriorError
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
    """Its work is `rebuild` in the module of its name, or `expand` in that of `glowhdr.classic`.
    The module is imported only to run it."""

    name: MethodName
    summary: str
    options: tuple[str, ...]
    prior_kind: Kind | None = None
    default_prior: str = ""
    slow: bool = False

    @property
    def is_classic(self) -> bool:
        """It has no prior, gives one candidate, and acts even where nothing is clipped."""
        return self.prior_kind is None


_COMMON = ("prior", "candidates", "seed", "response")
_CLASSIC: dict[MethodName, str] = {
    "akyuz": "brightens the whole picture evenly, up to the peak.",
    "landis": "boosts all that is over half of white, the brighter the more.",
    "meylan": "boosts small highlights. It leaves a photo with a blown sky as it is.",
    "rempel": "a smooth glow round clipped areas, which stops at edges.",
    "banterle": "a steep curve, blended in where light is dense.",
    "wang": "automatic, after Wang. Lobes of light, with texture from nearby.",
}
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
            "Fits a generator to the photo, step by step. Slow, and meant for blown skies.",
            (*_COMMON, "latent_steps", "tuning_steps", "anchor", "panorama"),
            "unguided",
            "landscapes",
            slow=True,
        ),
        *(
            Method(name, f"A classic operator: {effect}", ("peak_stops", "response"))
            for name, effect in _CLASSIC.items()
        ),
    )
}


def resolve_prior(options: Options, settings: LibrarySettings) -> PriorFile:
    method = METHODS[options.method]
    if method.prior_kind is None:
        raise PriorError(f"The method '{method.name}' has no prior.")
    return find_prior(options.prior or method.default_prior, method.prior_kind, settings)


def settle(options: Options, settings: LibrarySettings) -> Options:
    """The options with the prior named and known to exist; with none, for a classic operator."""
    prior = None if METHODS[options.method].is_classic else resolve_prior(options, settings).name
    return options.model_copy(update={"prior": prior})


def run_method(
    photo: "Photo",
    options: Options,
    settings: LibrarySettings | None = None,
    progress: Progress | None = None,
) -> "list[GainMap]":
    from glowhdr.gainmap import GainMap, Provenance

    settings, progress = settings or LibrarySettings(), progress or (lambda _: None)
    if METHODS[options.method].is_classic:
        return [_expand(photo, options, progress)]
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


def _expand(photo: "Photo", options: Options, progress: Progress) -> "GainMap":
    from glowhdr.classic.sketch import Sketch
    from glowhdr.gainmap import ClassicProvenance, GainMap

    progress(0)
    sketch = Sketch.of(photo, options.response)
    progress(0.5)
    operator = import_module(f"glowhdr.classic.{options.method}")
    expansion = operator.expand(sketch, 2**options.peak_stops)
    progress(1)
    origin = ClassicProvenance(options.method, "", "", 0, 0, options.response, options.peak_stops)
    return GainMap(np.zeros((1, 1, 3), np.float16), origin, expansion)


def warm_up(settings: LibrarySettings) -> str:
    """Load the default prior and run it once, so that no photo waits. Returns the device."""
    device: str = import_module("glowhdr.methods.glowgan").warm_up(settings)
    return device
