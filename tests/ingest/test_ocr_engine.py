"""From an image file to lines in reading order."""

import io

import numpy as np
import pillow_heif
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageFont, ImageOps

from kith.ingest.extract import extract
from kith.ingest.extract.scans import viewing
from kith.ingest.ocr.engine.glance import may_hold_text
from kith.ingest.ocr.engine.layout import Placed, reading_order
from kith.ingest.ocr.engine.page import read_image
from kith.models.loading import CPU
from kith.models.ocr import OcrModels
from tests.ingest.scans import photo, picture, saved, scanned_pdf, typeset

WORDS = "Größe and café cost 1,249.50"
LEFT = (
    "Pears ripen best indoors, so they are picked while they are still hard and are laid out on shelves in a cool room."
)
RIGHT = "Plums do not keep at all well, and whatever is not eaten within the week should be bottled or made into jam."

pillow_heif.register_heif_opener()


@pytest.fixture(scope="module")
def models():
    return OcrModels(CPU)


def drawn(name, data, thumbnail=False):
    images = []
    with viewing(lambda scan: images.append(scan.thumbnail() if thumbnail else scan.draw())):
        list(extract(name, io.BytesIO(data)))
    return images


def text_of(models, image):
    return " ".join(read_image(models, image).text.split())


def test_skewed_columns_are_read_one_after_the_other(models):
    boxes = ((60, 12, 380, 40), "How to store the fruit of a small orchard in winter"), ((15, 45, 190, 140), LEFT)
    page = picture(*boxes, ((210, 45, 385, 140), RIGHT), size=(400, 140))
    assert (
        text_of(models, page.rotate(2, Image.Resampling.BICUBIC, True, fillcolor="white"))
        == f"{boxes[0][1]} {LEFT} {RIGHT}"
    )


@pytest.mark.parametrize("turn", [90, 180, 270])
def test_a_page_on_its_side_or_head_is_read_and_its_lines_are_placed(models, turn):
    page = picture(WORDS).rotate(turn, expand=True)
    (line,) = read_image(models, page).lines
    assert line.text.strip() == WORDS
    ink = np.divide(ImageOps.invert(page).getbbox(), page.size * 2)
    assert np.abs(ink - line.box).max() < 0.06


def test_a_cell_of_a_scanned_table_stays_under_its_column(models):
    rows = [("Payee", "Paid in", "Paid out"), ("Salary", "900", ""), ("Plumber", "", "80"), ("", "15", "")]
    cells = [
        ((15 + 90 * column, 12 + 20 * row, 100 + 90 * column, 40 + 20 * row), text)
        for row, texts in enumerate(rows)
        for column, text in enumerate(texts)
        if text
    ]
    read = read_image(models, picture(*cells)).text
    assert read == "Payee | Paid in | Paid out\nSalary | 900\nPlumber | | 80\n| 15\n\n"


def test_a_script_that_the_models_do_not_know_is_reported(models):
    document = typeset()
    document[0].insert_htmlbox((10, 10, 290, 110), "Аренда сада заканчивается в ноябре этого года. " * 4)
    pixmap = document[0].get_pixmap(dpi=120)
    assert "illegible" in read_image(models, Image.frombytes("RGB", (pixmap.w, pixmap.h), pixmap.samples)).detail


def light_on_nothing(page):
    image = Image.new("RGBA", page.size, "white")
    image.putalpha(ImageOps.invert(page.convert("L")))
    return saved(image)


def lying_with_exif(page):
    exif = Image.Exif()
    exif[0x0112] = 6
    return saved(page.rotate(90, expand=True), "JPEG", exif=exif, quality=90)


