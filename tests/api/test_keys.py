"""A server that demands keys, has tight limits, and runs no worker."""

import socket

import pytest

from glowhdr_jobs.backend import Backend
from glowhdr_jobs.settings import ServiceSettings
from tests.pictures import dim, encode
from tests.service import problem, run_command, serving, until

PHOTO = encode(dim())


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    env = {
        "GLOWHDR_REQUIRE_KEYS": True,
        "GLOWHDR_QUICK_PROCESSES": 0,
        "GLOWHDR_SLOW_PROCESSES": 0,
        "GLOWHDR_RENDER_PROCESSES": 1,
        "GLOWHDR_MAX_QUEUED_PER_KEY": 2,
        "GLOWHDR_MAX_STORED_BYTES_PER_KEY": 100_000,
        "GLOWHDR_RESULT_TTL": 0.5,
        "GLOWHDR_SWEEP_SECONDS": 0.1,
    }
    with serving(tmp_path_factory.mktemp("keys"), env) as server:
        yield server


@pytest.fixture
def new_key(server, request):
    keys = Backend(ServiceSettings(data_dir=server.data_dir)).keys
    return lambda name="": keys.create(request.node.name[:90] + name)


def bearer(key):
    return {"Authorization": f"Bearer {key}"}


@pytest.mark.parametrize(
    ("host", "required"),
    [("127.0.0.1", False), ("localhost", False), ("::1", False), ("0.0.0.0", True), ("", True)],
)
def test_any_address_but_loopback_demands_keys(host, required):
    assert ServiceSettings(host=host).keys_required == required


def test_only_page_and_health_are_open_without_a_key(server):
    for path in ("/v1/jobs", "/v1/methods", "/v1/status", "/v1/archive", "/metrics"):
        for headers in ({}, bearer("glow_wrong")):
            response = server.http.get(path, headers=headers)
            assert problem(response) == (401, "unauthorized")
            assert response.headers["www-authenticate"] == "Bearer"
    for path in ("/", "/docs", "/openapi.json", "/healthz"):
        assert server.http.get(path).status_code == 200


def test_the_key_is_checked_before_the_body_is_read(server):
    port = int(server.url.rpartition(":")[2])
    with socket.create_connection(("127.0.0.1", port), timeout=20) as connection:
        connection.sendall(
            b"POST /v1/jobs HTTP/1.1\r\nHost: a\r\nContent-Length: 1000000\r\n"
            b"Content-Type: multipart/form-data; boundary=b\r\n\r\n"
        )
        assert connection.recv(100).startswith(b"HTTP/1.1 401")


def test_a_key_sees_only_its_own_jobs(server, new_key):
    ann, bob = bearer(new_key("ann")), bearer(new_key("bob"))
    job = server.submit(PHOTO, headers=ann)
    paths = server.http.get("/openapi.json").json()["paths"]
    calls = [
        (method, path.format(id=job["id"], k=0, format="exr"))
        for path, operations in paths.items()
        for method in operations
        if "{id}" in path
    ]
    assert len(calls) > 10
    for method, path in [*calls, ("GET", f"/v1/archive?ids={job['id']}")]:
        assert problem(server.http.request(method, path, headers=bob)) == (404, "not-found"), path
    for query in ({}, {"ids": job["id"]}):
        assert server.http.get("/v1/jobs", params=query, headers=bob).json()["jobs"] == []
    assert server.http.get("/v1/jobs", headers=ann).json()["jobs"] == [job]


def test_keys_are_made_listed_and_revoked_by_command_and_never_written_down(server):
    key = server.make_key("studio")
    server.submit(PHOTO, headers=bearer(key))
    assert run_command(server.folder, "keys", "revoke", "studio").returncode == 0
    until(lambda: server.http.get("/v1/jobs", headers=bearer(key)).status_code == 401, seconds=10)
    assert "revoked  studio" in run_command(server.folder, "keys", "list").stdout
    files = [path for path in server.folder.rglob("*") if path.is_file()]
    assert not any(key.encode() in path.read_bytes() for path in files)


def test_a_browser_hands_over_its_key_once(server, new_key):
    with server.client() as browser:
        assert browser.get("/v1/session").json() == {"key_required": True, "signed_in": False}
        assert problem(browser.post("/v1/session", headers=bearer("no"))) == (401, "unauthorized")
        cookie = browser.post("/v1/session", headers=bearer(new_key())).headers["set-cookie"]
        assert {"HttpOnly", "SameSite=strict"} <= set(cookie.split("; "))
        assert browser.get("/v1/jobs").status_code == 200
        sibling = {"Origin": "http://127.0.0.1:1", "Sec-Fetch-Site": "same-site"}
        assert problem(browser.get("/v1/jobs", headers=sibling)) == (403, "forbidden-origin")
        browser.delete("/v1/session")
        assert browser.get("/v1/jobs").status_code == 401


def test_links_and_cookie_are_right_behind_a_tls_proxy(server, new_key):
    proxied = bearer(new_key()) | {
        "Host": "hdr.example.com",
        "Origin": "https://hdr.example.com",
        "X-Forwarded-Proto": "https",
        "X-Forwarded-For": "203.0.113.9",
    }
    assert server.post(PHOTO, headers=proxied).headers["location"].startswith("/v1/jobs/")
    with server.client() as browser:
        assert "; Secure" in browser.post("/v1/session", headers=proxied).headers["set-cookie"]


def test_limits_answer_429_and_leave_nothing_but_a_repeat_still_gets_its_job(server, new_key):
    ann = bearer(new_key())
    first = server.submit(PHOTO, headers=ann | {"Idempotency-Key": "1"})
    folders = set((server.data_dir / "files").iterdir())
    large = server.post(PHOTO + bytes(100_000), headers=ann)
    assert set((server.data_dir / "files").iterdir()) == folders
    server.submit(PHOTO, headers=ann)
    third = server.post(PHOTO, headers=ann)
    assert [problem(large), problem(third)] == [(429, "storage-quota"), (429, "too-many-jobs")]
    assert all(int(response.headers["retry-after"]) > 0 for response in (large, third))
    assert server.submit(PHOTO, headers=ann | {"Idempotency-Key": "1"})["id"] == first["id"]
    server.submit(PHOTO, headers=bearer(new_key("other")))


def test_an_expired_job_says_so_and_its_files_go(server, new_key):
    with server.client(new_key()) as client:
        address = client.post("/v1/jobs", files={"file": PHOTO}).headers["location"]
        client.get(f"{address}/pixels").raise_for_status()
        job = client.post(f"{address}/cancel").json()
        until(lambda: not list(server.data_dir.glob(f"*/{job['id']}")), seconds=20)
        assert problem(client.get(address)) == (410, "job-expired")
        assert client.get("/v1/jobs").json()["jobs"] == []
    assert problem(server.http.get(address, headers=bearer(new_key("other")))) == (404, "not-found")


def test_it_says_when_no_worker_runs(server, new_key):
    assert problem(server.http.get("/readyz")) == (503, "no-worker")
    status = server.http.get("/v1/status", headers=bearer(new_key())).json()
    assert status == {"workers": {"quick": 0, "slow": 0}, "queued": 0, "running": 0}
