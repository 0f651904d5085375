import os

import pytest

from tests.frontend.browser import Visit, chromium, find_chromium
from tests.pictures import encode, sunset
from tests.service import serving


@pytest.fixture(scope="module")
def browser():
    if not find_chromium():
        message = "Chromium is neither on PATH nor in GLOWHDR_TEST_BROWSER"
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(message)
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def service(browser, tmp_path_factory):
    env = {"GLOWHDR_SLOW_PROCESSES": 0}
    with serving(tmp_path_factory.mktemp("service"), env=env) as service:
        yield service


@pytest.fixture(scope="module")
def job(service):
    return service.finish(service.submit(encode(sunset(960, 640)), name="sunset.jpg"))


@pytest.fixture
def visit(browser):
    """Opens tabs. A test fails if any of them logs an error."""
    visits = []

    def open_tab(url, **settings):
        visits.append(Visit(browser, url, **settings))
        return visits[-1]

    yield open_tab
    for tab in visits:
        tab.context.close()
    assert [error for tab in visits for error in tab.errors] == []
