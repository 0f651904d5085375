import pytest

from tests.pictures import encode, sunset
from tests.service import serving
from tests.tiny import random_vgg, tiny_prior


@pytest.fixture(scope="package")
def service(tmp_path_factory):
    """With a tiny prior and random features for inversion, so that nothing is downloaded."""
    folder = tmp_path_factory.mktemp("service")
    tiny_prior(folder / "priors/tiny.safetensors")
    env = {
        "GLOWHDR_VGG_WEIGHTS": random_vgg(folder / "vgg.safetensors"),
        "GLOWHDR_MAX_BYTES": 1_000_000,
        "GLOWHDR_MAX_PIXELS": 1_000_000,
        "GLOWHDR_CORS_ORIGINS": "https://app.example.com",
        "GLOWHDR_SWEEP_SECONDS": 0.2,
    }
    with serving(folder, env) as service:
        yield service


@pytest.fixture(scope="package")
def job(service):
    """Finished, with two candidates. Tests leave it as it is."""
    job = service.finish(service.submit(encode(sunset(160, 120)), "dusk.jpg", candidates=2))
    assert job["status"] == "succeeded", job
    return job
