"""Real Redis, PostgreSQL and S3 servers, each on a free loopback port with a folder of its own.

`with Redis() as redis:` starts one. `kill()` is kill -9, and `start()` brings it back on the same
port with the same data. `settings()` gives the `GLOWHDR_*` variables of a new, empty share of it.
"""

import atexit
import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path

import httpx
import psutil
import psycopg
import pytest

from tests.service import alive, until


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def program(name):
    """Skips the test without it, except in CI."""
    debian = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"))
    if found := (str(debian[-1]) if debian else shutil.which(name)):
        return found
    if os.environ.get("CI") == "true":
        pytest.fail(f"{name} is not installed")
    return pytest.skip(f"{name} is not installed")


class Server:
    user = None
    stop_signal = signal.SIGKILL

    def __init__(self):
        self.port = free_port()
        self.process = None

    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="glowhdr-test-"))
        try:
            self.set_up()
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        if self.process:
            self.process.send_signal(self.stop_signal)
            self.process.wait(30)
        shutil.rmtree(self.folder, ignore_errors=True)

    def set_up(self):
        pass

    def start(self):
        log_path = self.folder / "log"
        with log_path.open("a") as log:
            self.process = subprocess.Popen(
                self.command(), stdout=log, stderr=log, cwd=self.folder, user=self.user
            )
        until(lambda: self.process.poll() is not None or self.answers())
        assert self.process.poll() is None, log_path.read_text()

    def kill(self):
        parent = psutil.Process(self.process.pid)
        parent.suspend()  # so that it starts no more children
        family = [*parent.children(recursive=True), parent]
        for process in family:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self.process.wait()
        until(lambda: not alive(family))

    def answers(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


class Redis(Server):
    def __init__(self):
        super().__init__()
        self.password = secrets.token_hex(8)
        self._databases = iter(range(1000))

    def command(self):
        return [
            program("redis-server"),
            *("--bind", "127.0.0.1", "--port", str(self.port), "--save", ""),
            *("--requirepass", self.password, "--databases", "1000"),
        ]

    def settings(self):
        url = f"redis://:{self.password}@127.0.0.1:{self.port}/{next(self._databases)}"
        return {"GLOWHDR_BROKER_URL": url}


class PostgreSQL(Server):
    user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
    stop_signal = signal.SIGQUIT

    def set_up(self):
        self.password = secrets.token_hex(8)
        (self.folder / "password").write_text(self.password)
        if self.user:
            for path in (self.folder, self.folder / "password"):
                shutil.chown(path, self.user)
        flags = (
            "-D data -U glowhdr -A scram-sha-256 --pwfile password -E UTF8 --no-locale --no-sync"
        )
        subprocess.run(
            [program("initdb"), *flags.split()],
            cwd=self.folder,
            user=self.user,
            check=True,
            capture_output=True,
        )

    def command(self):
        return [
            program("postgres"),
            "-D",
            "data",
            "-h",
            "127.0.0.1",
            "-p",
            str(self.port),
            "-k",
            "",
        ]

    def url(self, name="postgres"):
        return f"postgresql://glowhdr:{self.password}@127.0.0.1:{self.port}/{name}"

    def answers(self):
        try:
            psycopg.connect(self.url()).close()
        except psycopg.OperationalError:
            return False
        return True

    def settings(self):
        name = f"test_{secrets.token_hex(6)}"
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return {"GLOWHDR_DATABASE_URL": self.url(name)}


class S3(Server):
    """Moto's server. It keeps its objects in memory, so `kill` loses them."""

    def command(self):
        return [sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", str(self.port)]

    def settings(self):
        endpoint, bucket = f"http://127.0.0.1:{self.port}", f"test-{secrets.token_hex(6)}"
        httpx.put(f"{endpoint}/{bucket}", trust_env=False, timeout=60).raise_for_status()
        return {
            "GLOWHDR_STORE_URL": f"s3://{bucket}/jobs",
            "AWS_ENDPOINT_URL": endpoint,
            "AWS_ENDPOINT_URL_S3": endpoint,
            "AWS_ACCESS_KEY_ID": "test",
            "AWS_SECRET_ACCESS_KEY": "test",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
        }


_running = ExitStack()
atexit.register(_running.close)


@cache
def shared(kind):
    """One server of this kind for the whole run. Don't kill it."""
    return _running.enter_context(kind())


def deployment_settings():
    """An empty queue, database and bucket on the shared servers."""
    return {k: v for kind in (Redis, PostgreSQL, S3) for k, v in shared(kind).settings().items()}
