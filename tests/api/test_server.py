"""What the server says of itself, and whom it answers without keys."""

import json
import subprocess
import sys

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.pictures import dim, encode
from tests.service import problem

LISTED = "https://app.example.com"


def test_the_gateway_imports_neither_torch_nor_a_decoder():
    code = "import sys, glowhdr_api.server; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"torch", "pyvips", "cv2", "imagecodecs", "PIL", "glowhdr_worker"} & set(modules)


def test_methods_come_with_their_options_and_usable_priors(service):
    (service.folder / "priors/broken.safetensors").write_bytes(b"broken")
    offer = service.http.get("/v1/methods").json()
    methods = {method["name"]: method for method in offer["methods"]}
    assert methods["glowgan"]["default"]
    assert "latent_steps" not in methods["glowgan"]["options"]["properties"]
    assert methods["inversion"]["priors"] == ["landscapes", "tiny"]
    assert methods["inversion"]["options"]["properties"]["candidates"]["maximum"] == 8
    assert offer["limits"]["max_bytes"] == 1_000_000
    refused = service.post(encode(dim()), prior="broken")
    assert problem(refused) == (422, "invalid-prior")
    assert "broken" in refused.json()["detail"]


def test_the_schema_describes_the_form_and_every_error_as_a_problem(service):
    schema = service.http.get("/openapi.json").json()
    form = schema["paths"]["/v1/jobs"]["post"]["requestBody"]["content"]["multipart/form-data"]
    assert {"file", "mask", "method", "candidates"} <= form["schema"]["properties"].keys()
    errors = [
        answer["content"].keys()
        for path in schema["paths"].values()
        for operation in path.values()
        for status, answer in operation["responses"].items()
        if int(status) >= 400
    ]
    assert {kind for kinds in errors for kind in kinds} == {"application/problem+json"}


def test_health_status_metrics_and_logs_tell_of_the_work(service, job):
    assert [service.http.get(path).status_code for path in ("/healthz", "/readyz")] == [200, 200]
    assert service.http.get("/v1/status").json()["workers"] == {"quick": 1, "slow": 1}
    samples = {
        (sample.name, *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(service.http.get("/metrics").text)
        for sample in family.samples
    }
    assert samples["glowhdr_jobs", "quick", "succeeded"] >= 1
    assert samples["glowhdr_requests_total", "POST", "/v1/jobs", "202"] >= 1
    lines = [json.loads(line) for line in service.log.splitlines()]
    events = {line["event"] for line in lines if line.get("job_id") == job["id"]}
    assert {"job queued", "job started", "job succeeded"} <= events


@pytest.mark.parametrize(
    ("headers", "code"),
    [
        ({"Host": "rebound.example.com"}, "forbidden-host"),
        ({"Host": "127.0.0.1.example.com"}, "forbidden-host"),
        ({"X-Forwarded-For": "203.0.113.9"}, "forbidden-host"),
        ({"Origin": "https://other.example.com"}, "forbidden-origin"),
        ({"Origin": "http://127.0.0.1:1"}, "forbidden-origin"),
        ({"Origin": "null"}, "forbidden-origin"),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "image"}, "forbidden-origin"),
    ],
)
def test_other_sites_cannot_reach_a_server_without_keys(service, headers, code):
    assert problem(service.http.get("/v1/jobs", headers=headers)) == (403, code)
    assert problem(service.post(encode(dim()), headers=headers)) == (403, code)


def test_its_own_page_and_followed_links_can(service):
    for headers in (
        {"Origin": service.url},
        {"Host": "localhost:8000"},
        {"Host": "[::1]:8000"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"},
    ):
        assert service.http.get("/v1/jobs", headers=headers).status_code == 200


def test_a_listed_origin_can_read_answers_and_errors(service):
    asking = {"Access-Control-Request-Method": "PUT", "Access-Control-Request-Headers": "prefer"}
    preflight = service.http.options("/v1/jobs", headers={"Origin": LISTED, **asking})
    accepted = service.post(encode(dim()), headers={"Origin": LISTED})
    refused = service.post(b"", headers={"Origin": LISTED})
    assert [r.status_code for r in (preflight, accepted, refused)] == [200, 202, 422]
    for response in (preflight, accepted, refused):
        assert response.headers["access-control-allow-origin"] == LISTED
    assert "Location" in accepted.headers["access-control-expose-headers"]
