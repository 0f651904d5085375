"""Follows the Dockerfile and the compose file with no Docker engine."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PASSWORDS = {"POSTGRES_PASSWORD": "first", "REDIS_PASSWORD": "second"}


@cache
def _compose():
    for command in (["docker", "compose"], ["docker-compose"]):
        if shutil.which(command[0]):
            found = subprocess.run([*command, "version"], capture_output=True, text=True)
            if found.stdout.startswith(
                "Docker Compose version"
            ):  # 1.x, too old, spells it otherwise
                return command
    return (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("Compose 2 is missing")


def compose_config(folder, *files, **variables):
    """`docker compose config`, on copies, so that the developer's own .env plays no part."""
    flags = [
        f"--file={shutil.copy(ROOT / name, folder)}" for name in ("docker-compose.yml", *files)
    ]
    (folder / ".env").write_text("".join(f"{k}={v}\n" for k, v in variables.items()))
    return subprocess.run(
        [*_compose(), *flags, "config", "--format=json"],
        env={name: os.environ[name] for name in ("PATH", "HOME")},
        capture_output=True,
        text=True,
    )


def services(folder, *files, **variables):
    done = compose_config(folder, *files, **PASSWORDS, **variables)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)["services"]


def instructions(target):
    """(stage, instruction, rest) of the base stage, and then of the target."""
    stage = None
    for line in (ROOT / "docker/Dockerfile").read_text().replace("\\\n", " ").splitlines():
        word, _, rest = line.partition(" ")
        if word == "FROM":
            stage = rest.split()[-1]
        elif word.isupper() and stage in ("base", target):
            yield stage, word, rest


def copy_context(folder):
    """What .dockerignore lets through."""
    folder.mkdir()
    for line in (ROOT / ".dockerignore").read_text().splitlines():
        if line.startswith("!"):
            _copy(ROOT / line[1:], folder / line[1:])
    return folder


@dataclass
class Image:
    bin: Path
    workdir: Path
    env: dict
    command: list
    health_check: list


def build(target, context, folder, install):
    """Run the target's COPY and RUN steps in a new venv; without `install`, use this Python."""
    image = Image(Path(sys.executable).parent, folder / "work", {}, [], [])
    if install:
        subprocess.run([sys.executable, "-m", "venv", folder / "venv"], check=True)
        image.bin = folder / "venv/bin"
    build_env = os.environ | {"PATH": f"{image.bin}:{os.environ['PATH']}"}
    for stage, word, rest in instructions(target):
        if word in ("ARG", "ENV"):
            values = dict(pair.split("=", 1) for pair in shlex.split(rest))
            build_env |= values
            image.env |= values if word == "ENV" else {}
        elif word == "COPY":
            source, destination = rest.split()
            _copy(context / source, image.workdir / destination)
        elif word == "RUN" and install and stage == target:  # the base stage only adds the user
            subprocess.run(["sh", "-c", rest], cwd=image.workdir, env=build_env, check=True)
        elif word == "CMD":
            image.command = json.loads(rest)
        elif word == "HEALTHCHECK":
            image.health_check = json.loads(rest.partition(" CMD ")[2])
    return image


def _copy(source, destination):
    destination.parent.mkdir(parents=True, exist_ok=True)
    if source.is_dir():
        caches = shutil.ignore_patterns("__pycache__")
        shutil.copytree(source, destination, ignore=caches, dirs_exist_ok=True)
    else:
        shutil.copy(source, destination)