@pytest.mark.parametrize(
    ("name", "encode"),
    [
        ("a.HEIC", lambda page: saved(page, "HEIF")),
        ("a.webp", lambda page: saved(page, "WEBP")),
        ("a.gif", lambda page: saved(page, "GIF")),
        ("really-a-png.jpg", saved),
        ("no-ending", saved),
        ("cmyk.jpg", lambda page: saved(page.convert("CMYK"), "JPEG")),
        ("turned.jpg", lying_with_exif),
        ("transparent.png", light_on_nothing),
        (
            "16-bit.tif",
            lambda page: saved(Image.fromarray(np.asarray(page.convert("L"), np.uint16) * 200 + 9000), "TIFF"),
        ),
        ("fax.tif", lambda page: saved(page.resize((page.width, page.height // 2)), "TIFF", dpi=(204, 102))),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_image_is_drawn_as_a_viewer_shows_it(name, encode):
    page = picture(WORDS)
    (image,) = drawn(name, encode(page))
    grey = [np.asarray(each.convert("L").resize((120, 44))).ravel() for each in (page, image)]
    assert abs(image.width / image.height - page.width / page.height) < 0.05
    assert abs(np.corrcoef(*grey)[0, 1]) > 0.95


def test_each_page_of_a_tiff_is_a_scan():
    data = saved(picture("one"), "TIFF", save_all=True, append_images=[picture("two")])
    (found,) = extract("a.tiff", io.BytesIO(data))
    assert [scan.page for scan in found.scans] == [1, 2]
    assert len({image.tobytes() for image in drawn("a.tiff", data)}) == 2


def test_only_pages_without_real_text_are_scans():
    document = scanned_pdf("real text", picture("scan"), picture("a scan that has been through OCR"), "illustrated")
    document[2].insert_textbox(document[2].rect, "its hidden text " * 25, fontsize=6, render_mode=3)
    document[3].insert_image((200, 20, 260, 80), stream=saved(photo(0), "JPEG"))
    document.new_page()
    curves = typeset(LEFT)[0].get_svg_image(text_as_path=True)
    document.insert_pdf(type(document)("pdf", type(document)("svg", curves.encode()).convert_to_pdf()))
    (found,) = extract("a.pdf", io.BytesIO(document.tobytes()))
    assert [scan.page for scan in found.scans] == [2, 6]


def test_a_glance_tells_a_photo_with_a_sign_from_one_without(models):
    signed = photo(0)
    ImageDraw.Draw(signed).text((250, 260), "Ferry to the island", "black", ImageFont.load_default(32))
    (thumbnail,) = drawn("a.jpg", saved(signed, "JPEG"), thumbnail=True)
    assert may_hold_text(models, thumbnail)
    plain = [drawn("a.jpg", saved(photo(seed), "JPEG"), thumbnail=True)[0] for seed in range(5)]
    assert not any(may_hold_text(models, each) for each in plain)


def test_a_glance_notices_a_photographed_page_whose_print_is_too_small_for_it(models):
    desk = photo(0).resize((2400, 1800))
    desk.paste(picture(f"{LEFT} {RIGHT} " * 14, size=(500, 600), dpi=130), (700, 300))
    dim = Image.fromarray((np.asarray(desk) * np.linspace(0.55, 0.9, 2400)[:, None]).astype(np.uint8))
    assert may_hold_text(models, *drawn("a.jpg", saved(dim, "JPEG"), thumbnail=True))


@pytest.mark.parametrize("size", [(1, 1), (3, 900), (4_000_000, 1), (11, 11), (40, 3000)])
def test_noise_of_any_shape_holds_no_text(models, size):
    image = Image.fromarray(np.random.default_rng(0).integers(0, 256, (*size[::-1], 3), np.uint8))
    may_hold_text(models, image)
    assert read_image(models, image).lines == ()


def order_of(lines):
    return [line.number for paragraph in reading_order(lines) for row in paragraph for line in row]


@given(st.lists(st.tuples(st.integers(1, 4), st.integers(5, 12)), min_size=1, max_size=4), st.randoms())
def test_bands_of_columns_under_headings_come_in_reading_order(bands, draw):
    lines, top = [], 0
    for columns, rows in bands:
        lines.append(Placed(0, 1000, top, 12, len(lines)))
        width = 1020 / columns
        for column in range(columns):
            for row in range(1, rows + 1):
                left, right = column * width + draw.uniform(0, 2), (column + 1) * width - 20 - draw.uniform(0, 15)
                lines.append(Placed(left, right, top + row * 14 + draw.uniform(-1, 1), 12, len(lines)))
        top += (rows + 1) * 14
    assert order_of(draw.sample(lines, len(lines))) == list(range(len(lines)))


def test_a_table_is_read_row_by_row():
    cells = [(0, 300), (400, 440), (500, 560)]
    lines = [Placed(*cells[at % 3], at // 3 * 16, 12, at) for at in range(30)]
    assert order_of(lines) == list(range(30))
