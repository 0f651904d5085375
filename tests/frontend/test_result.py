"""The page with a working service: from a photo to its files."""

import re
import zipfile

import numpy as np
import pytest
from playwright.sync_api import expect

from glowhdr.transfer import srgb_decode, srgb_encode
from tests.frontend.browser import Visit, launch
from tests.pictures import dim, encode, sunset
from tests.service import read_exr

SUN, HILL = (0.6, 0.3), (0.8, 0.85)


def at(picture, u, v):
    return picture[int(v * picture.shape[0]), int(u * picture.shape[1])]


def fetch_exr(service, job, k=0, **query):
    return read_exr(service.http.get(job["candidates"][k]["urls"]["exr"], params=query).content)


def on_screen(radiance, ev):
    return srgb_encode(np.clip(radiance * 2**ev, 0, 1)) * 255


@pytest.fixture
def tab(visit, service, job):
    yield visit(f"{service.url}/jobs/{job['id']}").wait_for_result()
    service.http.delete(f"/v1/jobs/{job['id']}/mask")


def test_a_picked_photo_ends_as_a_valid_exr_and_survives_a_reload(visit, service):
    tab = visit(service.url)
    assert tab.serious_violations() == []
    tab.pick({"evening.jpg": encode(sunset())})
    tab.wait_for_result()
    assert tab.serious_violations() == []

    tab.page.keyboard.press("3")
    tab["#strength"].fill("0.5")
    tab.page.reload()
    tab.wait_for_result()
    expect(tab.page.get_by_role("radio", name="Candidate 3")).to_be_checked()
    expect(tab["#photos li"]).to_contain_text(["evening.jpg"])

    tab["#open-downloads"].click()
    assert tab.serious_violations() == []
    download = tab.download("For 3D and compositing")
    radiance = read_exr(download.path().read_bytes())
    assert download.suggested_filename == "evening.2.exr"
    assert radiance.shape == (240, 320, 3)
    assert radiance.max() > 1
    job = service.get({"id": tab.job_id})
    np.testing.assert_array_equal(radiance, fetch_exr(service, job, 2, strength=0.5))
    assert all(url.startswith(service.url) for url in tab.requests)


def test_it_opens_on_a_wiper_that_shows_the_recovery(tab):
    ev = float(tab["#exposure"].input_value())
    wipe = int(tab["#wiper"].get_attribute("aria-valuenow")) / 100
    opening = tab.picture()
    before, after = (at(opening, wipe + side, SUN[1]) for side in (-0.03, 0.03))
    np.testing.assert_allclose(before, on_screen(np.ones(3), ev), atol=2)
    assert after.max() > before.max() + 30

    tab.drag((wipe, 0.5), (0.95, 0.5))
    expect(tab["#wiper"]).to_have_attribute("aria-valuenow", "95")
    wiped = tab.picture()
    np.testing.assert_allclose(at(wiped, wipe + 0.03, SUN[1]), before, atol=2)
    # Both sides have one exposure, so what was not clipped looks the same on either.
    np.testing.assert_array_equal(at(wiped, *HILL), at(opening, *HILL))


def test_the_sliders_show_real_values_and_ask_the_server_nothing(tab, service, job):
    tab["#wiper"].press("Home")
    expect(tab["#photos img"]).to_have_js_property("complete", True)
    tab.page.wait_for_timeout(300)
    asked = len(tab.requests)
    hills = {}
    for ev, strength in [(0, 1), (-3, 1), (-1, 0.5), (-5, 2)]:
        tab["#exposure"].fill(str(ev))
        tab["#strength"].fill(str(strength))
        picture, radiance = tab.picture(), fetch_exr(service, job, strength=strength)
        for place in (SUN, (0.45, 0.2), (0.2, 0.1)):
            np.testing.assert_allclose(
                at(picture, *place), on_screen(at(radiance, *place), ev), atol=4
            )
        hills[ev] = srgb_decode(picture[-20:-5, -100:-5] / 255).mean()
    assert hills[0] / hills[-3] == pytest.approx(8, rel=0.05)
    assert tab.requests[asked:] == []


def test_an_idle_page_draws_nothing_and_asks_nothing(tab):
    tab.page.wait_for_timeout(500)
    asked = len(tab.requests)
    tab.page.evaluate(
        """() => {
          const request = requestAnimationFrame;
          window.framesAsked = 0;
          window.requestAnimationFrame = (draw) => (framesAsked++, request(draw));
        }"""
    )
    tab.page.wait_for_timeout(1200)
    assert tab.page.evaluate("framesAsked + document.getAnimations().length") == 0
    assert tab.requests[asked:] == []
    tab.page.keyboard.press("[")
    assert tab.page.evaluate("framesAsked") > 0


def test_candidates_switch_by_click_and_key_and_more_can_be_drawn(tab):
    tab["#exposure"].fill("-4")
    first = tab.picture()
    tab.page.get_by_role("radio", name="Candidate 2").click()
    assert np.abs(tab.picture() - first).max() > 3
    tab.page.keyboard.press("1")
    np.testing.assert_array_equal(tab.picture(), first)

    tab["#more"].click()
    tab.wait_for_result(candidates=8)
    tab.page.keyboard.press("5")
    assert np.abs(tab.picture() - first).max() > 3


def test_at_100_percent_each_pixel_is_the_full_size_results(tab, service, job):
    tab["#wiper"].press("Home")
    tab["#exposure"].fill("0")
    with tab.page.expect_response(re.compile(r"candidates/0/pixels")):
        tab["#zoom-full"].click()
    tab.drag((0.5, 0.9), (0.5, -0.1))  # to the foot of the photo, where the grain is
    radiance = fetch_exr(service, job)

    def error():
        picture = tab.picture()
        left = -int(np.floor(picture.shape[1] / 2 - 480 + 0.5))
        wanted = on_screen(radiance[-60:, left : left + picture.shape[1]], 0)
        return np.abs(picture[-60:] - wanted)[:, 100:].max()

    assert any(error() <= 1.5 for _ in range(50))


def test_the_views_and_the_pointer_tell_what_was_rebuilt(tab, service, job):
    tab["#wiper"].press("Home")
    tab.page.mouse.move(*tab.place(*SUN))
    red = float(re.match(r"R (\S+)", tab["#probe"].inner_text())[1])
    assert red == pytest.approx(at(fetch_exr(service, job), *SUN)[0], rel=0.04)
    expect(tab["#histogram"]).to_have_accessible_name(re.compile(r"reaches about \+[1-9]"))

    tab.page.get_by_role("radio", name="Rebuilt").click()
    overlay = tab.picture()
    assert np.ptp(at(overlay, *SUN)) > 60
    assert np.ptp(at(overlay, *HILL)) == 0

    tab.page.keyboard.press("v")
    expect(tab["#legend"]).to_be_visible()
    colours = tab.picture()
    (sun_red, _, sun_blue), (hill_red, _, hill_blue) = at(colours, *SUN), at(colours, *HILL)
    assert sun_red > sun_blue
    assert hill_blue > hill_red


def test_the_brush_keeps_an_area_in_files_and_after_a_reload_by_mouse_or_keys(tab, service, job):
    glowing = fetch_exr(service, job)
    tab["#tool-keep"].click()
    tab.drag((0.58, 0.3), (0.62, 0.3))
    kept = read_exr(tab.download("For 3D and compositing").path().read_bytes())
    assert at(kept, *SUN).max() <= 1 < at(glowing, *SUN).max()
    np.testing.assert_array_equal(at(kept, 0.4, 0.3), at(glowing, 0.4, 0.3))

    tab.page.reload()
    tab.wait_for_result()
    tab["#wiper"].press("Home")
    tab["#exposure"].fill("-2")
    np.testing.assert_allclose(at(tab.picture(), *SUN), on_screen(np.ones(3), -2), atol=2)

    tab.page.keyboard.press("e")
    with tab.page.expect_response("**/mask"):
        tab.drag((0.55, 0.3), (0.65, 0.3))
    assert at(fetch_exr(service, job), *SUN).max() > 1
    with tab.page.expect_response("**/mask"):
        tab.page.keyboard.press("u")
    assert at(fetch_exr(service, job), *SUN).max() <= 1

    tab.page.keyboard.press("b")
    with tab.page.expect_response("**/mask"):
        tab.page.mouse.move(*tab.place(0.3, 0.3))
        tab.page.keyboard.press("Shift+ArrowRight")
    assert at(fetch_exr(service, job), 0.31, 0.3).max() <= 1 < at(glowing, 0.31, 0.3).max()


def test_only_an_hdr_screen_is_offered_the_gain_map_file(tab, browser):
    expect(tab["#hdr-mode"]).to_be_hidden()
    with launch(browser.browser_type, "--force-color-profile=hdr10") as hdr_browser:
        bright = Visit(hdr_browser, tab.page.url).wait_for_result()
        with bright.page.expect_response(re.compile(r"0\.jpg\?strength=1")) as answer:
            bright.page.get_by_role("radio", name="HDR").click()
        assert b"urn:iso:std:iso:ts:21496:-1" in answer.value.body()
        expect(bright["#hdr img"]).to_be_visible()
        assert bright["#hdr img"].bounding_box() == pytest.approx(bright.frame(), abs=1)
        assert bright.errors == []


def test_dropped_and_pasted_photos_make_a_batch_that_downloads_as_a_zip(visit, service):
    tab = visit(service.url)
    tab.page.evaluate(
        """(bytes) => {
          const files = (...names) => {
            const data = new DataTransfer();
            for (const name of names) data.items.add(new File([new Uint8Array(bytes)], name));
            return data;
          };
          document.dispatchEvent(new DragEvent("drop", {dataTransfer: files("a.jpg", "b.jpg")}));
          document.dispatchEvent(new ClipboardEvent("paste", {clipboardData: files("c.jpg")}));
        }""",
        list(encode(dim())),
    )
    expect(tab["#photos .state"]).to_have_text(["Nothing clipped"] * 3)
    expect(tab["#notice"]).to_contain_text("nothing to rebuild")
    tab["#open-archive"].click()
    with zipfile.ZipFile(tab.download("For 3D and compositing").path()) as archive:
        assert sorted(archive.namelist()) == ["a.exr", "b.exr", "c.exr"]
        assert read_exr(archive.read("b.exr")).shape == (48, 64, 3)
    ids = [tab.job_id]
    tab.page.keyboard.press("j")
    ids.append(tab.job_id)
    tab.page.keyboard.press("d")
    tab.page.get_by_role("radio", name="This batch of 2").click()
    with zipfile.ZipFile(tab.download("For sharing").path()) as archive:
        assert archive.namelist() == ["a.jpg", "b.jpg"]

    tab.page.get_by_role("link", name="c.jpg").hover()
    for button, left in [("Delete: c.jpg", ["a.jpg", "b.jpg"]), ("Delete all", [])]:
        tab.page.get_by_role("button", name=button).click()
        tab["#confirm"].get_by_role("button", name="Delete").click()
        expect(tab["#photos .name"]).to_have_text(left)
    assert [service.http.get(f"/v1/jobs/{id}").status_code for id in ids] == [404, 404]


def test_each_use_gives_its_kind_of_file(tab):
    uses = {"For sharing": ".jpg", "For Lightroom": ".tif", "ordinary picture": ".preview.jpg"}
    for use, suffix in uses.items():
        download = tab.download(use)
        assert download.suggested_filename == f"sunset{suffix}"
        assert download.path().read_bytes().startswith(b"II" if suffix == ".tif" else b"\xff\xd8")


def test_a_sample_runs_with_the_chosen_options_on_a_phone(visit, service):
    tab = visit(service.url, viewport={"width": 360, "height": 640}, is_mobile=True, has_touch=True)
    expect(tab["#method"]).to_be_hidden()
    tab.page.get_by_role("button", name="Options").tap()
    offered = [method["name"] for method in service.http.get("/v1/methods").json()["methods"]]
    expect(tab["#method option"]).to_have_text(offered)
    tab["#option-candidates"].fill("2")
    assert tab.serious_violations() == []
    tab.page.get_by_role("button", name="Done").tap()

    tab.page.get_by_role("button", name="Sunset").tap()
    tab.wait_for_result(candidates=2)
    assert tab.page.evaluate("document.documentElement.scrollWidth") == 360
    assert tab.frame()["width"] == pytest.approx(360, abs=1)
    expect(tab["#open-downloads"]).to_be_in_viewport(ratio=1)
    assert tab.serious_violations() == []


def test_a_refused_file_is_told_why_and_its_name_stays_text(visit, service):
    tab = visit(service.url)
    name = '<img src=x onerror="alert(1)">.jpg'
    tab.pick({name: b"These are notes, not a picture."})
    expect(tab["#notice"]).to_contain_text("File refused")
    expect(tab["#notice-detail"]).to_have_text(service.post(b"not a picture").json()["detail"])
    expect(tab["#photos .name"]).to_have_text([name])
    expect(tab["#title-name"]).to_have_text(name)
    assert tab.serious_violations() == []
    tab["#notice"].get_by_role("button", name="Remove").click()
    expect(tab["#home"]).to_be_visible()
    tab.allow("415")


def test_the_page_and_the_reference_run_on_their_own_files_alone(visit, service):
    for path in ("/", "/jobs/0123", "/docs"):
        policy = service.http.get(path).headers["Content-Security-Policy"]
        assert "default-src 'none'" in policy
        assert "unsafe" not in policy
    assert service.http.get("/page/missing.js").status_code == 404
    tab = visit(f"{service.url}/docs")
    tab.page.get_by_text("What a candidate changes").click()
    expect(tab.page.get_by_role("button", name="Try it out")).to_be_visible()
    assert all(url.startswith(service.url) for url in tab.requests)


def test_a_two_to_one_picture_is_offered_as_a_panorama(visit, service):
    tab = visit(service.url)
    tab.pick({"round.jpg": encode(sunset(256, 128))})
    offer = tab.page.get_by_role("button", name="Rebuild as a panorama")
    expect(offer).to_be_visible()
    assert service.get({"id": tab.job_id})["options"]["panorama"] is None
    offer.click()
    expect(tab["#photos .state"]).to_have_text(["Ready · 360°", "Ready"])
    assert service.get({"id": tab.job_id})["options"]["panorama"] is True
    expect(offer).to_be_hidden()
