"""On the command line, and only there, a prior may be given as a file as well as by name."""

from pathlib import Path

from glowhdr.priors.architecture import Kind
from glowhdr.priors.catalog import PriorFile, find_prior, open_prior
from glowhdr.priors.format import SUFFIX
from glowhdr.settings import LibrarySettings


def locate_prior(given: str, kind: Kind | None, settings: LibrarySettings) -> PriorFile:
    if given.endswith(SUFFIX):
        return open_prior(Path(given), kind)
    return find_prior(given, kind, settings)
