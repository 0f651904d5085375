"""GLOWHDR_TEST_IMAGES=gateway,worker also installs those images' packages afresh (0.6 and 6 GB)."""

import os
import re
import subprocess
import sys
import tomllib
from contextlib import ExitStack

import httpx
import pytest

from glowhdr_cli.client import Client
from tests.backends import PostgreSQL, Redis, free_port, shared
from tests.deployment import images
from tests.pictures import encode, sunset
from tests.service import until

INSTALLED = set(filter(None, os.environ.get("GLOWHDR_TEST_IMAGES", "").split(",")))


@pytest.mark.parametrize("missing", images.PASSWORDS)
def test_compose_has_no_default_password(tmp_path, missing):
    done = images.compose_config(tmp_path, **images.PASSWORDS | {missing: ""})
    assert done.returncode != 0
    assert missing in done.stderr


def test_only_the_gateway_is_published_and_nothing_runs_as_root_or_unwatched(tmp_path):
    services = images.services(tmp_path, GLOWHDR_RESULT_TTL=60)
    published = {name: s["ports"] for name, s in services.items() if "ports" in s}
    assert [(name, p["host_ip"]) for name in published for p in published[name]] == [
        ("gateway", "127.0.0.1")
    ]
    for name in ("postgres", "redis"):
        assert services[name]["user"] == name
        assert services[name]["healthcheck"]["test"]
    for name in ("gateway", "worker"):
        last = {
            word: rest for _, word, rest in images.instructions(services[name]["build"]["target"])
        }
        assert last["USER"] == "10001:10001"
        assert name in last["HEALTHCHECK"]
        assert services[name]["environment"]["GLOWHDR_RESULT_TTL"] == "60"
        mounts = {volume["target"]: volume["source"] for volume in services[name]["volumes"]}
        assert mounts["/var/lib/glowhdr/files"] == "files"


def test_the_gpu_file_gives_the_worker_the_chosen_gpu(tmp_path):
    worker = images.services(tmp_path, "docker/compose.gpu.yml", GPU=1)["worker"]
    assert worker["deploy"]["resources"]["reservations"]["devices"][0]["device_ids"] == ["1"]
    assert worker["environment"]["GLOWHDR_DEVICE"] == "cuda"


def test_the_gateways_requirements_are_the_projects_without_the_networks():
    def names(*flags):
        script = [sys.executable, images.ROOT / "docker/requirements.py", *flags, "deploy"]
        return set(re.findall(r"^[\w-]+", subprocess.check_output(script, text=True), re.M))

    assert {"fastapi", "psycopg", "pyvips"} < names("--without-networks")
    assert {"torch", "torchvision", "lpips"} <= names() - names("--without-networks")


def test_the_build_context_holds_every_package_of_the_wheel(tmp_path):
    context = images.copy_context(tmp_path / "context")
    project = tomllib.loads((context / "pyproject.toml").read_text())
    for package in project["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]:
        assert (context / package / "__init__.py").exists()


@pytest.mark.skipif(not INSTALLED, reason="GLOWHDR_TEST_IMAGES is not set")
def test_the_images_commands_install_start_and_do_a_job(tmp_path):
    services = images.services(tmp_path)
    context, port = images.copy_context(tmp_path / "context"), free_port()
    built = {
        name: images.build(name, context, tmp_path / name, install=name in INSTALLED)
        for name in ("gateway", "worker")
    }
    # What stands in for the containers' network and volumes.
    local = shared(Redis).settings() | shared(PostgreSQL).settings()
    local |= {"GLOWHDR_HOST": "127.0.0.1", "GLOWHDR_PORT": port, "GLOWHDR_REQUIRE_KEYS": "true"}

    def start(name, command, **how):
        image = built[name]
        env = image.env | services[name]["environment"] | local
        env |= {"HOME": "/var/lib/glowhdr", "PATH": f"{image.bin}:/usr/bin:/bin"}
        env = {k: str(v).replace("/var/lib/glowhdr", f"{tmp_path}/home") for k, v in env.items()}
        return subprocess.Popen(command, cwd=image.workdir, env=env, text=True, **how)

    def is_healthy(name):
        return start(name, built[name].health_check, stderr=subprocess.DEVNULL).wait() == 0

    with ExitStack() as stack:
        running = []
        for name, image in built.items():
            assert not is_healthy(name)
            running.append(stack.enter_context(start(name, image.command, stdout=subprocess.PIPE)))
            stack.callback(running[-1].kill)
            assert "ready" in running[-1].stdout.readline()
            until(lambda name=name: is_healthy(name))

        making = start("gateway", ["glowhdr", "keys", "create", "a"], stdout=subprocess.PIPE)
        url = f"http://127.0.0.1:{port}"
        with Client(url, making.communicate()[0]) as client:
            job = client.wait(client.submit(encode(sunset()), candidates=1), timeout=120)
            assert job.candidates[0].peak_stops > 0
            for format in ("exr", "jpg", "avif", "tif", "hdr", "preview"):
                assert client.download(job, tmp_path / format, format=format).stat().st_size
        for page in ("/", "/docs", "/readyz"):
            assert httpx.get(url + page, trust_env=False).status_code == 200
        if "gateway" in INSTALLED:
            assert not list(tmp_path.glob("gateway/venv/lib/*/site-packages/torch"))
        for process in running:
            process.terminate()
            assert process.wait(30) == 0
