"""Schemathesis against a real gateway. GLOWHDR_TEST_EFFORT=10 makes ten times the examples."""

import os
from collections import Counter

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

from tests.pictures import encode, sunset

EFFORT = int(os.environ.get("GLOWHDR_TEST_EFFORT", "1"))
CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_headers_conformance,
    checks.response_schema_conformance,
]
PHOTO = encode(sunset(64, 32), "png")


def test_no_request_gets_a_5xx_or_an_answer_outside_the_schema(service, subtests):
    document = service.http.get("/openapi.json").json()
    schema = schemathesis.openapi.from_dict(document)
    kept = service.finish(service.submit(PHOTO, mask=PHOTO, candidates=2, panorama=True))["id"]
    statuses = {}

    def make_real(case):
        """Chance never finds a job's id or a picture, and would stop at 404 and 415."""
        if "id" in (case.path_parameters or {}):
            doomed = case.operation.label == "DELETE /v1/jobs/{id}"
            case.path_parameters["id"] = (
                service.submit(PHOTO, candidates=1)["id"] if doomed else kept
            )
        if "k" in (case.path_parameters or {}):
            case.path_parameters["k"] = 1
        if case.operation.path == "/v1/archive":
            case.query["ids"] = f"{kept},{kept}.1"
        if case.operation.label == "POST /v1/jobs" and isinstance(case.body, dict):
            case.body["file"] = PHOTO
            case.body.pop("mask", None)
        if case.operation.method == "put":
            case.body = PHOTO

    def exercise(operation):
        seen = statuses[operation.label] = Counter()
        cases = st.one_of(operation.as_strategy(generation_mode=mode) for mode in GenerationMode)

        @seed(EFFORT)
        @settings(
            max_examples=12 * EFFORT,
            phases=[Phase.generate],
            database=None,
            deadline=None,
            suppress_health_check=list(HealthCheck),
        )
        @given(cases, st.sampled_from([True, True, False]))
        def call(case, is_real):
            if is_real:
                make_real(case)
            headers = {"Authorization": service.http.headers["Authorization"]}
            response = case.call(base_url=service.url, headers=headers, timeout=90)
            seen[response.status_code] += 1
            case.validate_response(response, checks=CHECKS)

        call()

    for operation in (found.ok() for found in schema.get_all_operations()):
        with subtests.test(operation.label):
            exercise(operation)
    print(f"{sum(statuses.values(), Counter()).total()} requests:", statuses)
    never_succeeded = [label for label, seen in statuses.items() if min(seen, default=400) >= 300]
    assert not never_succeeded


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
