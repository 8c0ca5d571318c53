"""Each cell stands under its own column, and reads as it is shown."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kith.ingest.extract.sheets.number_format import shown
from tests.formats import office
from tests.formats.office import paragraph, text_cell
from tests.formats.reading import passages, read, rows_of, text_of

LEDGER = [["In", "Out", "Payee"], ["500", "", "Wages"], ["", "80", "Plumber"], ["", "", "Nobody"]]
MERGED = [["In", "Out", "Payee"], ["wide", "", "Roofer"], ["tall", "1", "A"], ["", "2", "B"]]


def markup(rows, row, cell):
    return "".join(row.replace("%", "".join(cell.replace("%", text) for text in cells)) for cells in rows)


def as_xlsx(rows, first_column=0):
    lines = ("".join(text_cell(f"{chr(65 + first_column + at)}{number}", text) for at, text in enumerate(row) if text) for number, row in enumerate(rows, 1))  # fmt: skip
    return office.xlsx({'name="A"': f"<sheetData>{''.join(f'<row>{line}</row>' for line in lines)}</sheetData>"})


def as_opendocument(rows):
    return office.opendocument(
        f"<table>{markup(rows, '<table-row>%</table-row>', '<table-cell><p>%</p></table-cell>')}</table>"
    )


def as_html(rows):
    return f"<table>{markup(rows, '<tr>%</tr>', '<td><p>%</p></td>')}</table>"


WRITERS = {
    "a.xlsx": as_xlsx,
    "from column D.xlsx": lambda rows: as_xlsx(rows, 3),
    "a.xls": office.xls,
    "a.xlsb": office.xlsb,
    "a.ods": as_opendocument,
    "a.odt": as_opendocument,
    "a.html": as_html,
    "html.xls": as_html,
    "xml.xls": lambda rows: f'<?xml version="1.0"?><Workbook xmlns="urn:schemas-microsoft-com:office:spreadsheet"><Worksheet><Table>{markup(rows, "<Row>%</Row>", "<Cell><Data>%</Data></Cell>")}</Table></Worksheet></Workbook>',
    "a.eml": lambda rows: f"To: a@example.org\nContent-Type: text/html\n\n{as_html(rows)}",
    "a.docx": lambda rows: office.docx(f"<w:tbl>{markup(rows, '<w:tr>%</w:tr>', '<w:tc>' + paragraph('%') + '</w:tc>')}</w:tbl>"),
    "a.pptx": lambda rows: office.pptx(f"<sld><tbl>{markup(rows, '<tr>%</tr>', '<tc><p><t>%</t></p></tc>')}</tbl></sld>"),
    "a.rtf": lambda rows: "{\\rtf1 " + markup(rows, "\\trowd\\intbl %\\row ", "%\\cell ") + "}",
}  # fmt: skip


@pytest.mark.parametrize("name", WRITERS)
def test_an_empty_cell_keeps_its_column(name):
    assert rows_of(name, WRITERS[name](LEDGER)) == LEDGER


@given(st.lists(st.lists(st.sampled_from(["", "x", "7"]), min_size=2, max_size=2), max_size=4))
def test_any_row_keeps_its_columns_in_every_format(rows):
    table = [LEDGER[0], *([*row, "end"] for row in rows)]
    assert [name for name, write in WRITERS.items() if rows_of(name, write(table)) != table] == []


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.html", '<table><tr><th>In<th>Out<th>Payee<tr><td colspan="2">wide<td>Roofer<tr><td rowspan="2">tall<td>1<td>A<tr><td>2<td>B</table>'),
        ("a.rtf", r"{\rtf1\trowd\cellx10\cellx20\cellx30 In\cell Out\cell Payee\cell\row\trowd\cellx20\cellx30 wide\cell Roofer\cell\row\trowd\cellx10\cellx20\cellx30 tall\cell 1\cell A\cell\row\cell 2\cell B\cell\row}"),
        ("a.docx", office.docx(f"""<w:tbl>{markup(MERGED[:1], "<w:tr>%</w:tr>", "<w:tc>" + paragraph("%") + "</w:tc>")}
