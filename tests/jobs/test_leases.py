import secrets
from concurrent.futures import ThreadPoolExecutor

from glowhdr_jobs.leases import run_by
from tests.jobs.parts import OUTCOME, add, changed


def claim(backend, lane="quick"):
    return backend.leases.claim(lane, "host", secrets.token_hex(8))


def claim_all(backend):
    return list(iter(lambda: claim(backend), None))


def test_racing_workers_claim_each_job_once(backend):
    ids = [add(backend).id for _ in range(40)]
    with ThreadPoolExecutor(6) as pool:
        claimed = [job.id for jobs in pool.map(claim_all, [backend] * 6) for job in jobs]
    assert sorted(claimed) == ids


def test_one_keys_batch_does_not_starve_anothers_photo(backend):
    batch = [add(backend).id for _ in range(30)]
    started = [claim(backend) for _ in range(5)]
    for _ in range(3):
        add(backend, owner="bob")
    rest = claim_all(backend)
    assert [job.owner for job in rest[:7]] == ["ann", "bob"] * 3 + ["ann"]
    assert [job.id for job in started + rest if job.owner == "ann"] == batch


def test_a_stream_of_single_photos_does_not_starve_a_batch(backend):
    for _ in range(5):
        add(backend)
    owners = []
    for _ in range(5):
        add(backend, owner="bob")
        owners += [claim(backend).owner, claim(backend).owner]
    assert owners.count("ann") == 5


def test_lanes_are_apart(backend):
    slow, quick = add(backend, lane="slow"), add(backend)
    assert [job.id for job in claim_all(backend)] == [quick.id]
    assert claim(backend, "slow").id == slow.id


def test_a_worker_that_lost_its_lease_can_change_nothing(backend):
    job = add(backend)
    stale = claim(changed(backend, lease_seconds=-1))
    assert backend.leases.recover_lapsed() == [job.id]
    fresh = claim(backend)
    assert backend.leases.recover_lapsed() == []
    assert stale.gain_map_key(0) != fresh.gain_map_key(0)
    assert not backend.leases.renew(stale, 0.5)
    assert not backend.leases.succeed(stale, OUTCOME)
    assert backend.leases.renew(fresh, 0.5)
    assert backend.leases.succeed(fresh, OUTCOME)


def test_succeeding_twice_ends_the_job_once(backend):
    add(backend)
    job = claim(backend)
    backend.leases.succeed(job, OUTCOME)
    ended = backend.table.get(job.id)
    assert backend.leases.succeed(job, OUTCOME)
    backend.table.cancel(job.id)
    assert backend.table.get(job.id) == ended
    assert (ended.status, ended.stored_bytes) == ("succeeded", 107)


def test_a_canceled_job_is_not_claimed_and_its_worker_is_told(backend):
    add(backend)
    running, waiting = claim(backend), add(backend)
    for job in (running, waiting):
        backend.table.cancel(job.id)
    assert claim(backend) is None
    assert not backend.leases.renew(running, 0.5)
    assert not backend.leases.succeed(running, OUTCOME)


def test_a_job_fails_after_its_attempts_but_hand_backs_do_not_count(backend):
    job = add(backend)
    for _ in range(5):
        claim(backend)
        backend.leases.hand_back(run_by("host"))
    for _ in range(backend.settings.max_attempts):
        assert claim(backend).id == job.id
        backend.leases.recover(run_by("host"))
    failed = backend.table.get(job.id)
    assert (failed.status, failed.error_code) == ("failed", "worker-lost")
    assert failed.expires_at


def test_a_job_that_is_put_off_lets_others_pass(backend):
    add(backend)
    claim(backend)
    backend.leases.hand_back(run_by("host"), delay=60)
    other = add(backend)
    assert [job.id for job in claim_all(backend)] == [other.id]
