"""Writing files safely."""

import errno
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def whole_file(path: Path, *, overwrite: bool, durable: bool = False) -> Iterator[Path]:
    """A scratch file that takes `path`'s name once it is written; if `durable`, once it is on the
    disk. A reader sees the old file or the new one, even after a kill."""

    def refuse_existing() -> None:
        if not overwrite and os.path.lexists(path):
            raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), str(path))

    refuse_existing()
    if not path.parent.is_dir():
        raise FileNotFoundError(errno.ENOENT, "No such folder", str(path.parent))
    partial = path.with_name(f".glowhdr-{secrets.token_hex(8)}.part")
    try:
        yield partial
        if durable:
            with partial.open("rb+") as file:
                os.fsync(file.fileno())
        refuse_existing()
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_whole(path: Path, data: bytes) -> None:
    with whole_file(path, overwrite=True, durable=True) as partial:
        partial.write_bytes(data)
