"""What a result means, for any size, content and gain."""

import cv2
import numpy as np
from hypothesis import example, given, settings
from hypothesis import strategies as st

import glowhdr
from glowhdr.photo.read import read_photo
from glowhdr.transfer import srgb_decode, srgb_encode
from tests.model.samples import lit
from tests.pictures import encode

SIDES = st.sampled_from([1, 2, 3, 7, 33, 130, 257])
SHAPES = st.tuples(SIDES, SIDES) | st.sampled_from([(1, 5000), (3301, 2), (200, 1701), (11, 3400)])


@st.composite
def photos(draw):
    """Blobs or noise of any grain and colour, much of it near the clip level."""
    height, width = draw(SHAPES)
    random = np.random.default_rng(draw(st.integers(0, 2**31)))
    grain = draw(st.sampled_from([1, 3, 20, 200]))
    cells = random.normal(
        size=(height // grain + 1, width // grain + 1, draw(st.sampled_from([1, 3])))
    )
    field = np.atleast_3d(cv2.resize(cells, (width, height), interpolation=cv2.INTER_CUBIC))
    level, spread = draw(st.integers(200, 270)), draw(st.sampled_from([0, 4, 15, 90]))
    tint = random.normal(size=3) * draw(st.sampled_from([0, 8, 60]))
    pixels = (level + tint + field * spread).clip(0, 255).astype(np.uint8)
    kind = draw(st.sampled_from(["array", "deep", "jpeg"]))
    if kind == "jpeg":
        return encode(pixels, quality=75)
    return pixels * np.uint16(257) if kind == "deep" else pixels


def check_promises(source, radiance):
    photo = read_photo(source)
    upload = photo.pixels / np.iinfo(photo.pixels.dtype).max
    assert radiance.shape == upload.shape
    assert np.isfinite(radiance).all()
    assert (radiance >= srgb_decode(upload) * 0.999).all()

    is_dark = upload.max(2) < 0.9
    # A pixel is not enclosed if dark ones lead from it to the frame.
    _, areas = cv2.connectedComponents(np.pad(is_dark, 1, constant_values=True).view(np.uint8))
    is_open = areas[1:-1, 1:-1] == areas[0, 0]
    np.testing.assert_allclose(radiance[is_open], srgb_decode(upload[is_open]), rtol=1e-5)

    white = np.divide(photo.white, 255)
    error = np.minimum(srgb_encode(radiance), white) - np.minimum(upload, white)
    assert np.mean(error**2) <= 10 ** (-40 / 10)


@example(np.full((9, 9, 3), (249, 255, 255), np.uint8), 2, 1)
@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(photos(), st.sampled_from([0.3, 15.9, (3, 1, 0)]), st.sampled_from([0.5, 1, 2]))
def test_no_gain_map_can_break_the_promises(source, stops, strength):
    candidate = lit(source, stops)
    check_promises(source, candidate.radiance(strength=strength))
    assert np.isfinite(candidate.radiance(strength=strength, dtype=np.float16)).all()


@settings(max_examples=25, derandomize=True, deadline=None, database=None)
@given(photos())
def test_the_default_method_keeps_the_promises(source):
    for candidate in glowhdr.reconstruct(source, candidates=2):
        check_promises(source, candidate.radiance())
