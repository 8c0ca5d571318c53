"""Word's files, slides, books, PDFs and notebooks."""

import json

import pymupdf
import pytest

from kith.ingest.extract.pdf.right_to_left import Glyph, logical_text
from tests.formats import compound, office
from tests.formats.office import paragraph, run
from tests.formats.reading import passages, read, text_of
from tests.ingest import samples


def paths_of(name, data):
    return [section.headings for section in read(name, data)[0].sections]


@pytest.mark.parametrize(
    "data",
    [
        office.docx(paragraph("some words"), namespace='xmlns:w="http://purl.oclc.org/ooxml/wordprocessingml/main"'),
        office.docx(paragraph("some words"), related=[("image", "media/gone.png"), ("header", "gone.xml")]),
        office.docx(paragraph(run("some") + '<w:r><w:br w:type="page"/></w:r><!-- a remark -->' + run("words", '<w:vanish w:val="False"/>'))),
        office.docx(paragraph("some words", "A"), '<w:style w:styleId="A"><w:basedOn w:val="A"/></w:style>'),
    ],
    ids=["strict", "dangling references", "odd markup", "circular style"],
)  # fmt: skip
def test_a_docx_that_python_docx_alone_would_refuse_is_read(data):
    assert text_of("a.docx", data) == "some words"


def test_a_style_that_is_based_on_a_heading_is_a_heading():
    styles = '<w:style w:styleId="H"><w:name w:val="heading 1"/></w:style><w:style w:styleId="Mine"><w:basedOn w:val="H"/></w:style>'
    assert paths_of("a.docx", office.docx(paragraph("Budget", "Mine") + paragraph("text"), styles)) == [("Budget",)]


@pytest.mark.parametrize(
    ("part", "content"),
    [
        ("a.html", "<p>pasted words</p>"),
        ("a.rtf", r"{\rtf1 pasted words}"),
        ("a.docx", office.docx(paragraph("pasted words"))),
        ("a.mht", "MIME-Version: 1.0\nContent-Type: multipart/related; boundary=b\n\n--b\nContent-Type: text/html\n\npasted words\n--b--"),
        ("a.dat", "<html><body>pasted words"),
    ],
    ids=lambda value: value if len(value) < 9 else "",
)  # fmt: skip
def test_a_file_that_a_docx_imports_is_read_in_its_place(part, content):
    body = paragraph("before") + '<w:altChunk r:id="r0"/>' + paragraph("after")
    data = office.docx(body, related=[("aFChunk", part)], parts={f"word/{part}": content})
    assert text_of("a.docx", data) == "before pasted words after"


def test_old_word_files_and_slides_are_found(node, folder):
    passages(node, folder, "a.doc", compound.doc([(0, [("The żółty kettle leaks.", b"")])]))
    search = passages(
        node, folder, "b.ppt", compound.ppt([("Welcome", "hello", False), ("Plans", "a new boiler", False)])
    )
    assert search("kettle")[0].snippet == "The żółty kettle leaks."
    assert (search("boiler")[0].page, search("boiler")[0].heading_path) == (2, ("Plans",))


def book(text, contents, more_items=""):
    points = "".join(f'<navPoint><navLabel><text>{title}</text></navLabel><content src="{target}"/></navPoint>' for title, target in contents)  # fmt: skip
    return samples.zipped(
        {
            "META-INF/container.xml": '<container xmlns="urn:oasis:names:tc:opendocument:xmlns:container"><rootfile media-type="application/oebps-package+xml" full-path="a.opf"/></container>',
            "a.opf": f"""<package xmlns="http://www.idpf.org/2007/opf"><metadata xmlns:dc="http://purl.org/dc/elements/1.1/"/><manifest><item id="t" href="t.html" media-type="application/xhtml+xml"/>
<item id="n" href="a.ncx" media-type="application/x-dtbncx+xml"/>{more_items}</manifest><spine toc="n"><itemref idref="t"/></spine></package>""",
            "a.ncx": f'<ncx xmlns="http://www.daisy.org/z3986/2005/ncx/"><navMap>{points}</navMap></ncx>',
            "t.html": text,
        }
    )


def test_a_book_with_a_remote_or_missing_font_is_read():
    fonts = '<item id="a" href="https://example.org/f" media-type="font/woff"/><item id="b" href="gone.otf" media-type="font/otf"/><item id="c" href="nav.html" properties="nav" media-type="application/xhtml+xml"/>'
    assert text_of("a.epub", book("<p>we set sail</p>", [], fonts)) == "we set sail"


@pytest.mark.parametrize("contents", [[("Out", "t.html#a"), ("Home", "t.html#b")], [("Out", "t.html")]])
def test_chapters_in_one_file_stand_side_by_side(contents):
    text = '<h2 id="a">Out</h2><p>sail</p><h3>Storm</h3><p>reef</p><h2><a id="b"></a>Home</h2><p>moor</p>'
    assert paths_of("a.epub", book(text, contents)) == [("Out",), ("Out", "Storm"), ("Home",)]


