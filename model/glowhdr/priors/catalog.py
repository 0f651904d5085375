"""Priors by name: the shipped ones, and those in the priors folder, which take precedence."""

from __future__ import annotations

import hashlib
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from glowhdr.errors import PriorError
from glowhdr.priors.architecture import Kind
from glowhdr.priors.format import SUFFIX, Stamp, read_prior, stamp
from glowhdr.priors.name import PRIOR_NAME

if TYPE_CHECKING:
    from glowhdr.settings import LibrarySettings

SHIPPED = Path(__file__).parent / "weights"


@dataclass(frozen=True)
class PriorFile:
    name: str
    kind: Kind
    path: Path

    @property
    def sha256(self) -> str:
        return _sha256(self.path, stamp(self.path))


def list_priors(settings: LibrarySettings) -> list[PriorFile]:
    """The usable priors, by name."""
    priors = []
    for path in _paths(settings).values():
        with suppress(PriorError):
            priors.append(open_prior(path))
    return priors


def find_prior(name: str, kind: Kind | None, settings: LibrarySettings) -> PriorFile:
    """The name is only ever compared with the folders' listings, so it can't lead to a path."""
    path = _paths(settings).get(name)
    if path is None:
        known = ", ".join(p.name for p in list_priors(settings) if kind in (None, p.kind))
        raise PriorError(f"There is no prior '{name}'. Those that fit are: {known}.")
    return open_prior(path, kind)


def open_prior(path: Path, kind: Kind | None = None) -> PriorFile:
    """Check a prior's file, and its kind if one is given."""
    found = _verdict(path, stamp(path))
    if isinstance(found, str):
        raise PriorError(found)
    if kind not in (None, found.kind):
        raise PriorError(
            f"The prior '{found.name}' is {found.kind}, but this needs one that is {kind}."
        )
    return found


def _paths(settings: LibrarySettings) -> dict[str, Path]:
    files = [*SHIPPED.glob(f"*{SUFFIX}"), *settings.priors_dir.glob(f"*{SUFFIX}")]
    named = {f.stem: f for f in files if re.fullmatch(PRIOR_NAME, f.stem) and f.is_file()}
    return dict(sorted(named.items()))


@lru_cache(maxsize=256)
def _verdict(path: Path, _: Stamp) -> PriorFile | str:
    """A refusal is returned as text so that it is cached too: checking reads the whole file."""
    try:
        return PriorFile(path.stem, read_prior(path)[0].kind, path)
    except PriorError as error:
        return str(error)


@lru_cache(maxsize=256)
def _sha256(path: Path, _: Stamp) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
