import time

import pytest

from glowhdr.errors import OptionError
from glowhdr_cli.client import Client, ProblemError, UnreachableError
from tests.backends import free_port
from tests.cli.relay import Relay
from tests.deployment.fleet import quick_service
from tests.pictures import encode, sunset

PHOTO = encode(sunset(96, 64))
UNKNOWN = "0" * 32


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with quick_service(tmp_path_factory.mktemp("service")) as service:
        yield service


@pytest.fixture
def relay(service):
    with Relay(service.http) as relay:
        yield relay


@pytest.fixture
def client(relay):
    with Client(relay.url, "", patience=5) as client:
        yield client


@pytest.fixture(scope="module")
def job(service):
    return service.finish(service.submit(PHOTO, candidates=1))


def test_a_photo_goes_up_and_its_candidates_come_down(service, client, tmp_path):
    (tmp_path / "shot.jpg").write_bytes(PHOTO)
    job = client.wait(client.submit(tmp_path / "shot.jpg", candidates=2, seed=7))
    assert (job.status, job.input.name, job.options["seed"]) == ("succeeded", "shot.jpg", 7)

    saved = client.download(job, tmp_path / "b.tif", candidate=1, strength=0.5)
    url = f"/v1/jobs/{job.id}/candidates/1.tif?strength=0.5"
    assert saved.read_bytes() == service.http.get(url).content
    with pytest.raises(FileExistsError):
        client.download(job, saved)

    client.delete(job)
    client.delete(job)
    assert client.poll([job]) == {}


def test_a_refusal_carries_the_servers_code_and_words(client):
    with pytest.raises(ProblemError, match="not an image") as caught:
        client.submit(b"plain text")
    assert caught.value.problem.code == "unsupported-file"
    with pytest.raises(OptionError, match="no option 'sed'"):
        client.submit(PHOTO, sed=1)


def test_waiting_for_a_job_that_fails_raises_its_error(client):
    png = bytearray(encode(sunset(96, 64), "png"))
    png[200:400] = bytes(200)
    job = client.submit(bytes(png))
    with pytest.raises(ProblemError, match="damaged"):
        client.wait(job)


def test_waiting_ends_at_its_timeout(client):
    job = client.submit(PHOTO, method="inversion")  # this server has no worker for it
    assert client.workers("inversion") == 0
    with pytest.raises(TimeoutError, match="still queued"):
        client.wait(job, timeout=0.1)
    assert client.wait(client.cancel(job)).status == "canceled"


def test_an_upload_whose_answer_is_lost_is_one_job(relay, client):
    def lose_the_first_answer(exchange):
        exchange.forward()
        if len(relay.seen) == 2:
            exchange.status = None

    relay.hook = lose_the_first_answer
    client.poll([UNKNOWN])
    job = client.submit(PHOTO, candidates=1)
    assert [e.method for e in relay.seen] == ["GET", "POST", "POST"]
    assert relay.jobs_made() == {f"/v1/jobs/{job.id}"}


@pytest.mark.parametrize("changed", [False, True])
def test_a_download_that_is_cut_off_goes_on_unless_the_file_changed(
    service, job, relay, client, tmp_path, changed
):
    def cut_the_first(exchange):
        exchange.forward()
        if len(relay.seen) == 2:
            exchange.cut_at = 5000
            if changed:
                exchange.answer, exchange.answer_headers["etag"] = bytes(99_999), '"older"'

    relay.hook = cut_the_first
    client.poll([UNKNOWN])
    saved = client.download(job["id"], tmp_path / "a.exr")
    assert saved.read_bytes() == service.http.get(job["candidates"][0]["urls"]["exr"]).content
    assert relay.seen[-1].status == (200 if changed else 206)


def test_a_download_that_never_ends_leaves_no_file(job, relay, tmp_path):
    def cut(exchange):
        exchange.forward()
        exchange.cut_at = 100 if exchange.is_download else None

    relay.hook = cut
    with Client(relay.url, patience=0.2) as client:
        client.poll([UNKNOWN])
        with pytest.raises(UnreachableError, match="Gave up"):
            client.download(job["id"], tmp_path / "a.exr")
    assert not list(tmp_path.iterdir())


def test_a_busy_server_is_left_alone_for_as_long_as_it_asks(relay):
    times = []

    def refuse_once(exchange):
        times.append(time.monotonic())
        exchange.forward()
        if len(times) == 1:
            exchange.status, exchange.answer_headers = 429, {"retry-after": "1"}

    relay.hook = refuse_once
    with Client(relay.url, patience=0) as client:
        assert client.workers() == 1
    assert times[1] - times[0] >= 1


def test_more_jobs_than_one_request_takes_are_polled_in_parts(job, relay, client):
    unknown = [f"{n:032x}" for n in range(450)]
    assert list(client.poll([job["id"], *unknown])) == [job["id"]]
    assert len(relay.seen) == 3


def test_the_key_is_not_sent_where_a_redirect_points(relay):
    def redirect(exchange):
        exchange.status, exchange.answer_headers = 308, {"location": f"{relay.url}/elsewhere"}

    relay.hook = redirect
    with Client(relay.url, "glow_secret") as client, pytest.raises(ProblemError, match="elsewhere"):
        client.poll([UNKNOWN])
    assert [e.headers["authorization"] for e in relay.seen] == ["Bearer glow_secret"]


def test_a_wrong_address_is_an_error_at_once(relay):
    with pytest.raises(OptionError, match="such as https://"):
        Client("localhost:8000")
    with Client(f"http://127.0.0.1:{free_port()}") as client, pytest.raises(UnreachableError):
        client.poll([UNKNOWN])

    relay.hook = lambda exchange: vars(exchange).update(status=200, answer=b"<html>")
    with Client(relay.url) as client, pytest.raises(UnreachableError, match="as GlowHDR"):
        client.poll([UNKNOWN])


def test_a_broken_key_is_not_repeated_in_the_error():
    with pytest.raises(OptionError) as caught:
        Client("http://127.0.0.1:1", "glow_sec\nret")
    assert "glow_sec" not in str(caught.value)
