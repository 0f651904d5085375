import os

from glowhdr_api.cache import Cache
from glowhdr_jobs.job import new_job_id
from tests.jobs.parts import add, backend_on, changed


def test_tidying_removes_strays_and_then_the_least_recently_used(tmp_path, monkeypatch):
    monkeypatch.setattr("glowhdr_api.cache.KEEP_FREE_BYTES", 0)
    with backend_on("embedded", tmp_path, monkeypatch) as backend:
        cache, job = Cache(changed(backend, render_cache_bytes=250)), add(backend)
        files = {name: cache.path(job.id, name) for name in ("reused", "old", "newer")}
        files["of no job"] = cache.path(new_job_id(), "file")
        files["upload"] = cache.staging_path(new_job_id())
        files["not ours"] = cache.path("holiday", "file")
        for moment, path in enumerate(files.values()):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(bytes(100))
            os.utime(path, (moment, moment))
        assert cache.use(files["reused"])
        cache.tidy()
        assert {name for name, path in files.items() if path.exists()} == {
            "reused",
            "newer",
            "not ours",
        }


def test_renders_give_way_when_the_disk_is_nearly_full(tmp_path, monkeypatch):
    with backend_on("embedded", tmp_path, monkeypatch) as backend:
        cache = Cache(backend)
        path = cache.path(add(backend).id, "file")
        path.parent.mkdir(parents=True)
        path.write_bytes(b"render")
        os.utime(path, (0, 0))
        monkeypatch.setattr("glowhdr_api.cache.KEEP_FREE_BYTES", 10**18)
        cache.tidy()
        assert not path.exists()


def test_renders_from_before_the_machine_started_are_not_trusted(tmp_path, monkeypatch):
    with backend_on("embedded", tmp_path, monkeypatch) as backend:
        cache, job = Cache(backend), add(backend)
        earlier, fresh = cache.path(job.id, "earlier"), cache.path(job.id, "fresh")
        earlier.parent.mkdir(parents=True)
        for path in (earlier, fresh):
            path.touch()
        os.utime(earlier, (0, 0))
        cache.forget_earlier_boots()
        assert (cache.use(earlier), cache.use(fresh)) == (False, True)
