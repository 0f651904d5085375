import signal
import subprocess
import sys
import threading
from contextlib import contextmanager

import pytest
from click.testing import CliRunner

from glowhdr_cli.main import main
from tests.cli.relay import Relay
from tests.deployment.fleet import quick_service, variables
from tests.pictures import dim, encode, sunset
from tests.service import Service, until

QUOTA = 100_000


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    folder = tmp_path_factory.mktemp("service")
    with quick_service(folder, require_keys=True) as service:
        service.key = service.make_key("batch")
        service.http.headers["Authorization"] = f"Bearer {service.key}"
        yield service


@pytest.fixture(autouse=True)
def workplace(service, tmp_path, monkeypatch):
    """Each test also shows that its batch leaves no job on the server."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GLOWHDR_API_KEY", service.key)
    yield
    left = service.http.get("/v1/jobs").json()["jobs"]
    for job in left:
        service.http.delete(f"/v1/jobs/{job['id']}")
    assert not left


@pytest.fixture
def relay(service):
    with service.client() as upstream, Relay(upstream) as relay:
        yield relay


@contextmanager
def second_gateway(service, port=0, **settings):
    """On the same table and files, with limits of its own."""
    flags = next(c for p in service.descendants() if "--unixsocket" in (c := p.cmdline()))
    env = {"GLOWHDR_BROKER_URL": f"unix://{flags[flags.index('--unixsocket') + 1]}"}
    env |= variables(settings)
    with Service(service.folder, "gateway", env=service.env | env, port=port) as gateway:
        yield gateway


def write(folder, photos):
    for name, data in photos.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)


def sunsets(folder, count):
    write(folder, {f"in/{n}.jpg": encode(sunset(96, 64, n)) for n in range(count)})
    return sorted(f"{n}.exr" for n in range(count))


def listing(folder):
    return sorted(str(p.relative_to(folder)) for p in folder.rglob("*") if p.is_file())


def arguments(url, *flags):
    return ["submit", "in", "--server", url, "--out", "out", *map(str, flags)]


def submit(url, *flags):
    return CliRunner().invoke(main, arguments(url, *flags), catch_exceptions=False)


@contextmanager
def submitting(url, *flags, python=()):
    command = [sys.executable, *python, "-m", "glowhdr_cli", *arguments(url, *flags)]
    # A shell's background job ignores Ctrl-C, and its children would too.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


def test_a_tree_comes_back_as_convert_would_write_it(service, tmp_path, monkeypatch):
    mask = encode(sunset(32, 24)[:, ::-1], "png")
    write(tmp_path, {"mask.png": mask, "in/notes.txt": b"notes", "in/day/dim.jpg": encode(dim())})
    write(tmp_path, {f"in/a.{suffix}": encode(sunset(96, 64), suffix) for suffix in ("jpg", "png")})
    write(tmp_path, {"in/day/é [b].jpg": encode(sunset(96, 64))})  # the same bytes as a.jpg
    flags = ["--candidates", "2", "--seed", "3", "--strength", "0.5", "--mask", "mask.png"]

    result = submit(service.url, *flags)

    assert result.exit_code == 0, result.stderr
    assert "3 converted, 1 unchanged, 1 other files passed over." in result.stderr
    monkeypatch.setenv("GLOWHDR_PRIORS_DIR", str(service.folder / "priors"))
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    convert = [sys.executable, "-m", "glowhdr_cli", "convert", "in", "--out", "local", *flags]
    subprocess.run(convert, check=True, capture_output=True)
    names = listing(tmp_path / "out")
    assert names == listing(tmp_path / "local")
    assert {"a.jpg.exr", "a.png.1.exr", "day/é [b].exr"} < set(names)
    for name in names:
        assert (tmp_path / "out" / name).read_bytes() == (tmp_path / "local" / name).read_bytes()


def test_bad_photos_fail_alone_and_are_listed_at_the_end(service, tmp_path):
    good = sunsets(tmp_path, 2)
    png = bytearray(encode(sunset(96, 64), "png"))
    png[200:400] = bytes(200)  # only the worker can see this
    write(tmp_path, {"in/rotten.png": png, "in/e\x1b[2Jmpty.jpg": b"", "in/void.jpg": b""})

    result = submit(service.url)

    assert result.exit_code == 1
    assert listing(tmp_path / "out") == good
    assert "2 failed: The file is empty.\n  in/e?[2Jmpty.jpg\n  in/void.jpg\n" in result.stderr
    assert "\n  in/rotten.png\n" in result.stderr
    assert "2 converted, 3 failed." in result.stderr


def test_results_are_kept_unless_overwrite_is_given(relay, tmp_path):
    sunsets(tmp_path, 1)
    write(tmp_path, {"out/0.exr": b"mine"})
    assert "1 skipped" in submit(relay.url).stderr
    assert (tmp_path / "out/0.exr").read_bytes() == b"mine"
    assert not relay.jobs_made()
    assert "1 converted" in submit(relay.url, "--overwrite").stderr
    assert (tmp_path / "out/0.exr").read_bytes().startswith(b"v/1")


@pytest.mark.parametrize(
    ("flags", "key", "cause"),
    [
        (["--prior", "nonesuch"], None, "There is no prior 'nonesuch'"),
        (["--mask", "mask.png"], None, "The mask"),
        ([], "glow_wrong", "GLOWHDR_API_KEY"),
    ],
)
def test_a_mistake_that_every_photo_would_meet_is_one_error(
    service, tmp_path, monkeypatch, flags, key, cause
):
    sunsets(tmp_path, 6)
    write(tmp_path, {"mask.png": b"no picture"})
    monkeypatch.setenv("GLOWHDR_API_KEY", key or service.key)
    result = submit(service.url, *flags)
    assert (result.exit_code, result.stderr.count(cause)) == (1, 1)


@pytest.mark.parametrize(
    ("moment", "how", "flags"),
    [
        ("POST", signal.SIGKILL, []),
        ("download", signal.SIGKILL, []),
        ("download", signal.SIGINT, ["--overwrite"]),
        ("DELETE", signal.SIGKILL, ["--overwrite"]),
    ],
)
def test_an_interrupted_batch_goes_on_and_does_no_photo_twice(relay, tmp_path, moment, how, flags):
    names, reached, killed = sunsets(tmp_path, 8), threading.Event(), threading.Event()

    def is_the_moment(exchange):
        return moment == ("download" if exchange.is_download else exchange.method)

    def stall_from_the_fourth(exchange):
        stalls = is_the_moment(exchange) and sum(map(is_the_moment, relay.seen)) > 3
        if not (stalls and moment == "DELETE"):
            exchange.forward()
        if stalls:
            reached.set()
            killed.wait(30)

    relay.hook = stall_from_the_fourth
    with submitting(relay.url, "--ahead", 3, *flags) as process:
        assert reached.wait(60)
        process.send_signal(how)
        assert process.wait(10) != 0
    killed.set()
    relay.hook = lambda exchange: exchange.forward()

    result = submit(relay.url, *flags)

    assert result.exit_code == 0, result.stderr
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == names
    assert len(relay.jobs_made()) == len(names)
    assert sum(e.method == "POST" for e in relay.seen) <= len(names) + 3


def test_a_job_left_by_a_run_with_other_options_is_not_taken_for_the_result(relay, tmp_path):
    sunsets(tmp_path, 1)

    def be_away_for_downloads(exchange):
        exchange.forward()
        exchange.status = 502 if exchange.is_download else exchange.status

    relay.hook = be_away_for_downloads
    result = submit(relay.url, "--patience", 0)
    assert result.exit_code == 1
    assert "The same command goes on" in result.stderr
    assert not (tmp_path / "out/0.exr").exists()

    relay.hook = lambda exchange: exchange.forward()
    assert submit(relay.url, "--response", "camera").exit_code == 0
    assert len(relay.jobs_made()) == 2


def test_a_job_that_disappears_is_sent_again(service, relay, tmp_path):
    names = sunsets(tmp_path, 1)

    def delete_the_first(exchange):
        exchange.forward()
        if exchange.method == "POST" and len(relay.jobs_made()) == 1:
            service.http.delete(exchange.answer_headers["location"])

    relay.hook = delete_the_first
    assert submit(relay.url).exit_code == 0
    assert listing(tmp_path / "out") == names


def test_a_batch_polls_for_many_jobs_at_once_and_keeps_few_on_the_server(relay, tmp_path):
    names = sunsets(tmp_path, 20)
    assert submit(relay.url, "--ahead", 5).exit_code == 0
    assert listing(tmp_path / "out") == names
    held = most = 0
    for exchange in relay.seen:
        held += {"POST": 1, "DELETE": -1}.get(exchange.method, 0)
        most = max(most, held)
    assert most == 5
    assert max(e.path.count("%2C") for e in relay.seen if "ids=" in e.path) >= 1


def test_a_batch_outlives_tight_limits_and_a_killed_gateway(service, tmp_path):
    """Each photo takes a quarter of the quota, and one takes more than all of it."""
    padding = bytes(QUOTA // 4)
    write(tmp_path, {f"in/{n}.jpg": encode(dim()) + padding for n in range(24)})
    write(tmp_path, {"in/1-huge.jpg": encode(dim()) + 4 * padding})
    limits = {"max_stored_bytes_per_key": QUOTA, "max_queued_per_key": 2}

    with second_gateway(service, **limits) as first, submitting(first.url) as process:
        until(lambda: list(tmp_path.glob("out/*.exr")))
        first.stop(signal.SIGKILL)
        assert len(list(tmp_path.glob("out/*.exr"))) < 24
        with second_gateway(service, first.url.rpartition(":")[2], **limits):
            said = process.communicate(timeout=120)[1]

    assert listing(tmp_path / "out") == sorted(f"{n}.exr" for n in range(24)), said
    assert "can't be reached" in said
    assert "1 failed: Your jobs would take more than your 0.1 MB" in said
    assert '"status": 429' in first.log


def test_it_imports_neither_torch_nor_an_image_library(service, tmp_path):
    sunsets(tmp_path, 1)
    with submitting(service.url, python=["-X", "importtime"]) as process:
        said = process.communicate(timeout=60)[1]
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in said.splitlines()}
    assert process.returncode == 0
    assert "httpx" in imported
    assert not imported & {"torch", "numpy", "cv2", "PIL", "pyvips", "imagecodecs", "OpenEXR"}
