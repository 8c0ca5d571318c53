from hypothesis import given
from hypothesis import strategies as st

from kith.ingest.extract.markdown import read_markdown
from kith.ingest.pipeline.chunking import MOST_BYTES, cut_chunks
from kith.models.loading import load_embedder
from kith.models.names import DEFAULT_MODEL
from tests.homes import write_files

PIECES = st.sampled_from(
    [
        "# Title\n",
        "## Größe\n",
        "\n",
        "```\n",
        "| a | b |\n",
        "---\n",
        "plain words. " * 60,
        "日本語。" * 200,
        "x" * 5000,
        "😀" * 400,
        "Setext\n===\n",
    ]
)
DOCUMENTS = st.builds(
    lambda mark, parts, ending: (mark + "".join(parts).replace("\n", ending)).encode(),
    st.sampled_from(["", "\ufeff"]),
    st.lists(PIECES | st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=40), max_size=25),
    st.sampled_from(["\n", "\r\n"]),
)


def chunks_of(text):
    text = text.encode()
    return [
        (cut.headings, text[cut.start : cut.end].decode()) for cut in cut_chunks(text, read_markdown(text).sections)
    ]


@given(DOCUMENTS)
def test_chunks_cover_all_the_text_in_order_with_true_lines(text):
    end = 0
    for cut in cut_chunks(text, read_markdown(text).sections):
        assert cut.start >= end
        assert not text[end : cut.start].strip()
        assert text[cut.start : cut.end].decode()
        assert cut.end - cut.start <= MOST_BYTES
        assert cut.first_line == text.count(b"\n", 0, cut.start) + 1
        end = cut.end
    assert not text[end:].strip()


def test_a_citation_is_the_files_own_bytes(node, folder):
    @given(DOCUMENTS)
    def check(text):
        text = write_files(folder, {"a.md": text + b"\n\nneedle\n"}).joinpath("a.md").read_bytes()
        node.add(folder)
        assert node.get("/docs/a.md").text.encode() == text
        hit = node.search("needle").citations[0]
        assert text[hit.span.start : hit.span.end] == hit.snippet.encode()
        assert hit.snippet in node.get("/docs/a.md", lines=f"{hit.lines.start}:{hit.lines.end}").text

    check()


def test_chunks_follow_headings_but_not_comments_in_code():
    text = "# A\n\nintro\n\n## B\n\n```sh\n# not a heading\n\nls\n```\n\nC\n-\n\nD\n--\n\nend\n"
    assert [headings for headings, _ in chunks_of(text)] == [("A",), ("A", "B"), ("A", "C"), ("A", "D")]


def test_a_code_block_or_table_that_fits_is_not_cut():
    code, table = "```\n" + "a = b\n\n" * 40 + "```", "| x | y |\n" * 30
    found = [text for _, text in chunks_of(f"{'Some words here. ' * 60}\n\n{code}\n\n{'More words. ' * 80}\n\n{table}")]
    assert any(code in text for text in found)
    assert any(table.strip() in text for text in found)


def test_chunks_of_prose_code_and_tables_fit_the_models_window():
    encoder = load_embedder(DEFAULT_MODEL).encoder
    for unit in ("The committee met on Tuesday. ", "let x = f(&y[0])?;\n", "| 12.5 | n/a | yes |\n"):
        assert max(len(encoder.tokenize(text)) for _, text in chunks_of(unit * 900)) <= 512
