import itertools
import signal
import socket
import stat
from pathlib import Path

import numpy as np
import psutil
import pytest

from tests.pictures import dim, encode, sunset
from tests.service import alive, read_exr, run_command, serving, until
from tests.tiny import random_vgg, tiny_prior

NO_WORKERS = {"GLOWHDR_QUICK_PROCESSES": 0, "GLOWHDR_SLOW_PROCESSES": 0}


def test_serve_gives_four_exrs_that_outlive_ctrl_c_and_kill(tmp_path):
    photo = sunset()
    tiny_prior(tmp_path / "priors/tiny.safetensors")
    env = {"GLOWHDR_VGG_WEIGHTS": random_vgg(tmp_path / "vgg"), "GLOWHDR_MAX_ATTEMPTS": 2}
    with serving(tmp_path, env) as service:
        job = service.finish(service.submit(encode(photo, "png")))
        files = [service.http.get(c["urls"]["exr"]).content for c in job["candidates"]]
        slow = service.submit(
            encode(photo), method="inversion", prior="tiny", latent_steps=2000, tuning_steps=1000
        )
        until(lambda: service.get(slow)["status"] == "running")
        family = service.descendants()
        assert service.stop(signal.SIGINT) == 0
        until(lambda: not alive(family), seconds=5)

    results = [read_exr(file) for file in files]
    assert len(results) == 4
    for result in results:
        assert result.shape == photo.shape
        assert np.isfinite(result).all()
        assert np.median(result[(photo == 255).all(axis=2)]) > 1
    assert not any(np.array_equal(a, b) for a, b in itertools.combinations(results, 2))

    with serving(tmp_path, env | {"GLOWHDR_QUICK_PROCESSES": 0}) as service:
        assert service.get(job) == job
        assert service.http.get(job["candidates"][3]["urls"]["exr"]).content == files[3]
        until(lambda: service.get(slow)["status"] == "running")
        family = service.descendants()
        service.stop(signal.SIGKILL)
        until(lambda: not alive(family), seconds=5)

    # Ctrl-C cost the job none of its two attempts, and the kill cost one.
    with serving(tmp_path, env | NO_WORKERS) as service:
        assert service.get(slow)["status"] == "queued"


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    folder = tmp_path_factory.mktemp("serve")
    (folder / "data").mkdir(mode=0o755)
    with serving(folder, NO_WORKERS) as service:
        yield service


def broker_of(service):
    return next(p for p in alive(service.descendants()) if p.name().startswith("valkey"))


def test_data_folder_and_broker_are_closed_to_other_users(service):
    service.submit(encode(dim()))
    sockets = broker_of(service).net_connections("all")
    assert {connection.family for connection in sockets} == {socket.AF_UNIX}
    broker = Path(next(connection.laddr for connection in sockets if connection.laddr))
    for path in (broker, broker.parent, service.data_dir, *service.data_dir.rglob("*")):
        assert not stat.S_IMODE(path.stat().st_mode) & 0o077, path


def test_a_broker_that_dies_is_started_again(service):
    broker = broker_of(service)
    broker.kill()
    psutil.wait_procs([broker], timeout=20)
    until(lambda: "No worker" in service.http.get("/readyz").text, seconds=20)


def test_a_data_folder_in_use_is_named(service):
    second = run_command(service.folder, "serve", "--port", "0")
    assert second.returncode == 1
    assert second.stderr.startswith(f"Error: Another 'glowhdr serve' is using {service.data_dir}")


def test_a_busy_port_is_named(service, tmp_path):
    port = service.url.rpartition(":")[2]
    second = run_command(tmp_path, "serve", "--port", port)
    assert second.returncode == 1
    assert second.stderr.startswith(f"Error: Port {port} is in use")


def test_a_device_that_is_not_there_ends_serve_with_the_reason(tmp_path):
    env = {"GLOWHDR_DEVICE": "cuda:99", "GLOWHDR_SLOW_PROCESSES": 0, "GLOWHDR_RENDER_PROCESSES": 1}
    result = run_command(tmp_path, "serve", "--port", "0", env=env)
    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr.splitlines()[-1].startswith("Error: The worker can't start")
    assert "cuda:99" in result.stderr.splitlines()[-1]


def test_a_gateway_without_a_broker_says_what_to_set(tmp_path):
    result = run_command(tmp_path, "gateway", "--port", "0")
    assert result.returncode == 1
    assert "GLOWHDR_BROKER_URL" in result.stderr
