"""How soon the page shows a result: from the job's end to the frame that holds it.

    python -m benchmarks.page [--megapixels 24] [--runs 5] [--density 1]

The floor is decoding the same JPEG once, which any viewer of the full-size result must do.
"""

import io
import statistics
import tempfile
import time
from datetime import datetime
from importlib.resources import files
from pathlib import Path

import click
import cv2
import numpy as np
from PIL import Image

from tests.frontend.browser import Visit, chromium
from tests.pictures import encode
from tests.service import Service, serving

# The wiper appears in the frame that draws the result. Reading a pixel waits for that drawing.
WHEN_SHOWN = """() => {
  const wiper = document.getElementById("wiper");
  const gl = document.getElementById("picture").getContext("webgl2");
  window.tooLate = new Promise((_, reject) => setTimeout(reject, 60000, "no result was shown"));
  window.shownAt = new Promise((resolve) => new MutationObserver(() => {
    if (wiper.hidden || window.isShown) return;
    window.isShown = true;
    gl.readPixels(0, 0, 1, 1, gl.RGBA, gl.UNSIGNED_BYTE, new Uint8Array(4));
    resolve(Date.now() / 1000);
  }).observe(wiper, {attributeFilter: ["hidden"]}));
}"""

LAYER_SIZES = """performance.getEntriesByType("resource")
  .filter((entry) => entry.name.includes("/pixels")).map((entry) => entry.encodedBodySize)"""


def make_photo(megapixels: float) -> bytes:
    """A sample, enlarged, and with a sensor's grain so that it costs what a real photo does."""
    sample = files("glowhdr_frontend") / "static/samples/sunset.jpg"
    small = np.asarray(Image.open(io.BytesIO(sample.read_bytes())))
    factor = (megapixels * 1e6 / small[..., 0].size) ** 0.5
    large = cv2.resize(small, None, fx=factor, fy=factor, interpolation=cv2.INTER_CUBIC)
    grain = np.random.default_rng(0).integers(0, 9, large.shape, np.uint8)
    return encode(cv2.add(large, grain))


def measure(tab: Visit, service: Service, photo: Path) -> tuple[float, list[int]]:
    """Seconds from the job's end to the picture, and the bytes of each layer."""
    tab.page.evaluate(WHEN_SHOWN)
    tab["#files"].set_input_files(photo)
    shown_at = tab.page.evaluate("Promise.race([shownAt, tooLate])")
    ended_at = datetime.fromisoformat(service.get({"id": tab.job_id})["completed_at"])
    tab.wait_for_result()
    sizes = tab.page.evaluate(LAYER_SIZES)
    tab.context.close()
    return shown_at - ended_at.timestamp(), sizes


def cold_seconds(service: Service, photo: Path) -> float:
    """The photo's own pixels on an idle server: what the page fetches while the job runs."""
    job = service.finish(service.submit(photo.read_bytes(), candidates=1))
    answer = service.http.get(f"/v1/jobs/{job['id']}/pixels", params={"width": 960})
    return float(answer.raise_for_status().elapsed.total_seconds())


@click.command()
@click.option("--megapixels", default=24.0)
@click.option("--runs", default=5)
@click.option("--density", default=1, help="Screen pixels for one CSS pixel.")
def main(megapixels: float, runs: int, density: int) -> None:
    screen = {"viewport": {"width": 1440, "height": 900}, "device_scale_factor": density}
    with (
        tempfile.TemporaryDirectory() as folder,
        serving(folder, env={"GLOWHDR_SLOW_PROCESSES": 0}) as service,
        chromium() as browser,
    ):
        photo = Path(folder, "photo.jpg")
        photo.write_bytes(make_photo(megapixels))
        started = time.perf_counter()
        Image.open(photo).load()
        floor = time.perf_counter() - started
        results = [
            measure(Visit(browser, service.url, **screen), service, photo) for _ in range(runs)
        ]
        cold = cold_seconds(service, photo)
    delays = [delay for delay, _ in results]
    median = statistics.median(delays)
    photo_kb, change_kb = (size / 1e3 for size in results[-1][1][:2])
    click.echo(f"job's end to picture: {' '.join(f'{delay:.2f}' for delay in delays)} s")
    click.echo(f"median {median:.2f} s, {median / floor:.1f} times the floor of {floor:.2f} s")
    click.echo(f"fetched while the job runs: {cold:.2f} s, {cold / floor:.1f} times the floor")
    click.echo(f"on the wire: photo {photo_kb:.0f} kB, first candidate {change_kb:.0f} kB")


if __name__ == "__main__":
    main()
