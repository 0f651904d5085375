"""The real `gateway` and `worker` commands on Redis, PostgreSQL and S3, with parts killed."""

import signal
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from tests.backends import S3, PostgreSQL, Redis, shared
from tests.pictures import dim, encode, sunset
from tests.service import Command, Service, alive, problem, read_exr, until
from tests.tiny import random_vgg, tiny_prior

PHOTO = encode(dim())


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fleet")
    tiny_prior(folder / "priors/tiny.safetensors")
    with ExitStack() as stack:
        redis, postgresql = stack.enter_context(Redis()), stack.enter_context(PostgreSQL())
        env = {
            **redis.settings(),
            **postgresql.settings(),
            **shared(S3).settings(),
            "GLOWHDR_VGG_WEIGHTS": random_vgg(folder / "vgg"),
            "GLOWHDR_MAX_ATTEMPTS": 2,
            "GLOWHDR_SWEEP_SECONDS": 0.2,
            "GLOWHDR_SHUTDOWN_SECONDS": 0.2,
            "GLOWHDR_RENDER_PROCESSES": 1,
        }

        def start_worker():
            worker = Command(folder, "worker", env=env | {"GLOWHDR_DATA_DIR": folder / "unused"})
            stack.callback(worker.stop)
            return worker

        worker = start_worker()
        gateway = stack.enter_context(Service(folder, "gateway", env=env))
        worker.wait_until_ready()
        yield SimpleNamespace(
            gateway=gateway,
            worker=worker,
            redis=redis,
            postgresql=postgresql,
            env=env,
            start_worker=start_worker,
        )


def long_inversion(gateway):
    photo = encode(sunset(64, 48))
    job = gateway.submit(photo, method="inversion", prior="tiny", latent_steps=2000)
    until(lambda: gateway.get(job)["status"] == "running")
    return job


def test_a_job_goes_all_the_way(fleet):
    gateway = fleet.gateway
    job = gateway.finish(gateway.submit(encode(sunset(96, 64)), candidates=1))
    assert read_exr(gateway.http.get(job["candidates"][0]["urls"]["exr"]).content).max() > 1
    assert gateway.http.get("/readyz").status_code == 200
    assert gateway.http.delete(f"/v1/jobs/{job['id']}").status_code == 204
    assert not (gateway.folder / "unused").exists()


def test_a_job_is_accepted_while_the_broker_is_away_and_runs_when_it_is_back(fleet):
    fleet.redis.kill()
    try:
        job = fleet.gateway.submit(PHOTO)
        assert problem(fleet.gateway.http.get("/readyz")) == (503, "unavailable")
    finally:
        fleet.redis.start()
    assert fleet.gateway.finish(job)["status"] == "succeeded"


def test_a_database_that_is_away_is_a_clear_error_and_loses_no_job(fleet):
    gateway = fleet.gateway
    jobs = [gateway.submit(encode(sunset(96, 64)), candidates=1), gateway.submit(PHOTO)]
    fleet.postgresql.kill()
    try:
        for response in (gateway.post(PHOTO), gateway.http.get(f"/v1/jobs/{jobs[0]['id']}")):
            assert problem(response) == (503, "unavailable")
            assert response.headers["retry-after"]
        assert gateway.http.get("/healthz").status_code == 200
        assert "glowhdr_database_up 0" in gateway.http.get("/metrics").text
    finally:
        fleet.postgresql.start()
    assert [gateway.finish(job)["status"] for job in jobs] == ["succeeded"] * 2


def test_a_job_that_keeps_killing_its_worker_fails_alone(fleet):
    gateway, job, started = fleet.gateway, long_inversion(fleet.gateway), [None]
    bystander = gateway.submit(PHOTO, method="inversion", prior="tiny")
    for with_its_parent in (True, False):
        started.append(until(lambda: (at := gateway.get(job)["started_at"]) not in started and at))
        (process,) = fleet.worker.job_processes("slow")
        (process.parent() if with_its_parent else process).kill()
    assert gateway.finish(job, seconds=25)["error"]["type"].endswith(":worker-lost")
    assert gateway.finish(bystander)["status"] == "succeeded"


def test_a_replaced_process_has_time_to_load_its_weights(fleet):
    """Celery's default gives it 4 s, and then stalls for good."""
    (old,) = fleet.worker.job_processes("quick")
    old.kill()
    (new,) = until(lambda: [p for p in fleet.worker.job_processes("quick") if p != old])
    new.suspend()
    job = fleet.gateway.submit(PHOTO)
    waited = fleet.gateway.http.get(f"/v1/jobs/{job['id']}", headers={"Prefer": "wait=5"})
    new.resume()
    assert waited.json()["status"] == "queued"
    assert fleet.gateway.finish(job)["status"] == "succeeded"
    assert fleet.worker.job_processes("quick") == [new]


def test_sigterm_hands_back_the_running_job_and_a_stuck_one_is_killed_at_its_limit(fleet):
    gateway, job = fleet.gateway, long_inversion(fleet.gateway)
    family = fleet.worker.descendants()
    assert fleet.worker.stop(signal.SIGTERM) == 0
    until(lambda: not alive(family), seconds=5)
    assert gateway.get(job)["status"] == "queued"
    assert problem(gateway.http.get("/readyz")) == (503, "no-worker")

    env = fleet.env | {"GLOWHDR_SLOW_TIME_LIMIT": 2}
    with Command(gateway.folder, "worker", "--quick", "0", env=env) as worker:
        until(lambda: gateway.get(job)["status"] != "queued")
        worker.job_processes("slow")[0].suspend()
        assert gateway.finish(job, seconds=25)["error"]["type"].endswith(":time-limit")
    fleet.worker = fleet.start_worker().wait_until_ready()


def test_logs_hold_no_password(fleet):
    logs = fleet.gateway.log + fleet.worker.log
    assert "weights loaded" in logs
    assert fleet.redis.password not in logs
    assert fleet.postgresql.password not in logs
