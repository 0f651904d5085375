"""Starts the real `glowhdr` service for tests and benchmarks."""

import io
import os
import re
import select
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import OpenEXR
import psutil

ENDED = ("succeeded", "failed", "canceled")


def environment(folder, env=None):
    """The settings of one test's service, with none of the developer's own."""
    own = {k: v for k, v in os.environ.items() if not k.startswith("GLOWHDR_")}
    weights = {k: v for k, v in os.environ.items() if k == "GLOWHDR_VGG_WEIGHTS"}
    places = {"GLOWHDR_DATA_DIR": f"{folder}/data", "GLOWHDR_PRIORS_DIR": f"{folder}/priors"}
    return own | weights | places | {k: str(v) for k, v in (env or {}).items()}


def run_command(folder, *args, env=None):
    return subprocess.run(
        [sys.executable, "-m", "glowhdr_cli", *args],
        env=environment(folder, env),
        capture_output=True,
        text=True,
        timeout=120,
    )


def until(condition, seconds=60):
    """Wait for a true value, and return it."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still false after {seconds} s"
        time.sleep(0.02)
    return value


def alive(processes):
    found = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                found.append(process)
    return found


class Command:
    """A running `glowhdr serve`, `gateway` or `worker`. Its data is in `folder / "data"`."""

    def __init__(self, folder, *args, env=None):
        self.folder, self.env = Path(folder), env
        self.data_dir = self.folder / "data"
        self.folder.mkdir(parents=True, exist_ok=True)
        self.log_path = self.folder / f"{args[0]}-{time.time_ns()}.log"
        with self.log_path.open("w") as log:
            self.process = subprocess.Popen(
                [sys.executable, "-m", "glowhdr_cli", *args],
                env=environment(folder, env),
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
            )

    def __enter__(self):
        try:
            return self.wait_until_ready()
        except BaseException:
            self.stop(signal.SIGKILL)
            raise

    def __exit__(self, *_):
        self.stop()

    @property
    def log(self):
        return self.log_path.read_text()

    def wait_until_ready(self, seconds=180):
        spoke = select.select([self.process.stdout], [], [], seconds)[0]
        self.ready_line = self.process.stdout.readline() if spoke else ""
        assert "ready" in self.ready_line, f"it didn't start:\n{self.log}"
        return self

    def descendants(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def job_processes(self, lane):
        """The processes that run this lane's jobs."""
        return [
            child
            for parent in alive(psutil.Process(self.process.pid).children())
            if {"glowhdr_worker", lane} <= set(parent.cmdline())
            for child in alive(parent.children())
            if "spawn_main" in " ".join(child.cmdline())
        ]

    def stop(self, how=signal.SIGINT):
        self.process.send_signal(how)
        try:
            return self.process.wait(60)
        finally:
            self.process.kill()
            self.process.stdout.close()


class Service(Command):
    """`serve` or `gateway`, with a client."""

    def __init__(self, folder, command="serve", *args, env=None, port=0):
        super().__init__(folder, command, "--port", str(port), *args, env=env)

    def __exit__(self, *_):
        self.http.close()
        self.stop()

    def wait_until_ready(self, seconds=180):
        super().wait_until_ready(seconds)
        self.url = re.search(r"http://\S+", self.ready_line)[0]
        self.http = self.client()
        return self

    def client(self, key=None):
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        return httpx.Client(base_url=self.url, headers=headers, timeout=120, trust_env=False)

    def post(self, photo, name="photo.jpg", headers=None, **options):
        files = {"file": (name, photo)}
        if "mask" in options:
            files["mask"] = ("mask.png", options.pop("mask"))
        return self.http.post("/v1/jobs", files=files, data=options, headers=headers)

    def submit(self, photo, name="photo.jpg", **options):
        response = self.post(photo, name, **options)
        assert response.status_code == 202, response.text
        return response.json()

    def get(self, job):
        return self.http.get(f"/v1/jobs/{job['id']}").json()

    def finish(self, job, seconds=120):
        def ended():
            response = self.http.get(f"/v1/jobs/{job['id']}", headers={"Prefer": "wait=10"})
            assert response.status_code == 200, response.text
            return response.json()["status"] in ENDED and response.json()

        return until(ended, seconds)

    def make_key(self, name):
        made = run_command(self.folder, "keys", "create", name, env=self.env)
        assert made.returncode == 0, made.stderr
        return made.stdout.strip()


@contextmanager
def serving(folder, env=None):
    with Service(folder, env=env) as service:
        yield service


def problem(response):
    """The status and code of an answer that must be a well-formed problem."""
    assert response.headers["content-type"] == "application/problem+json", response.text
    body = response.json()
    assert body["status"] == response.status_code
    assert body["title"]
    assert body["detail"]
    return response.status_code, body["type"].removeprefix("urn:glowhdr:problem:")


def read_exr(data):
    with OpenEXR.File(io.BytesIO(data)) as file:
        return file.channels()["RGB"].pixels.astype("f4")
