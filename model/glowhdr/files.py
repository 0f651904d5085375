"""Writing files safely."""

import errno
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def whole_file(path: Path, *, overwrite: bool) -> Iterator[Path]:
    """A scratch file that takes `path`'s name once it is written."""

    def refuse_existing() -> None:
        if not overwrite and os.path.lexists(path):
            raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), str(path))

    refuse_existing()
    if not path.parent.is_dir():
        raise FileNotFoundError(errno.ENOENT, "No such folder", str(path.parent))
    partial = path.with_name(f".glowhdr-{secrets.token_hex(8)}.part")
    try:
        yield partial
        refuse_existing()
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
