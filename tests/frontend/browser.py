"""Real Chromium on the page, for tests and benchmarks."""

import io
import os
import re
import shutil
from contextlib import contextmanager

import numpy as np
from axe_playwright_python.sync_playwright import Axe
from PIL import Image
from playwright.sync_api import expect, sync_playwright

PATIENCE_MS = 60_000
expect.set_options(timeout=PATIENCE_MS)


def find_chromium():
    names = (
        os.environ.get("GLOWHDR_TEST_BROWSER"),
        "chromium",
        "chromium-browser",
        "google-chrome",
    )
    return next(filter(None, map(shutil.which, filter(None, names))), None)


def launch(browser_type, *flags):
    # Without a GPU, WebGL runs in software only if asked to.
    args = ["--enable-unsafe-swiftshader", *flags]
    return browser_type.launch(executable_path=find_chromium(), args=args)


@contextmanager
def chromium():
    with sync_playwright() as playwright, launch(playwright.chromium) as browser:
        yield browser


class Visit:
    """One tab, with what a user does in it and all that it asked for and complained of."""

    def __init__(self, browser, url, **settings):
        self.context = browser.new_context(**{"viewport": {"width": 900, "height": 600}} | settings)
        self.context.set_default_timeout(PATIENCE_MS)
        self.page = self.context.new_page()
        self.requests, self.errors = [], []
        self.page.on("request", lambda request: self.requests.append(request.url))
        self.page.on("pageerror", lambda error: self.errors.append(error.stack))
        self.page.on("console", lambda say: say.type == "error" and self.errors.append(say.text))
        self.page.goto(url)

    def __getitem__(self, selector):
        return self.page.locator(selector)

    def allow(self, pattern):
        """Chromium itself logs each refusal or lost connection as an error."""
        failed = re.compile(f"Failed to load resource: .*({pattern})")
        self.errors[:] = [error for error in self.errors if not failed.match(error)]

    def pick(self, photos):
        files = [{"name": n, "mimeType": "image/jpeg", "buffer": b} for n, b in photos.items()]
        self["#files"].set_input_files(files)

    def wait_for_result(self, candidates=4):
        expect(self["#wiper"]).to_be_visible()
        expect(self["#candidates canvas:not([width='1'])"]).to_have_count(candidates)
        return self

    @property
    def job_id(self):
        return re.fullmatch(r".*/jobs/(\w+)", self.page.url)[1]

    def frame(self):
        self.page.evaluate("new Promise((done) => requestAnimationFrame(() => done()))")
        return self["#frame"].bounding_box()

    def picture(self):
        """What the screen shows of the photo: int [h, w, 3], sRGB."""
        png = self.page.screenshot(clip=self.frame())
        return np.asarray(Image.open(io.BytesIO(png)).convert("RGB")).astype(int)

    def place(self, u, v):
        """The window's point at these shares of the visible picture."""
        box = self.frame()
        return box["x"] + u * box["width"], box["y"] + v * box["height"]

    def drag(self, start, end):
        self.page.mouse.move(*self.place(*start))
        self.page.mouse.down()
        self.page.mouse.move(*self.place(*end), steps=2)
        self.page.mouse.up()

    def download(self, use):
        if not self["#downloads"].is_visible():
            self["#open-downloads"].click()
        with self.page.expect_download() as started:
            self.page.get_by_role("button", name=use).click()
        self.page.keyboard.press("Escape")
        return started.value

    def serious_violations(self):
        found = Axe().run(self.page).response["violations"]
        return [
            (violation["id"], [node["html"] for node in violation["nodes"]])
            for violation in found
            if violation["impact"] in ("serious", "critical")
        ]
