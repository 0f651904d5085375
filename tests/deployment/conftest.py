import pytest

from tests.deployment.fleet import quick_service


@pytest.fixture(scope="session")
def service(tmp_path_factory):
    """The low pixel limit keeps a mutated header from making a slow, though valid, photo."""
    folder = tmp_path_factory.mktemp("service")
    with quick_service(folder, require_keys=True, max_pixels=2_000_000) as service:
        service.http.headers["Authorization"] = f"Bearer {service.make_key('tests')}"
        yield service
