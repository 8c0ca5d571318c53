"""Small files of each format, made here so that no one else's are needed."""

import io
import zipfile
from email.message import EmailMessage

import docx
import pymupdf
from ebooklib import epub
from lxml import etree

RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
WORD = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'


def zipped(parts):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return data.getvalue()


def relations(*targets):
    links = "".join(
        f'<Relationship Id="r{at}" Type="{RELATIONS}/{kind}" Target="{part}"/>'
        for at, (kind, part) in enumerate(targets)
    )
    return (
        f'<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">{links}</Relationships>'
    )


def pdf(pages, outline=(), **saving):
    """Each page is a list of (x, y, text)."""
    with pymupdf.open() as document:
        for texts in pages:
            page = document.new_page()
            for x, y, text in texts:
                page.insert_text((x, y), text, fontsize=10)
        document.set_toc(list(outline))
        document.set_metadata({"title": "Field report", "author": "A. Surveyor"})
        return document.tobytes(**saving)


def word(paragraphs=("Opening words.",)):
    document, data = docx.Document(), io.BytesIO()
    document.core_properties.title = "Minutes"
    document.add_heading("Budget", 1)
    for text in paragraphs:
        paragraph = document.add_paragraph(text)
    document.add_comment(paragraph.runs, "a margin remark")
    for markup in (
        f"<w:ins {WORD}><w:r><w:t> inserted words</w:t></w:r></w:ins>",
        f"<w:del {WORD}><w:r><w:delText>struck words</w:delText></w:r></w:del>",
        f"<w:r {WORD}><w:pict><w:txbxContent><w:p><w:r><w:t>boxed words</w:t></w:r></w:p></w:txbxContent></w:pict></w:r>",
    ):
        paragraph._p.append(etree.fromstring(markup))
    cells = document.add_table(1, 2).rows[0].cells
    cells[0].text, cells[1].text = "rent", "900"
    document.sections[0].header.paragraphs[0].text = "running head"
    document.save(data)
    with zipfile.ZipFile(data) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    link = f'<Relationship Id="f" Type="{RELATIONS}/footnotes" Target="footnotes.xml"/></Relationships>'.encode()
    parts["word/_rels/document.xml.rels"] = parts["word/_rels/document.xml.rels"].replace(b"</Relationships>", link)
    parts["word/footnotes.xml"] = (
        f"<w:footnotes {WORD}><w:footnote><w:p><w:r><w:t>small print</w:t></w:r></w:p></w:footnote></w:footnotes>"
    )
    return zipped(parts)


def slides():
    def shape(text, kind="body"):
        return f'<sp><nvSpPr><ph type="{kind}"/></nvSpPr><txBody><p><r><t>{text}</t></r></p></txBody></sp>'

    return zipped(
        {
            "_rels/.rels": relations(("officeDocument", "ppt/p.xml")),
            "ppt/p.xml": f'<p xmlns:r="{RELATIONS}"><sldIdLst><sldId r:id="r1"/><sldId r:id="r0"/></sldIdLst></p>',
            "ppt/_rels/p.xml.rels": relations(("slide", "a.xml"), ("slide", "b.xml")),
            "ppt/b.xml": f"<sld>{shape('Welcome', 'title')}{shape('first words')}</sld>",
            "ppt/a.xml": f"<sld>{shape('Plans', 'title')}<grpSp>{shape('grouped words')}</grpSp></sld>",
            "ppt/_rels/a.xml.rels": relations(("notesSlide", "n.xml")),
            "ppt/n.xml": f"<notes>{shape('spoken words')}</notes>",
        }
    )


def workbook(sheets):
    def cell(value):
        return f'<c t="inlineStr"><is><t>{value}</t></is></c>' if isinstance(value, str) else f"<c><v>{value}</v></c>"

    names = "".join(f'<sheet name="{name}" sheetId="{at + 1}" r:id="r{at}"/>' for at, name in enumerate(sheets))
    parts = {
        f"xl/worksheets/s{at}.xml": f"<worksheet><sheetData>{''.join('<row>' + ''.join(map(cell, row)) + '</row>' for row in rows)}</sheetData></worksheet>"
        for at, rows in enumerate(sheets.values())
    }
    return zipped(
        {
            "_rels/.rels": relations(("officeDocument", "xl/workbook.xml")),
            "xl/workbook.xml": f'<workbook xmlns:r="{RELATIONS}"><sheets>{names}</sheets></workbook>',
            "xl/_rels/workbook.xml.rels": relations(*(("worksheet", name[3:]) for name in parts)),
            **parts,
        }
    )


def book(chapters):
    written, data = epub.EpubBook(), io.BytesIO()
    written.set_title("Voyages")
    written.add_author("A. Sailor")
    items = [
        epub.EpubHtml(title=title, file_name=f"{len(chapters) - at}.xhtml", content=f"<p>{text}</p>")
        for at, (title, text) in enumerate(chapters)
    ]
    for item in [*reversed(items), epub.EpubNcx()]:
        written.add_item(item)
    written.toc = written.spine = items
    epub.write_epub(data, written)
    return data.getvalue()


def mail(number, subject, body, attachment=None):
    message = EmailMessage()
    message["From"], message["Subject"], message["Message-ID"] = (
        "Zoë <zoe@example.org>",
        subject,
        f"<{number}@example.org>",
    )
    message["Date"] = "Tue, 14 Apr 2026 10:00:00 +0000"
    message.set_content(body)
    if attachment:
        message.add_attachment(attachment[1], "application", "octet-stream", filename=attachment[0])
    return message.as_bytes()


def mailbox(*messages):
    return b"".join(b"From zoe@example.org Tue Apr 14 10:00:00 2026\n" + message + b"\n" for message in messages)


def calendar(*events):
    return "BEGIN:VCALENDAR\n" + "".join(f"BEGIN:VEVENT\n{event}\nEND:VEVENT\n" for event in events) + "END:VCALENDAR\n"