<w:tr><w:tc><w:tcPr><w:gridSpan w:val="2"/></w:tcPr>{paragraph("wide")}</w:tc><w:tc>{paragraph("Roofer")}</w:tc></w:tr>
{markup(MERGED[2:3], "<w:tr>%</w:tr>", "<w:tc>" + paragraph("%") + "</w:tc>")}
<w:tr><w:trPr><w:gridBefore w:val="1"/></w:trPr><w:tc>{paragraph("2")}</w:tc><w:tc>{paragraph("B")}</w:tc></w:tr></w:tbl>""")),
    ],
    ids=lambda value: value if len(value) < 9 else "",
)  # fmt: skip
def test_a_merged_cell_moves_no_other(name, data):
    assert rows_of(name, data) == MERGED


def test_repeated_cells_of_opendocument_are_counted():
    row = '<table-row><table-cell t:number-columns-repeated="2"/><table-cell><p>Nobody</p></table-cell><table-cell t:number-columns-repeated="16000"/></table-row>'
    blank = '<table-row t:number-rows-repeated="1000000"><table-cell/></table-row>'
    head = markup(LEDGER[:1], "<table-row>%</table-row>", "<table-cell><p>%</p></table-cell>")
    assert rows_of("a.ods", office.opendocument(f"<table>{head}{row}{blank}</table>")) == [LEDGER[0], LEDGER[3]]


def test_a_bar_inside_a_cell_starts_no_column():
    assert text_of("a.html", as_html([["a|b", "c"]])) == "a\\|b | c"


def test_a_hit_shows_a_payment_under_its_header(node, folder):
    (hit,) = passages(node, folder, "a.xlsx", as_xlsx(LEDGER))("plumber")
    assert hit.heading_path[-1] == "In | Out | Payee"
    assert "\n | 80 | Plumber" in hit.snippet


@pytest.mark.parametrize(
    ("text", "header"),
    [
        (',"Paid, net",Payee\n1,2,3\n', "| Paid, net | Payee"),
        ("Report for March\n\nname;cost, net;shop\nnails;1,5;here\n", "name | cost, net | shop"),
        ("sep=;\r\na;b\r\n1;2\r\n", "a | b"),
    ],
)
def test_a_csv_header_keeps_its_columns(text, header):
    assert read("a.csv", text)[0].sections[0].headings == (header,)


def test_a_sheets_printed_header_is_read_without_its_codes():
    header = '&L&"Arial,Bold"&12Smith && Sons&RConfidential'
    sheet = f"<headerFooter><oddHeader>{header.replace('&', '&amp;')}</oddHeader><oddFooter>Page &amp;P</oddFooter></headerFooter>"
    assert text_of("a.xlsx", office.xlsx({'name="A"': sheet})) == "Smith & Sons Confidential"
    old = office.xls([], lambda book, sheet: sheet.set_header_str(header.encode()))
    assert text_of("a.xls", old) == "Smith & Sons Confidential"


def test_a_workbook_shows_its_numbers_in_their_formats():
    cells = [(0.0435, "0.00%"), (1249.5, '"£"#,##0.00'), (731, "00000"), (46455, "d mmm yyyy")]
    row = "".join(f'<c s="{style}"><v>{value}</v></c>' for style, (value, _) in enumerate(cells, 1))
    new = office.xlsx({'name="A"': f"<sheetData><row>{row}</row></sheetData>"}, [code for _, code in cells])
    assert text_of("a.xlsx", new) == "4.35% | £1,249.50 | 00731 | 9 Mar 2027"
    assert text_of("a.xls", office.xls([cells])) == "4.35% | £1,249.50 | 00731 | 9 Mar 2027"


@pytest.mark.parametrize(
    ("code", "value", "text"),
    [
        ("General", 0.1 + 0.2, "0.3"),
        ("General", 1234567890123.0, "1234567890123"),
        ('General" kg"', 5.5, "5.5 kg"),
        ("0.00", 2.675, "2.68"),
        ("0.00", -0.001, "0.00"),
        ("0.0#", 2, "2.0"),
        ('"$"#,##0', -4000, "-$4,000"),
        ("[$€-407] #,##0.00;[Red]-#,##0.00", 12.5, "€ 12.50"),
        ('_($* #,##0.00_);_($* (#,##0.00);_($* "-"??_);_(@_)', -5, "$(5.00)"),
        ('_($* #,##0.00_);_($* (#,##0.00);_($* "-"??_);_(@_)', 0, "$-"),
        ("[<=9999999]###-####;(###) ###-####", 5551234567, "(555) 123-4567"),
        ('0.0,,"M"', 1234567, "1.2M"),
        ("0.00E+00", 12345, "1.23E+04"),
        ("##0.0E+0", 12345, "12.3E+3"),
        ("# ?/?", 1.5, "1 1/2"),
        ("?/8", 0.375, "3/8"),
        ('"No. "@', "abc", "No. abc"),
        ("dddd, mmmm d, yyyy", 46455, "Tuesday, March 9, 2027"),
        ("yyyy-mm-dd hh:mm", 46455.5, "2027-03-09 12:00"),
        ("[$-F800]dddd, mmmm dd, yyyy", 46455, "2027-03-09"),
        ("h:mm AM/PM", 0.75, "6:00 PM"),
        ("[h]:mm", 1.5, "36:00"),
        ("mm:ss.0", 0.0012, "01:43.7"),
        ("yyyy", -1, "-1"),
    ],
)
def test_number_formats(code, value, text):
    assert shown(value, code) == text


@given(
    st.floats(),
    st.lists(st.sampled_from([*'0#?.,;%/@E+- "\\ymdhs8', "[h]", "[>1]", "E+", "AM/PM", "General"]), max_size=12),
)
def test_no_number_format_costs_the_workbook(value, tokens):
    assert isinstance(shown(value, "".join(tokens)), str)
