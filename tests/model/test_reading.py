import io
import struct
from pathlib import Path

import numpy as np
import pytest
import pyvips
from PIL import Image, ImageCms, ImageOps

from glowhdr.errors import AlreadyHDRError
from glowhdr.photo.colour import icc_profile
from glowhdr.photo.header import inspect_photo
from glowhdr.photo.read import read_photo
from glowhdr.primaries import ADOBE_RGB, DISPLAY_P3
from glowhdr.transfer import srgb_decode
from tests.model.samples import avif, flat, heic, linear, lit, png, tiff
from tests.pictures import encode, sunset

PICTURE = sunset(96, 64)
DEEP = np.linspace(0, 65535, 64 * 96 * 3).reshape(64, 96, 3).astype(np.uint16)
P3_RED = (1.2249, -0.0421, -0.0196)
PROPHOTO = (0.7347, 0.2653, 0.1596, 0.8404, 0.0366, 0.0001, 0.3457, 0.3585)
PUBLIC_FILES = Path(__file__).parents[3] / "shared" / "formats"


def cmyk_jpeg(pixels, **options):
    file = io.BytesIO()
    Image.fromarray(pixels).convert("CMYK").save(file, "JPEG", quality=98, **options)
    return file.getvalue()


@pytest.mark.parametrize(
    "data",
    [
        pytest.param(encode(PICTURE, quality=98), id="jpeg"),
        pytest.param(encode(PICTURE, quality=98, progressive=True), id="progressive"),
        pytest.param(encode(PICTURE, quality=98)[:-2], id="no end marker"),
        pytest.param(encode(PICTURE, quality=98, progressive=True)[:-2], id="progressive, no end"),
        pytest.param(encode(PICTURE, quality=98) + b"\0ftypmp42" * 99, id="with a trailer"),
        pytest.param(
            encode(PICTURE, quality=98)[:-2] + b"junk" * 9 + b"\xff\xd9", id="stray bytes"
        ),
        pytest.param(encode(PICTURE, quality=98, keep_rgb=True), id="rgb jpeg"),
        pytest.param(cmyk_jpeg(PICTURE), id="cmyk"),
        pytest.param(
            encode(
                PICTURE, "mpo", quality=98, save_all=True, append_images=[Image.new("RGB", (9, 9))]
            ),
            id="mpo",
        ),
        pytest.param(encode(PICTURE, "png"), id="png"),
        pytest.param(encode(PICTURE, "webp", lossless=True), id="webp"),
        pytest.param(encode(PICTURE, "tif", compression="tiff_lzw"), id="tiff"),
        pytest.param(tiff(PICTURE, bigtiff=True, tile=(32, 32)), id="tiled bigtiff"),
        pytest.param(tiff(PICTURE.transpose(2, 0, 1), planarconfig="separate"), id="planar tiff"),
        pytest.param(avif(PICTURE), id="avif"),
        pytest.param(heic(PICTURE), id="heic"),
    ],
)
def test_each_kind_of_file_gives_the_same_picture(data):
    photo = read_photo(data)
    assert np.abs(photo.pixels.astype(int) - PICTURE).mean() < 1.5
    assert photo.clipped_share == pytest.approx(read_photo(PICTURE).clipped_share, abs=0.02)


def test_the_content_decides_the_format_not_the_name(tmp_path):
    (tmp_path / "photo.jpg").write_bytes(encode(PICTURE, "png"))
    assert inspect_photo(tmp_path / "photo.jpg").format == "PNG"


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif"])
def test_grey_becomes_three_equal_channels(suffix):
    light = linear(encode(flat([128])[..., 0], suffix))
    np.testing.assert_allclose(light, np.full((16, 16, 3), 0.2159), atol=1e-3)


@pytest.mark.parametrize(
    ("data", "bits"),
    [
        pytest.param(png(DEEP), 16, id="png"),
        pytest.param(tiff(DEEP), 16, id="tiff"),
        pytest.param(avif(DEEP >> 6, bitspersample=10), 10, id="avif 10"),
        pytest.param(avif(DEEP >> 4, bitspersample=12), 12, id="avif 12"),
        pytest.param(heic(DEEP, matrix_coefficients=0), 10, id="heic"),
    ],
)
def test_deep_files_keep_their_depth_and_their_white(data, bits):
    pixels = read_photo(data).pixels
    assert np.abs(pixels.astype(int) - DEEP).max() <= 2 ** (16 - bits)
    assert pixels.max() == 65535


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif", "avif"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_each_orientation_is_applied_once(suffix, orientation):
    stored = Image.fromarray(PICTURE)
    stored.getexif()[0x0112] = orientation
    expected = np.asarray(ImageOps.exif_transpose(stored))
    options = {} if suffix == "tif" else {"quality": 98}
    data = encode(PICTURE, suffix, exif=stored.getexif(), **options)
    header = inspect_photo(data)
    assert (header.height, header.width) == expected.shape[:2]
    assert np.abs(read_photo(data).pixels.astype(int) - expected).mean() < 4


