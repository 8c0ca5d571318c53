"""What an author hid is neither indexed nor shared. In each file, only the word `secret` is hidden."""

import pymupdf
import pytest

from tests.formats import compound, office
from tests.formats.office import paragraph, run, text_cell
from tests.formats.reading import passages, read, text_of
from tests.ingest import samples

VANISH = "<w:vanish/>"
WORD_STYLES = f"""<w:style w:type="character" w:styleId="Quiet"><w:rPr>{VANISH}</w:rPr></w:style>
<w:style w:type="paragraph" w:styleId="Note"><w:rPr>{VANISH}</w:rPr></w:style>
<w:style w:type="paragraph" w:styleId="Derived"><w:basedOn w:val="Note"/></w:style>
<w:style w:type="table" w:styleId="Key"><w:rPr>{VANISH}</w:rPr></w:style>"""
OPEN_STYLES = """<style t:name="Quiet"><text-properties t:display="none"/></style><style t:name="Derived" t:parent-style-name="Quiet"/>
<style t:name="Sheet"><table-properties t:display="false"/></style><style t:name="Slide"><drawing-page-properties t:visibility="hidden"/></style>"""
SHOWN_SHEET = f"<sheetData><row>{text_cell('A1', 'visible')}</row></sheetData>"
SECRET_SHEET = SHOWN_SHEET.replace("visible", "secret")
SHAPE = "<sp><nvSpPr><cNvPr {}/></nvSpPr><txBody><p><r><t>{}</t></r></p></txBody></sp>"
OPEN_ROW = "<table-row {}><table-cell><p>{}</p></table-cell></table-row>"


def word(body, **more):
    return office.docx(paragraph("visible") + body, WORD_STYLES, **more)


def open_text(body):
    return office.opendocument(f"<p>visible</p>{body}", OPEN_STYLES)


def old_word(style, properties):
    return compound.doc([(0, [("visible words.", b"")]), (style, [("secret", properties)])])


def old_sheet(change):
    return office.xls([["visible"], ["", "secret"]], change)


def hide_old_sheet(book, sheet):
    sheet.visibility = 2
    book.add_sheet("Other").write(0, 0, "visible")


def pdf_with_hidden_parts():
    with pymupdf.open() as document:
        page = document.new_page()
        page.insert_text((72, 72), "visible")
        page.insert_text((72, 99), "secret", oc=document.add_ocg("Answers", on=False))
        page.add_text_annot((72, 130), "secret").set_flags(pymupdf.PDF_ANNOT_IS_HIDDEN)
        field = pymupdf.Widget()
        field.field_type, field.field_name, field.field_value = pymupdf.PDF_WIDGET_TYPE_TEXT, "f", "secret"
        field.rect, field.field_display = pymupdf.Rect(150, 60, 250, 80), 1
        page.add_widget(field)
        return document.tobytes()


