from glowhdr_jobs import table
from glowhdr_jobs.sweeper import Sweeper
from tests.jobs.parts import add, changed, new_job, stored


def test_lost_calls_are_repeated_but_not_multiplied(backend):
    for lane in ("quick", "quick", "slow"):
        add(backend, lane=lane)
    for _ in range(2):
        Sweeper(backend).recover_jobs()
        assert [backend.broker.calls_waiting(lane) for lane in ("quick", "slow")] == [2, 1]


def test_a_job_whose_lease_lapsed_is_queued_and_called_again(backend):
    job = add(backend)
    changed(backend, lease_seconds=-1).leases.claim("quick", "host", "lease")
    Sweeper(backend).recover_jobs()
    assert backend.table.get(job.id).status == "queued"
    assert backend.broker.calls_waiting("quick") == 1


def test_only_expired_jobs_go_and_their_files_with_them(backend):
    old, recent, waiting = (add(backend, b"photo") for _ in range(3))
    changed(backend, result_ttl=1e-6).table.cancel(old.id)
    backend.table.cancel(recent.id)
    Sweeper(backend).remove_expired()
    assert [stored(backend, j.upload_key) for j in (old, recent, waiting)] == [
        None,
        b"photo",
        b"photo",
    ]
    assert backend.table.existing([old.id, recent.id, waiting.id]) == {recent.id, waiting.id}
    assert backend.table.has_expired(old.id, "ann")
    assert not backend.table.has_expired(old.id, "bob")


def test_files_go_if_their_gateway_died_before_adding_the_job(backend, monkeypatch):
    monkeypatch.setattr(table, "UPLOAD_SECONDS", 0)
    orphan, added = new_job(), new_job()
    for job in (orphan, added):
        backend.table.expect(job.id)
        backend.store.write(job.upload_key, b"photo")
    backend.table.add(added)
    Sweeper(backend).remove_expired()
    assert [stored(backend, job.upload_key) for job in (orphan, added)] == [None, b"photo"]


def test_a_file_written_after_its_job_was_deleted_goes_too(backend):
    job = add(backend)
    changed(backend, lease_seconds=0).table.remove(job.id)
    backend.store.write(job.gain_map_key(0), b"late")
    Sweeper(backend).remove_expired()
    assert stored(backend, job.gain_map_key(0)) is None
