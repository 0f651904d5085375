"""Uploads and gain maps, in a folder or on S3. A file appears whole or not at all."""

import io
import os
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from fsspec.core import url_to_fs
from fsspec.implementations.local import LocalFileSystem

from glowhdr.errors import SetupError
from glowhdr.files import whole_file
from glowhdr_jobs.errors import DiskFullError, UnavailableError, is_disk_full
from glowhdr_jobs.settings import ServiceSettings

# Each holds its whole file in memory.
S3_WRITES_AT_ONCE = 4
_S3_OPTIONS = {
    # Other hosts change the bucket, so nothing that was listed stays true.
    "use_listings_cache": False,
    "skip_instance_cache": True,
    "config_kwargs": {"connect_timeout": 5, "retries": {"total_max_attempts": 1}},
}


class FileStore:
    """A key is `JOB_ID/NAME`. A missing file raises FileNotFoundError."""

    def __init__(self, settings: ServiceSettings) -> None:
        url = settings.store_url or str(settings.data_dir / "files")
        try:
            if url.startswith("s3://"):
                self._fs, self._root = url_to_fs(url.rstrip("/"), **_S3_OPTIONS)
                self._fs.retries = 2
            elif url.startswith("file://") or "://" not in url:
                self._fs = LocalFileSystem()
                self._root = str(Path(url.removeprefix("file://")).expanduser().absolute())
            else:
                raise SetupError("GLOWHDR_STORE_URL must be a folder, or start with s3://.")
        except ImportError as error:
            raise SetupError("S3 needs GlowHDR's 'deploy' extra.") from error
        self._local = isinstance(self._fs, LocalFileSystem)
        self._sending = threading.Semaphore(S3_WRITES_AT_ONCE)

    def prepare(self) -> None:
        if self._local:
            with _reaching():
                Path(self._root).mkdir(mode=0o700, parents=True, exist_ok=True)
        self.check()

    def check(self) -> None:
        with _reaching():
            if not self._fs.exists(self._root if self._local else self._root.partition("/")[0]):
                raise UnavailableError("The file store's folder or bucket isn't there.")

    def read(self, key: str) -> bytes:
        try:
            with _reaching():
                return bytes(self._fs.cat_file(self._path(key)))
        except FileNotFoundError:
            self.check()  # A volume that isn't mounted is a delay, not a lost file.
            raise

    def write(self, key: str, source: bytes | BinaryIO) -> None:
        stream = io.BytesIO(source) if isinstance(source, bytes) else source
        try:
            with _reaching():
                if self._local:
                    _write_durably(Path(self._path(key)), stream)
                else:
                    with self._sending:
                        self._fs.pipe_file(self._path(key), stream.read())
        except FileNotFoundError:
            self.check()
            raise

    def remove(self, key: str) -> None:
        """Remove a file, or with a job's id all of its files, if they are there."""
        with suppress(FileNotFoundError), _reaching():
            if self._local:
                self._fs.rm(self._path(key), recursive=True)
            elif found := self._fs.find(self._path(key)):
                self._fs.rm(found)

    def _path(self, key: str) -> str:
        return f"{self._root}/{key}"


@contextmanager
def _reaching() -> Iterator[None]:
    try:
        yield
    except (FileNotFoundError, UnavailableError, MemoryError):
        raise
    except Exception as error:  # S3's client raises types of its own.
        if is_disk_full(error):
            raise DiskFullError from error
        raise UnavailableError("The file store can't be reached.") from error


def _write_durably(path: Path, stream: BinaryIO) -> None:
    """The row that names this file is written next, and must not outlive it in a power cut."""
    path.parent.mkdir(exist_ok=True)
    with whole_file(path, overwrite=True, durable=True) as partial, partial.open("wb") as file:
        shutil.copyfileobj(stream, file, 1 << 20)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)