FILES = {
    "run.docx": word(paragraph(run("secret", VANISH))),
    "character style.docx": word(paragraph(run("secret", '<w:rStyle w:val="Quiet"/>'))),
    "inherited style.docx": word(paragraph("secret", "Derived")),
    "table style.docx": word(f'<w:tbl><w:tblPr><w:tblStyle w:val="Key"/></w:tblPr><w:tr><w:tc>{paragraph("secret")}</w:tc></w:tr></w:tbl>'),
    "row.docx": word(f"<w:tbl><w:tr><w:trPr><w:hidden/></w:trPr><w:tc>{paragraph('secret')}</w:tc></w:tr></w:tbl>"),
    "text box.docx": word(paragraph(f"<w:r><w:rPr>{VANISH}</w:rPr><w:pict><w:txbxContent>{paragraph('secret')}</w:txbxContent></w:pict></w:r>")),
    "footnote of hidden text.docx": word(
        paragraph(f'<w:r><w:rPr>{VANISH}</w:rPr><w:footnoteReference w:id="2"/></w:r>'),
        related=[("footnotes", "f.xml")],
        parts={"word/f.xml": f'<w:footnotes {samples.WORD}><w:footnote w:id="2">{paragraph("secret")}</w:footnote></w:footnotes>'},
    ),
    "header.docx": word("", related=[("header", "h.xml")], parts={"word/h.xml": f"<w:hdr {samples.WORD}>{paragraph('secret', 'Note')}</w:hdr>"}),
    "run.doc": old_word(0, compound.VANISH),
    "character style.doc": old_word(0, compound.HIDING_CHARACTER_STYLE),
    "inherited style.doc": old_word(compound.DERIVED_STYLE, b""),
    "group.rtf": rb"{\rtf1 {\v secret{\footnote secret}} visible}",
    "switch.rtf": rb"{\rtf1 \v secret \v0 visible \v secret\plain .}",
    "style.rtf": rb"{\rtf1{\stylesheet{\s0 Normal;}{\*\cs15\v Quiet;}}{\cs15 secret}\s0 visible}",
    "style.odt": open_text('<p>a <span t:style-name="Derived">secret</span> b</p>'),
    "section.odt": open_text('<section t:display="none"><p>secret</p></section>'),
    "fields.odt": open_text('<p><hidden-text t:is-hidden="true">secret</hidden-text></p><p><hidden-paragraph t:is-hidden="true"/>secret</p>'),
    "very hidden sheet.xlsx": office.xlsx({'name="A"': SHOWN_SHEET, 'name="B" state="veryHidden"': SECRET_SHEET}),
    "hidden sheet and its comment.xlsx": office.xlsx(
        {'name="A"': SHOWN_SHEET, 'name="B" state="hidden"': SECRET_SHEET},
        parts={"xl/worksheets/_rels/1.xml.rels": samples.relations(("comments", "../comments1.xml")), "xl/comments1.xml": '<comments><comment ref="A1"><text>secret</text></comment></comments>'},
    ),
    "row and column.xlsx": office.xlsx({'name="A"': f'<cols><col min="2" max="2" hidden="1"/></cols><sheetData><row>{text_cell("A1", "visible")}{text_cell("B1", "secret")}</row><row hidden="1">{text_cell("A2", "secret")}</row></sheetData>'}),
    "empty format.xlsx": office.xlsx({'name="A"': SHOWN_SHEET, 'name="B"': SECRET_SHEET.replace("<c ", '<c s="1" ')}, [";;;"]),
    "sheet.xlsb": office.xlsb([["visible"]], [["secret"]]),
    "row.xlsb": office.xlsb([[], [], ["", "visible"], ["", "secret"]], row_flags={3: 0x1000}),
    "column.xlsb": office.xlsb([[], ["", "", "secret", "visible"]], column_flags={2: 1}),
    "empty format.xlsb": office.xlsb([[], ["", "visible", "secret"]], blank=["secret"]),
    "folded.xlsb": office.xlsb([["visible"]], row_flags={0: 0x1100}, column_flags={0: 0x101}),
    "sheet.xls": old_sheet(hide_old_sheet),
    "row.xls": old_sheet(lambda book, sheet: setattr(sheet.row(1), "hidden", True)),
    "column.xls": old_sheet(lambda book, sheet: setattr(sheet.col(1), "hidden", True)),
    "sheet and row.ods": office.opendocument(
        f'<table t:name="A">{OPEN_ROW.format("", "visible")}' + OPEN_ROW.format('t:visibility="collapse"', "secret") + f'</table><table t:name="B" t:style-name="Sheet">{OPEN_ROW.format("", "secret")}</table>',
        OPEN_STYLES,
    ),
    "slide and shape.pptx": office.pptx("<sld>" + SHAPE.format("", "visible") + SHAPE.format('hidden="1"', "secret") + "</sld>", f'<sld show="0">{SHAPE.format("", "secret")}</sld>'),
    "slide.ppt": compound.ppt([("One", "visible", False), ("Two", "secret", True)]),
    "slide.odp": office.opendocument('<page><p>visible</p></page><page t:style-name="Slide"><p>secret</p></page>', OPEN_STYLES),
    "attribute.html": '<p>visible</p><div hidden="hidden">secret, and by far the longer part of this page</div>',
    "style.html": '<p>visible <span style="color:red; DISPLAY : none">secret</span></p><script></script>',
    "style sheet.html": '<style>p.quiet, #key {display:none}</style><p>visible</p><p class="a quiet">secret</p><b id="key">secret</b>',
    "preview.eml": 'From: a@example.org\nTo: b@example.org\nContent-Type: text/html\n\n<div style="display:none">secret</div>visible',
    "chapter.epub": samples.book([("One", 'visible <span hidden="">secret</span>')]),
    "entry.rss": '<rss><channel><item><title>A</title><description>visible &lt;p hidden>secret&lt;/p></description></item></channel></rss>',
    "deleted.mbox": samples.mailbox(b"X-Mozilla-Status: 0009\n" + samples.mail(1, "a", "secret"), b"X-Mozilla-Status: 0001\n" + samples.mail(2, "b", "visible")),
    "layer, comment and field.pdf": pdf_with_hidden_parts(),
}  # fmt: skip


