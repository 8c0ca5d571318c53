"""Office and OpenDocument files with the XML that a test gives."""

import io
import struct

import xlwt

from tests.ingest.samples import RELATIONS, WORD, relations, zipped

OPEN = 'xmlns="o" xmlns:t="t"'


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def paragraph(content, style=""):
    styled = f'<w:pPr><w:pStyle w:val="{style}"/></w:pPr>' if style else ""
    return f"<w:p>{styled}{content if content.startswith('<') else run(content)}</w:p>"


def docx(body, styles="", related=(), parts=None, namespace=WORD):
    """With no list of content types, which Word needs and the released reader did not."""
    return zipped(
        {
            "_rels/.rels": relations(("officeDocument", "word/document.xml")),
            "word/document.xml": f'<w:document {namespace} xmlns:r="{RELATIONS}"><w:body>{body}</w:body></w:document>',
            "word/styles.xml": f"<w:styles {namespace}>{styles}</w:styles>",
            "word/_rels/document.xml.rels": relations(*related, ("styles", "styles.xml")),
            **(parts or {}),
        }
    )


def pptx(*slides):
    listed = "".join(f'<sldId r:id="r{at}"/>' for at in range(len(slides)))
    return zipped(
        {
            "_rels/.rels": relations(("officeDocument", "ppt/p.xml")),
            "ppt/p.xml": f'<p xmlns:r="{RELATIONS}"><sldIdLst>{listed}</sldIdLst></p>',
            "ppt/_rels/p.xml.rels": relations(*(("slide", f"{at}.xml") for at in range(len(slides)))),
            **{f"ppt/{at}.xml": slide for at, slide in enumerate(slides)},
        }
    )


def text_cell(place, text):
    return f'<c r="{place}" t="inlineStr"><is><t>{text}</t></is></c>'


def xlsx(sheets, codes=(), parts=None):
    """Each sheet is its XML, by its name and further attributes. Style N has the Nth number format, from 1."""
    listed = "".join(f'<sheet {named} sheetId="{at + 1}" r:id="r{at}"/>' for at, named in enumerate(sheets))
    formats = "".join(f"<numFmt numFmtId='{164 + at}' formatCode='{code}'/>" for at, code in enumerate(codes))
    styles = "".join(f'<xf numFmtId="{id}"/>' for id in (0, *range(164, 164 + len(codes))))
    return zipped(
        {
            "_rels/.rels": relations(("officeDocument", "xl/workbook.xml")),
            "xl/workbook.xml": f'<workbook xmlns:r="{RELATIONS}"><sheets>{listed}</sheets></workbook>',
            "xl/_rels/workbook.xml.rels": relations(
                *(("worksheet", f"worksheets/{at}.xml") for at in range(len(sheets)))
            ),
            "xl/styles.xml": f"<styleSheet><numFmts>{formats}</numFmts><cellXfs>{styles}</cellXfs></styleSheet>",
            **{f"xl/worksheets/{at}.xml": f"<worksheet>{xml}</worksheet>" for at, xml in enumerate(sheets.values())},
            **(parts or {}),
        }
    )


def xls(rows, change=None):
    """A cell is a value, or a value and its number format."""
    book, data = xlwt.Workbook(), io.BytesIO()
    sheet = book.add_sheet("Sheet")
    for at, row in enumerate(rows):
        for column, cell in enumerate(row):
            value, code = cell if isinstance(cell, tuple) else (cell, "General")
            sheet.write(at, column, value, xlwt.easyxf(num_format_str=code))
    if change:
        change(book, sheet)
    book.save(data)
    return data.getvalue()


def xlsb(rows, hidden_rows=(), row_flags=None, column_flags=None, blank=()):
    """The hidden rows go on a second sheet, which is very hidden. The `blank` values get the format `;;;`."""

    def record(kind, body=b""):
        return (bytes([kind]) if kind < 128 else bytes([kind & 127 | 128, kind >> 7])) + bytes([len(body)]) + body

    def text(words):
        return struct.pack("<I", len(words)) + words.encode("utf-16-le")

    def sheet(rows):
        data = record(129) + record(148, struct.pack("<4I", 0, len(rows), 0, 3)) + record(390)
        for column, flags in (column_flags or {}).items():
            data += record(60, struct.pack("<4IH", column, column, 2000, 0, flags))
        data += record(391) + record(145)
        for at, row in enumerate(rows):
            data += record(0, struct.pack("<I6xH5x", at, (row_flags or {}).get(at, 0)))
            data += b"".join(
                record(6, struct.pack("<II", column, cell in blank) + text(cell))
                for column, cell in enumerate(row)
                if cell
            )
        return data + record(146)

    listed = b"".join(
        record(156, struct.pack("<II", 2 * at, at + 1) + text(f"r{at}") + text(f"S{at}")) for at in (0, 1)
    )
    formats = record(615, struct.pack("<I", 1)) + record(44, struct.pack("<H", 164) + text(";;;")) + record(616)
    styles = b"".join(record(47, struct.pack("<2xH12x", format)) for format in (0, 164))
    return zipped(
        {
            "xl/styles.bin": formats + record(617, struct.pack("<I", 2)) + styles + record(618),
            "_rels/.rels": relations(("officeDocument", "xl/workbook.bin")),
            "xl/workbook.bin": listed + record(144) + record(132),
            "xl/_rels/workbook.bin.rels": relations(
                ("worksheet", "worksheets/0.bin"), ("worksheet", "worksheets/1.bin"), ("styles", "styles.bin")
            ),
            "xl/worksheets/0.bin": sheet(rows),
            "xl/worksheets/1.bin": sheet(hidden_rows),
        }
    )


def opendocument(body, styles=""):
    return zipped({"content.xml": f"<d {OPEN}><automatic-styles>{styles}</automatic-styles><body>{body}</body></d>"})
