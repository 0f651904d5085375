import struct

import numpy as np
import pytest
from PIL import Image

import glowhdr
from glowhdr import errors
from glowhdr.photo.header import inspect_photo
from glowhdr.photo.read import read_photo
from glowhdr.settings import LibrarySettings
from tests.model.samples import avif, heic, linear, png, png_chunk, tiff
from tests.pictures import encode, sunset

PICTURE = sunset(96, 64)
FRAMES = {"save_all": True, "append_images": [Image.fromarray(PICTURE[::-1])]}
WHOLE = {
    "jpeg": encode(PICTURE),
    "progressive": encode(PICTURE, progressive=True),
    "png": png(PICTURE),
    "tiff": tiff(PICTURE),
    "webp": encode(PICTURE, "webp"),
    "avif": avif(PICTURE),
    "heic": heic(PICTURE),
}
HDR, UNSUPPORTED = errors.AlreadyHDRError, errors.UnsupportedFileError


@pytest.mark.parametrize(
    ("data", "error", "cause"),
    [
        (b"", errors.EmptyFileError, "empty"),
        (b"Dear diary", UNSUPPORTED, "not an image"),
        (b'<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>', UNSUPPORTED, "not an"),
        (encode(PICTURE, "bmp"), UNSUPPORTED, "BMP"),
        (b"v/1\x01" + bytes(99), HDR, "OpenEXR"),
        (b"#?RADIANCE\n", HDR, "Radiance"),
        (tiff(PICTURE.astype(np.float32)), HDR, "floating-point"),
        (avif(PICTURE, primaries=9, transfer=16), HDR, "PQ"),
        (heic(PICTURE, color_primaries=9, transfer_characteristics=18), HDR, "HLG"),
        (png(PICTURE, cICP=bytes([9, 16, 0, 1])), HDR, "PQ"),
        (tiff(PICTURE, extratags=[(50706, "B", 4, bytes([1, 4, 0, 0]))]), UNSUPPORTED, "raw"),
        (tiff(PICTURE[..., 0], photometric="cfa"), UNSUPPORTED, "raw"),
        (b"\0\0\0\x18ftypcrx " + bytes(99), UNSUPPORTED, "raw"),
        (b"FUJIFILMCCD-RAW " + bytes(99), UNSUPPORTED, "raw"),
        *(
            (encode(PICTURE, suffix, **FRAMES), UNSUPPORTED, "animation")
            for suffix in ("png", "webp", "avif", "gif")
        ),
        (encode(PICTURE, icc_profile=b"x" * 200), errors.DamagedFileError, "colour profile"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_names_its_cause(data, error, cause):
    with pytest.raises(error, match=cause):
        read_photo(data)


@pytest.mark.parametrize("share", [0.1, 0.5, 0.97])
@pytest.mark.parametrize("kind", WHOLE)
def test_a_cut_off_file_is_refused_by_the_quick_check(kind, share):
    with pytest.raises(errors.DamagedFileError, match="cut off"):
        inspect_photo(WHOLE[kind][: int(len(WHOLE[kind]) * share)])


def test_a_progressive_jpeg_cut_between_scans_is_refused():
    data = WHOLE["progressive"]
    with pytest.raises(errors.DamagedFileError, match="cut off"):
        inspect_photo(data[: data.rindex(b"\xff\xc4")])


def test_a_jpeg_that_lost_its_middle_is_refused():
    with pytest.raises(errors.DamagedFileError):
        read_photo(WHOLE["jpeg"][:900] + WHOLE["jpeg"][-200:])


def test_a_refused_jpeg_does_not_count_against_the_next():
    with pytest.raises(errors.DamagedFileError):
        read_photo(WHOLE["jpeg"][:900])
    assert read_photo(WHOLE["progressive"][:-2]).width == 96


def test_a_jpeg_of_endless_scans_is_refused():
    data = WHOLE["progressive"][:-2]
    with pytest.raises(errors.DamagedFileError, match="scans"):
        inspect_photo(data + data[data.rindex(b"\xff\xda") :] * 200 + b"\xff\xd9")


def test_a_cropped_heic_is_judged_by_its_whole_frame():
    # HEVC codes this as 64 x 64, and the file then crops it.
    with pytest.raises(errors.TooLargeError):
        inspect_photo(heic(PICTURE[:9, :9]), LibrarySettings(max_pixels=100))


def test_the_size_limit_is_judged_from_the_header():
    header = png_chunk(b"IHDR", struct.pack(">IIBBBBB", 20_000, 10_000, 8, 2, 0, 0, 0))
    with pytest.raises(errors.TooLargeError, match=r"200 MP.*150 MP"):
        read_photo(WHOLE["png"][:8] + header)


@pytest.mark.parametrize("limit", [{"max_pixels": 96 * 64 - 1}, {"max_bytes": 100}])
@pytest.mark.parametrize("kind", WHOLE)
def test_limits_hold_for_every_kind(kind, limit):
    with pytest.raises(errors.TooLargeError):
        read_photo(WHOLE[kind], LibrarySettings(**limit))


@pytest.mark.parametrize(
    "array",
    [np.zeros((3, 8, 8)), np.zeros(5), np.zeros((0, 4, 3)), np.full((4, 4), np.nan), PICTURE * 1.0],
)
def test_an_array_that_is_no_photo_is_refused(array):
    with pytest.raises(errors.InputError):
        read_photo(array)


@pytest.mark.parametrize("options", [{"candidates": 9}, {"method": "magic"}, {"sead": 1}])
def test_a_wrong_option_is_named(options):
    with pytest.raises(errors.OptionError, match=next(iter(options))):
        glowhdr.reconstruct(PICTURE, **options)


@pytest.mark.parametrize("kind", WHOLE)
def test_a_mutated_file_is_read_or_refused(kind):
    random = np.random.default_rng(0)
    for _ in range(60):
        data = np.frombuffer(WHOLE[kind], np.uint8).copy()
        data[random.integers(min(len(data), 600), size=3)] = random.integers(256, size=3)
        try:
            light = linear(read_photo(data.tobytes(), LibrarySettings(max_pixels=10**6)).pixels)
        except errors.InputError:
            continue
        assert np.isfinite(light).all()