@pytest.mark.parametrize("name", FILES)
def test_hidden_text_is_left_out(name):
    text = text_of(name, FILES[name])
    assert "visible" in text
    assert "secret" not in text


@pytest.mark.parametrize("name", ["inherited style.docx", "very hidden sheet.xlsx"])
def test_hidden_text_cannot_be_found_or_read(name, node, folder):
    search = passages(node, folder, name, FILES[name])
    assert len(search("visible")) == 1
    assert not search('"secret"')
    assert "secret" not in node.get(f"/docs/{name}").text


def test_a_hidden_slide_gives_no_title():
    (found,) = read("a.ppt", compound.ppt([("secret", "x", True), ("Two", "visible", False)]))
    assert "secret" not in repr(found)


def test_a_run_can_undo_the_hiding_of_its_style():
    shown_again = paragraph(run("again", '<w:vanish w:val="0"/>'), "Note")
    assert text_of("a.docx", word(shown_again)) == "visible again"


@pytest.mark.parametrize(
    ("row", "after"),
    [('hidden="1" outlineLevel="1"', ""), ('hidden="1"', '<autoFilter><filterColumn colId="0"/></autoFilter>')],
    ids=["folded", "filtered"],
)
def test_rows_that_are_only_folded_or_filtered_are_read(row, after):
    sheet = f"<sheetData><row {row}>{text_cell('A1', 'still here')}</row></sheetData>{after}"
    assert text_of("a.xlsx", office.xlsx({'name="A"': sheet})) == "still here"


@pytest.mark.parametrize(
    "page",
    [
        "<script></script><div hidden><article>shown later</article></div>",
        '<style>.a{display:none} @media(max-width:9em){.a{display:block}}</style><p class="a">shown later</p>',
        '<style>@media print{.a{display:none}}</style><p class="a">shown later</p>',
    ],
)
def test_what_a_script_or_a_screen_reveals_is_read(page):
    assert text_of("a.html", page) == "shown later"


def test_slides_after_a_hidden_one_keep_their_numbers():
    (found,) = read("a.pptx", office.pptx('<sld show="0"/>', f"<sld>{SHAPE.format('', 'second')}</sld>"))
    assert [section.page for section in found.sections] == [2]


def black_annotation(page, box):
    annotation = page.add_rect_annot(box)
    annotation.set_colors(stroke=(0, 0, 0), fill=(0, 0, 0))
    annotation.update()


BLACKING = {
    "drawn over": lambda page, box: page.draw_rect(box, fill=(0, 0, 0)),
    "black highlighting": lambda page, box: page.draw_rect(box, fill=(0, 0, 0), overlay=False),
    "annotation": black_annotation,
}