def test_a_turned_heic_is_not_turned_again_by_its_exif():
    exif = Image.Exif()
    exif[0x0112] = 6
    pixels = read_photo(heic(PICTURE, exif=exif.tobytes())).pixels
    assert np.abs(pixels.astype(int) - np.rot90(PICTURE, -1)).mean() < 1.5


RED = flat((255, 0, 0))
P3_PROFILE = (
    pyvips.Image.black(1, 1, bands=3)
    .copy(interpretation="srgb")
    .icc_transform("p3")
    .get("icc-profile-data")
)


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        pytest.param(encode(RED, "png", icc_profile=P3_PROFILE), P3_RED, id="P3 profile"),
        pytest.param(png(RED, cICP=bytes([12, 13, 0, 1])), P3_RED, id="PNG CICP"),
        pytest.param(avif(RED, primaries=12, transfer=13), P3_RED, id="AVIF CICP"),
        pytest.param(
            heic(RED, color_primaries=12, transfer_characteristics=13, matrix_coefficients=0),
            P3_RED,
            id="HEIC CICP",
        ),
        pytest.param(
            encode(flat((0, 255, 0)), "tif", icc_profile=icc_profile(ADOBE_RGB, 2.2)),
            (-0.398, 1, -0.043),
            id="Adobe RGB",
        ),
        pytest.param(
            tiff(flat((65535, 0, 0), dtype=np.uint16), iccprofile=icc_profile(PROPHOTO, 1.8)),
            (2.034, -0.229, -0.009),
            id="ProPhoto",
        ),
        pytest.param(png(flat([128] * 3), gAMA=struct.pack(">I", 100_000)), [0.502] * 3, id="gAMA"),
        pytest.param(
            png(flat([128] * 3), gAMA=struct.pack(">I", 100_000), sRGB=b"\0"),
            [0.216] * 3,
            id="sRGB over gAMA",
        ),
        pytest.param(
            png(RED, cHRM=struct.pack(">8I", *(round(v * 1e5) for v in np.roll(DISPLAY_P3, 2)))),
            P3_RED,
            id="cHRM",
        ),
    ],
)
def test_colours_follow_the_file_with_no_gamut_clipped(data, expected):
    np.testing.assert_allclose(linear(data)[8, 8], expected, atol=0.004)


def test_a_camera_s_adobe_rgb_is_known_by_its_exif():
    exif = Image.Exif()
    exif[0x8769] = {0xA001: 0xFFFF, 0xA005: {1: "R03"}}
    light = linear(encode(flat((0, 255, 0)), exif=exif, quality=100))
    np.testing.assert_allclose(light[8, 8], (-0.398, 1, -0.043), atol=0.01)


def test_an_srgb_profile_gives_the_same_result_as_none():
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    np.testing.assert_array_equal(
        linear(encode(PICTURE, "png", icc_profile=profile)), linear(PICTURE)
    )


def test_cmyk_follows_its_profile():
    image = pyvips.Image.new_from_array(flat((180, 120, 90)), interpretation="srgb")
    data = image.icc_transform("cmyk").jpegsave_buffer(Q=100)
    np.testing.assert_allclose(
        linear(data)[8, 8], srgb_decode(np.array([180, 120, 90]) / 255), atol=0.03
    )


def test_the_gain_acts_in_the_file_s_own_channels():
    light = lit(encode(RED, "png", icc_profile=P3_PROFILE), (1, 0, 0)).radiance()
    np.testing.assert_allclose(light[8, 8], np.multiply(P3_RED, 2), atol=0.01)


def test_what_is_transparent_is_not_clipped():
    pixels = flat((255, 255, 255, 0))
    pixels[:8] = (90, 90, 90, 255)
    photo = read_photo(png(pixels))
    assert photo.clipped_share == 0
    np.testing.assert_array_equal(photo.alpha, pixels[..., 3])


def test_premultiplied_alpha_is_undone():
    photo = read_photo(tiff(flat((100, 50, 25, 128)), extrasamples=["assocalpha"]))
    np.testing.assert_allclose(photo.pixels[0, 0], (199, 100, 50), atol=1)


@pytest.mark.parametrize("convert", [lambda x: x, lambda x: x * np.uint16(257), lambda x: x / 255])
def test_arrays_of_each_type_give_the_same_light(convert):
    np.testing.assert_allclose(linear(convert(PICTURE)), srgb_decode(PICTURE / 255), atol=1e-6)


@pytest.mark.skipif(not PUBLIC_FILES.exists(), reason="the public test files are not here")
def test_public_files_have_their_upright_size():
    for row in (PUBLIC_FILES / "SOURCES.tsv").read_text().splitlines()[1:]:
        name, *_, special, size = row.split("\t")
        if "already HDR" in special:
            with pytest.raises(AlreadyHDRError):
                read_photo(PUBLIC_FILES / name)
        else:
            assert "{1}x{0}".format(*linear(PUBLIC_FILES / name).shape) == size, name
