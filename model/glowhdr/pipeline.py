"""The library's front door."""

from glowhdr.methods import Progress, run_method
from glowhdr.options import Options
from glowhdr.photo.read import Source, read_photo
from glowhdr.result import Candidate, Result
from glowhdr.settings import LibrarySettings


def reconstruct(
    photo: Source,
    *,
    progress: Progress | None = None,
    settings: LibrarySettings | None = None,
    **options: object,
) -> Result:
    """Rebuild a photo's clipped highlights.

    `photo` is a path, a file's bytes, or an sRGB array. `options` are the fields of `Options`.
    `progress` gets 0 to 1, and stops the work by raising. Raises a `GlowHDRError` that names
    the cause.
    """
    checked, settings = Options.parse(options), settings or LibrarySettings()
    decoded = read_photo(photo, settings)
    gain_maps = run_method(decoded, checked, settings, progress)
    return Result(decoded, [Candidate(decoded, gain_map) for gain_map in gain_maps])
