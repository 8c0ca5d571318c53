import pytest
from hypothesis import given
from hypothesis import strategies as st

from kith import Node
from kith.errors import BadInputError
from tests.homes import paths, write_files

EXACT = {
    "c++": ("We wrote it in C++ last year.", "The C language, and C again: c is small. Vitamin C."),
    "real-time": ("A real-time kernel.", "Real estate takes time, real time, in real life."),
    "2026.4.10": ("Released as 2026.4.10 today.", "In 2026, 4 of 10 versions: 2026.4.1 and 2026.4.100."),
    "src/lib/x.py": ("See src/lib/x.py for it.", "The src folder has a lib with x and py files: src/lib/y.py."),
    "ada@example.org": ("Write to ada@example.org soon.", "Ada gave an example of an org: bob@example.org."),
    "snake_case": ("Name it in snake_case please.", "A snake in a case. The snake case was closed."),
    "NOT": ("The NOT gate inverts.", "It is not so, not at all, not ever."),
}
OTHERS = {
    "pasta.md": "# Dinner\n\nBoil the spaghetti, then toss it with garlic and oil.",
    "run.md": "She was running marathons in Berlin.",
    "phrase.md": "The quick brown fox jumps.",
    "shuffled.md": "The brown dog is quick, the fox is not. Quickly browned foxes.",
    "de.md": "Die Straße führt über die Brücke.",
    "ru.md": "Мы читали интересные книги в библиотеке.",
    "zh.md": "我们在北京大学学习中文。",
    "long.md": "".join(f"## Otters {number}\n\nOtters swim. Otters dive.\n\n" for number in range(300)),
    "short.md": "Yesterday by the river, among many other animals, we saw otters swim.",
    "lines.md": "# Manual\n\n" + "Filler line.\n" * 20 + "Reset the thermostat here.\n" + "Filler line.\n" * 20,
}


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    files = {
        f"{kind}{at}.md": text for at, pair in enumerate(EXACT.values()) for kind, text in zip("ab", pair, strict=True)
    }
    with Node(tmp_path_factory.mktemp("corpus")) as node:
        node.add(write_files(tmp_path_factory.mktemp("files") / "d", files | OTHERS))
        yield node


@pytest.mark.parametrize("mode", ["hybrid", "keyword"])
@pytest.mark.parametrize("query", EXACT)
def test_an_identifier_finds_the_passage_that_spells_it_first(corpus, query, mode):
    assert corpus.search(query, mode=mode).citations[0].snippet == EXACT[query][0]


@pytest.mark.parametrize(
    ("query", "mode", "name"),
    [
        ("who runs a marathon on the moon?", "keyword", "run"),
        ("italian noodle recipe", "semantic", "pasta"),
        ("italian noodle recipe", "hybrid", "pasta"),
        ("STRASSE brucke", "hybrid", "de"),
        ("книга библиотека", "hybrid", "ru"),
        ("北京", "hybrid", "zh"),
        ("ｓｐａｇｈｅｔｔｉ", "keyword", "pasta"),
    ],
)
def test_plain_questions_work_in_any_script(corpus, query, mode, name):
    assert paths(corpus.search(query, mode=mode))[0] == f"/d/{name}.md"


@pytest.mark.parametrize("mode", ["hybrid", "keyword", "semantic"])
def test_phrases_are_required_and_exclusions_hold_in_every_mode(corpus, mode):
    assert paths(corpus.search("“quick brown fox”", mode=mode)) == ["/d/phrase.md"]
    found = paths(corpus.search("quick fox -jumps", mode=mode))
    assert found[0] == "/d/shuffled.md"
    assert "/d/phrase.md" not in found


@pytest.mark.parametrize(
    ("query", "shouted", "plain"),
    [
        (
            "IT budget",
            "The IT budget covers laptops, licences and the help desk.",
            "The budget: it is a budget, it is.",
        ),
        ("NOT gate", "A NOT gate inverts the signal that reaches its one input.", "The gate is not a gate, not now."),
        ("WHO report", "The WHO report lists vaccines for every country.", "A report on who would report, and who."),
        ("US taxes", "Filing US taxes from abroad takes three more forms.", "Taxes, taxes: they cost us, all of us."),
    ],
)
def test_a_stop_word_in_capitals_counts_beside_other_words(node, query, shouted, plain):
    node.put("/1.md", shouted)
    node.put("/2.md", plain)
    hits = node.search(query, explain=True).citations
    assert hits[0].snippet == shouted
    assert list(hits[0].explanation.terms.values())[:2] == [1, 1]
    assert list(hits[1].explanation.terms.values())[:2] == [0, 2]


def test_a_fault_in_kith_is_raised_and_not_called_damage(node, monkeypatch):
    def broken(*arguments):
        raise TypeError("a fault in kith")

    node.put("/a.md", "tea")
    monkeypatch.setattr("kith.search.respondent.nominate", broken)
    with pytest.raises(TypeError, match="a fault in kith"):
        node.search("tea")


def test_in_a_sentence_quotes_are_only_punctuation(corpus):
    assert paths(corpus.search('Who was running "long races" in Berlin?'))[0] == "/d/run.md"
    assert paths(corpus.search('"long races" Berlin')) == []


def test_no_query_is_a_syntax_error(corpus):
    @given(
        st.lists(
            st.sampled_from(['"', "-", "*", "(", "NEAR", "AND", ":", "^", "'", "\\u00", " ", "\0", "\ud800"])
            | st.text(max_size=4),
            max_size=9,
        )
    )
    def check(parts):
        assert len(corpus.search("fox " + "".join(parts), excerpts=True, explain=True).citations) <= 10

    check()
    for bad in ("", "  ", "x" * 10_001):
        with pytest.raises(BadInputError):
            corpus.search(bad)


def test_one_long_document_does_not_crowd_out_the_others(corpus):
    assert "/d/short.md" in paths(corpus.search("otters swim"))[:4]


def test_the_excerpt_is_the_matching_line_not_the_chunks_beginning(corpus):
    lines = corpus.search("resetting thermostats", excerpts=True).citations[0].excerpt
    assert (lines[0].number, lines[0].parts[1::2]) == (23, ("Reset", "thermostat"))


@pytest.mark.parametrize(("query", "marked"), [("北京大学", ("北京大学",)), ("c++", ("C++",)), ("brucke", ("Brücke",))])
def test_matches_are_marked_in_any_script(corpus, query, marked):
    hit = corpus.search(query, excerpts=True).citations[0]
    assert hit.excerpt[0].parts[1::2] == marked
    assert "".join(hit.excerpt[0].parts) == hit.snippet


def test_a_query_that_matches_nothing_well_says_so(corpus):
    assert corpus.search("insulin dosage for diabetic patients").weak
    assert not corpus.search("italian noodle recipe").weak
    assert not corpus.search("marathon").weak


def test_the_explanation_adds_up_to_the_score(corpus):
    for hit in corpus.search("otters real-time", explain=True, rerank=True).citations:
        why = hit.explanation
        fused = (
            ((why.weight * why.meaning + why.keyword_share) / (why.weight + 1) + why.literal + why.feedback)
            * why.trust
            * why.repeat
        )
        assert hit.score.fused == pytest.approx(fused + why.rerank, abs=0.002)


def test_a_script_that_the_model_does_not_know_gives_it_no_say(corpus):
    assert corpus.search("интересные книги", explain=True).citations[0].explanation.weight == 0
    assert paths(corpus.search("интересные книги")) == paths(corpus.search("интересные книги", mode="keyword"))