@pytest.mark.parametrize(
    ("broken", "mended"),
    [
        ("a high-\ndimensional space", "a high-dimensional space"),
        ("a break-\nfast menu", "a breakfast menu"),
        ("die Verwal-\ntung", "die Verwaltung"),
        ("pre-\nand post-war", "pre- and post-war"),
        ("a zorb-\nflux, or zorb-flux", "a zorb-flux, or zorb-flux"),
    ],
)
def test_a_hyphen_at_a_lines_end_stays_only_in_a_compound(broken, mended):
    assert text_of("a.pdf", samples.pdf([[(72, 72, broken)]])) == mended


def test_a_word_broken_across_columns_or_pages_is_mended():
    left = (50, 600, "the first column of this page is long enough\nand it ends with half of an inter-")
    right = (320, 100, "national word, while the second column\nof the page ends in the middle of a para-")
    text = text_of(
        "a.pdf",
        samples.pdf([[left, right, (290, 800, "Page 1")], [(72, 40, "Running Head"), (72, 99, "graph as well")]]),
    )
    assert "half of an international word" in text
    assert "middle of a paragraph" in text


def test_a_forms_values_stand_beside_their_labels():
    with pymupdf.open() as document:
        page = document.new_page()
        for y, label in [(100, "Applicant: ______________________ Age:"), (150, "Preferred site"), (210, "      I have tools"), (260, "Return this page.")]:  # fmt: skip
            page.insert_text((72, y), label)
        for box, value in [((126, 88, 255, 104), "Wilma"), ((290, 88, 330, 104), "41"), ((72, 156, 250, 174), "Meadow"), ((72, 200, 84, 212), True)]:  # fmt: skip
            field = pymupdf.Widget()
            field.field_type = pymupdf.PDF_WIDGET_TYPE_CHECKBOX if value is True else pymupdf.PDF_WIDGET_TYPE_TEXT
            field.field_name, field.field_value, field.rect = f"f{box}", value, pymupdf.Rect(box)
            page.add_widget(field)
        text = text_of("a.pdf", document.tobytes()).replace("_", "")
    assert " ".join(text.split()) == "Applicant: Wilma Age: 41 Preferred site Meadow ☒ I have tools Return this page."


@pytest.mark.parametrize("stated", ["", "Microsoft Word - draft3.doc"])
def test_a_pdf_with_no_true_title_takes_the_one_on_its_first_page(stated):
    with pymupdf.open() as document:
        page = document.new_page()
        page.insert_text((72, 40), "Journal of Soils, volume 3", fontsize=8)
        page.insert_text((72, 90), "Drainage of\nHeavy Clay", fontsize=20)
        page.insert_text((72, 180), "The body of the paper is in smaller type.\n" * 5, fontsize=10)
        document.set_metadata({"title": stated})
        assert read("a.pdf", document.tobytes())[0].title == "Drainage of Heavy Clay"


@pytest.mark.parametrize(
    "line",
    [
        "سعر تذكرة واحدة 35 درهما في يوم عمومي.",
        "המחיר הוא 1,250 שקלים (כולל Windows 11) בלבד",
        "The word שלום עולם means peace",
    ],
)
def test_right_to_left_lines_of_a_pdf_read_as_they_were_typed(line):
    with pymupdf.open() as document:
        direction = "ltr" if line.startswith("The") else "rtl"
        document.new_page().insert_htmlbox((50, 50, 550, 200), f'<p dir="{direction}">{line}</p>')
        assert text_of("a.pdf", document.tobytes()) == line


def test_the_letters_of_a_ligature_keep_their_order():
    as_mupdf_lists_them = [Glyph(20, 27, "خ"), Glyph(20, 20, "ا"), Glyph(13, 20, "ل"), Glyph(4, 13, "ل")]
    assert logical_text(as_mupdf_lists_them, 14) == "خلال"
    with_the_alef_apart = [Glyph(20, 27, "خ"), Glyph(13, 20, "ل"), Glyph(13, 13, "ا"), Glyph(9, 13, "ي")]
    assert logical_text(with_the_alef_apart, 14) == "خلاي"


def test_a_notebook_is_its_cells_and_their_text_outputs(node, folder):
    outputs = [
        {"output_type": "stream", "text": ["10%\r100%\n", "\x1b[32mconverged\x1b[0m\n"]},
        {"output_type": "display_data", "data": {"image/png": "iVBORw0KGgo" * 99, "text/plain": ["<Figure size 640x480>"]}},
        {"output_type": "execute_result", "data": {"text/html": "<table><tr><th><th>mm<tr><th>May<td>61</table>", "text/plain": "mm May 61"}},
        {"output_type": "error", "ename": "KeyError", "evalue": "'june'", "traceback": ["noise"]},
    ]  # fmt: skip
    cells = [
        {"cell_type": "markdown", "source": ["# Rain\n", "Notes.\n", "## Model"]},
        {"cell_type": "code", "source": "# not a heading\nfit()", "outputs": outputs},
    ]
    (hit,) = passages(node, folder, "a.ipynb", json.dumps({"cells": cells, "nbformat": 4}))("converged")
    assert (hit.title, hit.page, hit.heading_path) == ("Rain", 2, ("Rain", "Model"))
    assert hit.snippet == "# not a heading\nfit()\n\n100%\nconverged\n\n | mm\nMay | 61\n\nKeyError: 'june'"
