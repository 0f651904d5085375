"""The runner in this process. Where a test needs a method that misbehaves, it stands one in."""

import errno
import time

import pytest
import torch

from glowhdr.gainmap import GainMap
from glowhdr.methods import run_method
from glowhdr_worker import runner
from tests.jobs.parts import PARTS, add, backend_on, changed, stored
from tests.pictures import dim, encode

PHOTO = encode(dim())


@pytest.fixture
def backend(request, tmp_path, monkeypatch):
    with backend_on(getattr(request, "param", "embedded"), tmp_path, monkeypatch) as backend:
        yield changed(backend, sweep_seconds=0)


def run(backend, job):
    fit = runner.run_next(backend, "quick", "host", f"lease{time.time_ns()}")
    return backend.table.get(job.id), fit


def raising(error):
    def method(*_):
        raise error

    return method


def endless(photo, options, settings, progress):
    for _ in range(2000):
        progress(0.5)
        time.sleep(0.01)
    pytest.fail("it was never stopped")


@pytest.mark.parametrize("backend", PARTS, indirect=True)
def test_a_job_leaves_its_gain_maps_and_the_hash_of_its_weights(backend):
    job, fit = run(backend, add(backend, PHOTO))
    assert (job.status, job.progress, fit) == ("succeeded", 1, True)
    gain_map = GainMap.from_bytes(backend.store.read(job.gain_map_key(0)))
    assert gain_map.provenance.weights == job.weights


def test_a_bad_photo_fails_at_once_with_its_reason(backend):
    job, fit = run(backend, add(backend, PHOTO[: len(PHOTO) // 2]))
    assert (job.status, job.error_code, job.attempts, fit) == ("failed", "damaged-file", 1, True)


def test_running_out_of_memory_is_retried_in_a_new_process_and_then_named(backend, monkeypatch):
    error = torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB")
    monkeypatch.setattr(runner, "run_method", raising(error))
    job = add(backend, PHOTO)
    attempts = [run(backend, job) for _ in range(3)]
    assert [job.status for job, _ in attempts] == ["queued", "queued", "failed"]
    assert not any(fit for _, fit in attempts)
    assert attempts[-1][0].error_code == "out-of-memory"


def test_a_crash_tells_the_caller_nothing_of_the_servers_insides(backend, monkeypatch):
    monkeypatch.setattr(runner, "run_method", raising(KeyError("/secret/path")))
    job, _ = run(changed(backend, max_attempts=1), add(backend, PHOTO))
    assert job.error_code == "internal"
    assert "secret" not in job.error_detail


def test_a_full_disk_is_named(backend, monkeypatch):
    job = add(backend, PHOTO)
    monkeypatch.setattr("os.fsync", raising(OSError(errno.ENOSPC, "full")))
    job, _ = run(changed(backend, max_attempts=1), job)
    assert job.error_code == "disk-full"
    assert [p.name for p in (backend.settings.data_dir / "files" / job.id).iterdir()] == ["upload"]


def test_a_store_that_is_away_only_delays_the_job(backend):
    job, files = add(backend, PHOTO), backend.settings.data_dir / "files"
    elsewhere = files.rename(files.with_name("unmounted"))
    assert {run(backend, job)[0].status for _ in range(5)} == {"queued"}
    elsewhere.rename(files)
    assert run(backend, job)[0].status == "succeeded"


def test_a_job_from_a_later_release_waits_for_a_worker_that_knows_its_options(backend):
    job = add(backend, PHOTO, options={"method": "glowgan", "novelty": 1})
    assert {run(backend, job)[0].status for _ in range(5)} == {"queued"}


def test_a_job_stops_at_its_time_limit(backend, monkeypatch):
    monkeypatch.setattr(runner, "run_method", endless)
    job, fit = run(changed(backend, quick_time_limit=0.1), add(backend, PHOTO))
    assert (job.status, job.error_code, fit) == ("failed", "time-limit", True)


def test_progress_is_recorded_and_a_cancel_stops_the_method(backend, monkeypatch):
    job = add(backend, PHOTO)

    def canceled_halfway(photo, options, settings, progress):
        def report(share):
            progress(share)
            if backend.table.get(job.id).progress == 0.5:
                backend.table.cancel(job.id)

        endless(photo, options, settings, report)

    monkeypatch.setattr(runner, "run_method", canceled_halfway)
    assert run(backend, job)[0].status == "canceled"


def test_a_result_that_is_no_longer_wanted_is_removed(backend, monkeypatch):
    job = add(backend, PHOTO)

    def canceled_at_the_end(*args):
        gain_maps = run_method(*args)
        backend.table.cancel(job.id)
        return gain_maps

    monkeypatch.setattr(runner, "run_method", canceled_at_the_end)
    job, _ = run(backend, job)
    assert job.status == "canceled"
    assert stored(backend, job.gain_map_key(0)) is None
