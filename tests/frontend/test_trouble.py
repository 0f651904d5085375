"""The page when something is missing: a key, a worker, room in the queue, the server, the job."""

from contextlib import closing
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from glowhdr_cli.embedded import EmbeddedBroker
from tests.pictures import dim, encode, sunset
from tests.service import Command, Service, until

RECORD_STATES = """() => {
  const title = document.getElementById("notice-title");
  window.states = [];
  new MutationObserver((changes) => {
    states.push(...changes.map((change) => change.addedNodes[0].data));
  }).observe(title, {childList: true});
}"""


@pytest.fixture(scope="module")
def env(browser):
    with closing(EmbeddedBroker()) as broker:
        yield {"GLOWHDR_BROKER_URL": broker.url}


def press(tab, name):
    tab["#notice"].get_by_role("button", name=name).click()


def test_with_a_key_a_job_waits_is_canceled_retried_and_finished(visit, env, tmp_path):
    with Service(tmp_path, "gateway", env=env | {"GLOWHDR_REQUIRE_KEYS": "true"}) as gateway:
        key = gateway.make_key("photographer")
        tab = visit(gateway.url)
        tab["#key-value"].fill("wrong")
        tab.page.keyboard.press("Enter")
        expect(tab["#key-error"]).to_contain_text("doesn't know that key")
        tab.allow("401")
        assert tab.serious_violations() == []
        tab["#key-value"].fill(key)
        tab.page.keyboard.press("Enter")
        expect(tab["#key"]).to_be_hidden()

        tab.page.evaluate(RECORD_STATES)
        tab.pick({"evening.jpg": encode(sunset())})
        expect(tab["#banner"]).to_contain_text("No worker is running")
        press(tab, "Cancel")
        expect(tab["#notice-title"]).to_have_text("Canceled")
        expect(tab["#banner"]).to_be_hidden()
        canceled = tab.job_id
        with gateway.client(key) as client:
            assert client.get(f"/v1/jobs/{canceled}").json()["status"] == "canceled"

        press(tab, "Try again")
        with Command(tmp_path, "worker", "--slow", "0", env=env):
            tab.wait_for_result()
        assert tab.job_id != canceled
        states = " | ".join(tab.page.evaluate("states"))
        assert states.index("Uploading 100%") < states.index("queue") < states.index("Rebuilding")

        tab.page.reload()
        tab.wait_for_result()
        assert tab.download("For 3D").path().read_bytes().startswith(b"v/1\x01")
        assert key not in str([tab.requests, tab.page.evaluate("[localStorage, document.cookie]")])
        tab["#sign-out"].click()
        expect(tab["#key"]).to_be_visible()
        expect(tab["#photos li"]).to_have_count(0)


def test_limits_expiry_and_a_lost_server_are_told_in_words(visit, env, tmp_path):
    limits = {"GLOWHDR_MAX_BYTES": 10_000, "GLOWHDR_MAX_QUEUED": 1}
    with Service(tmp_path, "gateway", env=env | limits) as gateway:
        tab = visit(gateway.url)
        tab.pick({"large.jpg": bytes(20_000)})
        expect(tab["#notice"]).to_contain_text("0.02 MB, and this server takes up to 0.01 MB")
        assert not any(url.endswith("/v1/jobs") for url in tab.requests)

        tab.pick({"first.jpg": encode(dim())})
        tab.page.wait_for_url("**/jobs/*")
        first = tab.job_id
        tab.pick({"second.jpg": encode(dim())})
        expect(tab["#notice"]).to_contain_text("tries again by itself")
        press(tab, "Cancel")
        expect(tab["#notice-title"]).to_have_text("Canceled")
    expect(tab["#banner"]).to_contain_text("not answering")

    brief = env | {"GLOWHDR_RESULT_TTL": 0.5}
    with Service(tmp_path, "gateway", env=brief, port=urlsplit(gateway.url).port) as gateway:
        expect(tab["#banner"]).not_to_contain_text("not answering")
        gateway.http.post(f"/v1/jobs/{first}/cancel")
        until(lambda: gateway.http.get(f"/v1/jobs/{first}").is_error)
        tab.page.get_by_role("link", name="first.jpg").click()
        expect(tab["#notice-title"]).to_have_text("Expired or deleted")
    tab.allow("429|net::ERR_")
