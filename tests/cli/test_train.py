import os
import signal
import subprocess
import sys
import time

import pytest
import torch
from click.testing import CliRunner
from safetensors.torch import load_file

from glowhdr.priors.catalog import open_prior
from glowhdr_cli.main import main
from tests.tiny import tiny_prior, toy_photos

TINY = ["--size", "32", "--capacity", "0.04", "--batch", "8", "--critic", "plain"]
ENVIRONMENT = os.environ | {"OMP_NUM_THREADS": "1", "GLOWHDR_DEVICE": "cpu"}


@pytest.fixture
def arguments(tmp_path):
    return [
        "train",
        str(toy_photos(tmp_path / "photos", 12)),
        "--out",
        str(tmp_path / "mine"),
        *TINY,
    ]


def invoke(*arguments):
    return CliRunner().invoke(main, arguments, env={"GLOWHDR_DEVICE": "cpu"})


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX signals")
@pytest.mark.parametrize("stop", ["SIGKILL", "SIGINT"])
def test_the_same_command_resumes_a_stopped_run(arguments, tmp_path, stop):
    command = [sys.executable, "-m", "glowhdr_cli", *arguments, "--steps", "30"]
    with subprocess.Popen(command, env=ENVIRONMENT, stderr=subprocess.PIPE, text=True) as process:
        try:
            deadline = time.monotonic() + 180
            while len(list(tmp_path.glob("mine.run/sheets/*.jpg"))) < 2:
                assert process.poll() is None
                assert time.monotonic() < deadline
                time.sleep(0.01)
            process.send_signal(getattr(signal, stop))
            said = process.communicate(timeout=60)[1]
        finally:
            process.kill()
    assert ("resumes the run" in said) == (stop == "SIGINT")
    open_prior(tmp_path / "mine.safetensors", "unguided")
    resumed = invoke(*arguments, "--steps", "30")
    assert resumed.exit_code == 0, resumed.output
    assert "Resuming at step" in resumed.output
    assert "Resuming at step 0" not in resumed.output
    assert "Done after 30 steps" in resumed.output


@pytest.mark.parametrize("kind", ["unguided", "guided"])
def test_two_processes_train_one_prior_together(arguments, tmp_path, kind):
    arguments += ["--kind", kind, "--steps", "3"]
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", "2"]
    local = [
        "--rdzv-backend",
        "c10d",
        "--rdzv-endpoint",
        "127.0.0.1:0",
        "--local-addr",
        "127.0.0.1",
    ]
    command = [*torchrun, *local, "-m", "glowhdr_cli", *arguments]
    run = subprocess.run(command, env=ENVIRONMENT, capture_output=True, text=True, timeout=300)
    assert run.returncode == 0, run.stderr
    assert "on 2 x cpu" in run.stderr
    assert run.stderr.count("Done after 3 steps") == 1
    open_prior(tmp_path / "mine.safetensors", kind)
    together = load_file(tmp_path / "mine.run/checkpoint.safetensors")
    assert invoke(*arguments, "--overwrite").exit_code == 0
    alone = load_file(tmp_path / "mine.run/checkpoint.safetensors")
    # Alone, the first process has the same batches: only the second's gradients can differ.
    for weights in ("generator/levels.0.refine.weight", "heads/trunks.0.0.weight"):
        assert not torch.allclose(together[weights], alone[weights], atol=1e-4)


def test_the_kind_follows_the_prior_to_start_from(arguments, tmp_path):
    start = tiny_prior(tmp_path / "start.safetensors", "guided")
    result = invoke(*arguments, "--from", str(start), "--steps", "1")
    assert result.exit_code == 0, result.output
    assert open_prior(tmp_path / "mine.safetensors").kind == "guided"


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        (["--from", "nowhere"], "no prior 'nowhere'"),
        (["--from", "landscapes", "--kind", "guided"], "'landscapes' is unguided"),
        (["--from", "landscapes"], "draws at size 256"),
        (["--size", "96"], "size must be one of"),
        (["--kind", "guided", "--size", "40"], "multiple of 32"),
        (["--kind", "unguided", "--hdr", "."], "Only a guided prior"),
        (["--out", "my prior"], "can't name a prior"),
        (["--minutes", "nan"], "finite"),
    ],
)
def test_a_wrong_request_is_refused_before_anything_is_written(arguments, tmp_path, more, cause):
    result = invoke(*arguments, *more)
    assert result.exit_code == 1
    assert cause in result.output
    assert [path.name for path in tmp_path.iterdir()] == ["photos"]
