"""Which photos a batch holds, and what their results are called."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from glowhdr.errors import InputError
from glowhdr.photo.kind import kind_of

_PHOTO_SUFFIXES = {".jpg", ".jpeg", ".png", ".tif", ".tiff", ".webp", ".avif", ".heic", ".heif"}
# These pass for TIFF, and lie beside their JPEGs in any camera's folder.
_RAW_SUFFIXES = {".3fr", ".arw", ".dng", ".erf", ".iiq", ".nef", ".nrw", ".pef", ".sr2", ".srw"}


@dataclass(frozen=True)
class Entry:
    photo: Path
    results: tuple[Path, ...]  # one for each candidate


@dataclass(frozen=True)
class Batch:
    entries: list[Entry]
    passed_over: list[Path]  # files in the folders that are no photos


def plan_batch(sources: Sequence[Path], out: Path, suffix: str, candidates: int) -> Batch:
    """A folder's tree is kept under `out`. No two results share a name, and none has an input's.

    Results are `<stem>.<suffix>` and `<stem>.<k>.<suffix>`. Where that would clash, as for
    `a.jpg` and `a.png`, the whole file name stands for the stem, and then a number is added.
    """
    photos: dict[Path, tuple[Path, Path]] = {}
    passed_over = []
    for source in sources:
        for file in _walk(source, out) if source.is_dir() else [source]:
            if file == source:
                photos.setdefault(file.resolve(), (file, out))
            elif _is_photo(file):
                photos.setdefault(file.resolve(), (file, out / file.parent.relative_to(source)))
            else:
                passed_over.append(file)

    def results(folder: Path, stem: str) -> tuple[Path, ...]:
        numbers = ["", *(f".{k}" for k in range(1, candidates))]
        return tuple(folder / f"{stem}{number}.{suffix}" for number in numbers)

    taken = {_identity(file) for file in photos}
    wanted = Counter(_identity(r) for file, to in photos.values() for r in results(to, file.stem))
    entries = []
    for file, folder in photos.values():
        paths = results(folder, file.stem)
        is_shared = any(wanted[_identity(path)] > 1 for path in paths)
        number = 1
        while is_shared or not taken.isdisjoint(map(_identity, paths)):
            paths = results(folder, file.name + (f"-{number}" if number > 1 else ""))
            is_shared, number = False, number + 1
        taken.update(map(_identity, paths))
        entries.append(Entry(file, paths))
    return Batch(entries, passed_over)


def _identity(path: Path) -> str:
    # macOS and Windows don't tell `A` from `a`.
    return str(path.resolve()).casefold()


def _walk(top: Path, out: Path) -> Iterator[Path]:
    """In order, without hidden files, and without the results of an earlier run."""

    def fail(error: OSError) -> None:
        raise error

    for folder, folders, files in os.walk(top, onerror=fail):
        folders[:] = sorted(
            name
            for name in folders
            if not name.startswith(".") and Path(folder, name).resolve() != out.resolve()
        )
        yield from (Path(folder, name) for name in sorted(files) if not name.startswith("."))


def _is_photo(file: Path) -> bool:
    """A photo's suffix is enough, so that a broken one is reported rather than passed over."""
    suffix = file.suffix.lower()
    if suffix in _PHOTO_SUFFIXES:
        return True
    if suffix in _RAW_SUFFIXES or not file.is_file():
        return False
    try:
        with file.open("rb") as opened:
            kind_of(opened.read(4096))
    except (InputError, OSError):
        return False
    return True