@pytest.mark.parametrize("rotation", [0, 90])
@pytest.mark.parametrize("black_out", BLACKING.values(), ids=BLACKING)
def test_words_that_are_blacked_out_in_a_pdf_are_left_out_and_their_neighbours_stay(black_out, rotation):
    document = pymupdf.open()
    page = document.new_page()
    page.insert_text(
        (72, 100), "The line above is long enough\nIt was name:secret who paid\nThe line below is long too"
    )
    page.draw_rect((60, 200, 400, 240), fill=(0, 0, 0))
    page.insert_text((72, 225), "A white heading", color=(1, 1, 1))
    black_out(page, page.search_for("secret")[0])
    page.set_rotation(rotation)
    words = "The line above is long enough It was name: who paid The line below is long too A white heading"
    assert sorted(text_of("a.pdf", document.tobytes()).split()) == sorted(words.split())


@pytest.mark.parametrize("rotation", [0, 90])
@pytest.mark.parametrize("white", [(1,), (1, 1, 1), (0, 0, 0, 0)])
@pytest.mark.parametrize("is_in_form", [False, True])
def test_a_pdfs_white_words_are_left_out_only_where_the_page_is_bare(white, rotation, is_in_form):
    document = pymupdf.open()
    page = document.new_page()
    page.insert_text((72, 100), "above above above\nleft              right\nbelow below below")
    page.insert_text((92, 115), "secret", color=white)
    page.insert_text((72, 160), "secret and tiny", color=white, fontsize=1)
    page.draw_rect((60, 200, 400, 240), fill=(0.8, 0.9, 1))
    page.insert_text((72, 225), "banner", color=white)
    page.insert_text((72, 270), "outlined", fill=white, color=(0, 0, 0), render_mode=2)
    page.insert_text((72, 300), "invisible", color=white, render_mode=3)
    scan = pymupdf.Pixmap(pymupdf.csGRAY, (0, 0, 8, 8))
    scan.clear_with(255)
    page.insert_text((72, 350), "recognised", color=white)
    page.insert_image((60, 320, 160, 420), pixmap=scan)
    if is_in_form:
        inner, document = document, pymupdf.open()
        (page := document.new_page()).show_pdf_page(page.rect, inner)
    page.set_rotation(rotation)
    words = "above above above left right below below below banner outlined invisible recognised"
    assert sorted(text_of("a.pdf", document.tobytes()).split()) == sorted(words.split())


WHITE, SHADED = '<w:color w:val="FFFFFF"/>', '<w:shd w:val="clear" w:fill="000080"/>'
ON_A_GROUND = {
    "highlight": office.docx(paragraph(run("shown", f'{WHITE}<w:highlight w:val="black"/>'))),
    "paragraph": office.docx(f"<w:p><w:pPr>{SHADED}</w:pPr>{run('shown', WHITE)}</w:p>"),
    "style": office.docx(
        paragraph(run("shown", WHITE), "Banner"),
        f'<w:style w:type="paragraph" w:styleId="Banner"><w:pPr>{SHADED}</w:pPr></w:style>',
    ),
    "cell": office.docx(f"<w:tbl><w:tr><w:tc>{paragraph(run('shown', WHITE))}</w:tc></w:tr></w:tbl>"),
    "shape": office.docx(paragraph("<w:r><w:pict/></w:r>") + paragraph(run("shown", WHITE))),
    "shape in the header": office.docx(
        paragraph(run("shown", WHITE)),
        related=[("header", "h.xml")],
        parts={"word/h.xml": f"<w:hdr {samples.WORD}><w:p><w:r><w:pict/></w:r></w:p></w:hdr>"},
    ),
}


def test_white_words_on_a_bare_word_page_are_left_out_and_still_part_their_neighbours():
    data = office.docx(paragraph(run("left") + run("secret", WHITE) + run("right")))
    assert text_of("a.docx", data).split() == ["left", "right"]


@pytest.mark.parametrize("data", ON_A_GROUND.values(), ids=ON_A_GROUND)
def test_white_words_that_may_have_a_ground_in_word_are_read(data):
    assert text_of("a.docx", data).split() == ["shown"]
