import errno
import io
import os
import shutil

import pytest

from glowhdr_jobs.errors import DiskFullError, UnavailableError
from glowhdr_jobs.settings import ServiceSettings
from glowhdr_jobs.store import FileStore
from tests.backends import S3
from tests.jobs.parts import stored


class RunsOutOfRoom(io.BytesIO):
    def read(self, size=-1):
        if self.tell() or size < 0:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return super().read(3)


def test_files_read_back_and_go_singly_or_by_job(backend):
    for key in ("a/one", "a/one.more", "a/two", "ab/one"):
        backend.store.write(key, io.BytesIO(key.encode()))
    backend.store.remove("a/one")
    assert [stored(backend, key) for key in ("a/one", "a/one.more")] == [None, b"a/one.more"]
    backend.store.remove("a")
    backend.store.remove("a")
    assert [stored(backend, key) for key in ("a/two", "ab/one")] == [None, b"ab/one"]


def test_a_write_that_fails_midway_leaves_no_part_of_a_file(backend):
    with pytest.raises(DiskFullError):
        backend.store.write("a/one", RunsOutOfRoom(b"more than fits"))
    assert stored(backend, "a/one") is None
    assert not [p for p in backend.settings.data_dir.glob("files/**/*") if p.is_file()]


def test_a_folder_that_is_not_mounted_is_away_and_not_empty(tmp_path):
    store = FileStore(ServiceSettings(store_url=str(tmp_path / "volume [1]")))
    store.prepare()
    store.write("a/one", b"data")
    store.remove("a")
    assert not list((tmp_path / "volume [1]").iterdir())
    shutil.rmtree(tmp_path / "volume [1]")
    with pytest.raises(UnavailableError):
        store.read("a/one")
    with pytest.raises(UnavailableError):
        store.write("a/one", b"data")


def test_an_s3_server_that_is_down_is_away(monkeypatch):
    with S3() as server:
        for name, value in server.settings().items():
            monkeypatch.setenv(name, value)
        store = FileStore(ServiceSettings())
        store.write("a/one", b"data")
        server.kill()
        with pytest.raises(UnavailableError):
            store.read("a/one")
