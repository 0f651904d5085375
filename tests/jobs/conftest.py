"""Every test here runs twice: on the embedded parts, and on PostgreSQL, S3 and Redis."""

import pytest

from tests.jobs.parts import PARTS, backend_on


@pytest.fixture(params=PARTS)
def backend(request, tmp_path, monkeypatch):
    with backend_on(request.param, tmp_path, monkeypatch) as backend:
        yield backend
