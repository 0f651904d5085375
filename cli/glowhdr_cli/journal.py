"""What an unfinished `submit` keeps in its output folder, so that the next run can go on."""

import hashlib
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from glowhdr_cli.batch import Entry

FOLDER = ".glowhdr-submit"


class Record(BaseModel, frozen=True):
    version: Literal[1] = 1
    order: str = ""  # a digest of the photo's path, size and date, and of what was asked for
    job: str | None = None  # while it is on the server
    saved: str | None = None  # a digest of the results' sizes and dates, once all are written


class Journal:
    """A folder for each photo, so that runs which share an output folder need no lock.

    It holds the photo's record, and its downloads until they are whole. Losing a record is safe:
    the photo is sent again, under the same idempotency key.
    """

    def __init__(self, out: Path, *asked: object) -> None:
        self._out, self._asked = out, asked

    def order(self, entry: Entry) -> str:
        return digest(self._asked, entry.photo.resolve(), _stamp(entry.photo), self._folder(entry))

    def read(self, entry: Entry) -> Record:
        try:
            return Record.model_validate_json((self._folder(entry) / "record").read_bytes())
        except (OSError, ValidationError):
            return Record()

    def write(self, entry: Entry, record: Record) -> None:
        draft = self.scratch(entry) / "draft"
        draft.write_text(record.model_dump_json())
        draft.replace(draft.with_name("record"))

    def scratch(self, entry: Entry) -> Path:
        (folder := self._folder(entry)).mkdir(parents=True, exist_ok=True)
        return folder

    def forget(self, entry: Entry) -> None:
        shutil.rmtree(self._folder(entry), ignore_errors=True)

    def close(self, entries: list[Entry]) -> None:
        """The batch has ended."""
        for entry in entries:
            self.forget(entry)
        with suppress(OSError):  # another run's records are in it
            (self._out / FOLDER).rmdir()

    def _folder(self, entry: Entry) -> Path:
        return self._out.resolve() / FOLDER / digest(entry.results[0].relative_to(self._out))[:32]


def results_stamp(entry: Entry) -> str:
    return digest([_stamp(path) for path in entry.results])


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def _stamp(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns
