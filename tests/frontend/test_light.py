from playwright.sync_api import expect

from tests.pictures import encode, sunset

HAS_LOADED = "picture => picture.decode().then(() => picture.naturalWidth)"


def test_a_panorama_rebuilt_by_a_classic_operator_lights_three_spheres(service, visit):
    tab = visit(service.url)
    tab["#open-options"].click()
    tab["#method"].select_option("landis")
    tab["#option-peak_stops"].fill("4")
    tab.page.keyboard.press("Escape")
    tab.pick({"round.jpg": encode(sunset(256, 128))})
    tab.wait_for_result(candidates=1)
    expect(tab["#candidates"]).to_contain_text("4.0 stops")
    expect(tab["#more"]).to_be_hidden()
    for picture in ("#spheres-before", "#spheres-after"):
        expect(tab[picture]).to_be_visible()
        assert tab[picture].evaluate(HAS_LOADED) == 3 * 192
    with tab.page.expect_response("**/spheres?strength=0.5*") as changed:
        tab["#strength"].fill("0.5")
    assert changed.value.ok


def test_an_ordinary_photo_lights_none(service, job, visit):
    tab = visit(f"{service.url}/jobs/{job['id']}").wait_for_result()
    expect(tab["#spheres"]).to_be_hidden()
