"""Finding the one thing that a person half remembers."""

import random
import tarfile
from pathlib import Path

import apsw
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kith import Node
from kith.errors import BadInputError
from kith.store.sqlite.migrations import downgrade
from tests.homes import Home, paths, write_files


def sections(*bodies):
    return "".join(f"## Part {number}\n\n{body}\n\n" for number, body in enumerate(bodies))


FILES = {
    "roof-repair.md": "Call the builder before the autumn storms.",
    "index.md": "See roof-repair.md for the roof repair. The roof repair is urgent: [roof repair](roof-repair.md).",
    "n17.md": "---\ntitle: Winter Timetable\naliases: [Bus times]\n---\nThe first one leaves at six.",
    "gossip.md": "The winter timetable changed, so bus times changed. Bus times in the winter timetable are bad.",
    "taxes/2024/receipt.md": "Paid in full.",
    "taxes/2025/receipt.md": "Paid in part.",
    "holiday/IMG_2041.md": "Sand.",
    "row.md": "Among much else that was said at dinner, she thought that it was time to sell the old boat at last.",
    "boats.md": "Boat, old boat. Sell boats in time. Time sells an old boat. Old time boat.",
    "spread.md": sections("A heron stood there.", "We lit the lantern.", "Then came the marmalade."),
    "herons.md": "Heron, heron, heron. A heron by a lantern is a heron.",
    "lanterns.md": "Lantern after lantern, and one more lantern.",
    "amplifier.md": "Two capacitors had bulged. Order number 774103962.",
    "form.md": "Sign the form.",
    "format.md": "The format comes from the farm.",
    "running.md": "She kept on running.",
    "camel.js": "function getUserProfile(id) { return MAX_RETRY_COUNT }",
    "snake.py": "def load_order_history(): return minWaitSeconds",
    "bill.md": "The total was 1,249.50 and you can ring 020 7946 0958.",
    "plain.md": "Reference 55108822.",
    "owl.md": "🦉Lighthouse keepers and their diaries.",
    "thumb.md": "Agreed 👍🏽 by all.",
    "irish.md": "Ask Oʼbrien; he won’t mind.",
    "arabic.md": "ذهبنا إلى المتحف وبالسيارة رجعنا",
    "hebrew.md": "הלכנו לספרייה ובבית קראנו",
    "cat.md": "A purring tabby.",
    "dog.md": "A barking terrier.",
}


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    return write_files(tmp_path_factory.mktemp("files") / "d", FILES)


@pytest.fixture(scope="module")
def corpus(tmp_path_factory, files):
    with Node(tmp_path_factory.mktemp("corpus")) as node:
        node.add(files)
        yield node


FIRST = {
    "roof repair": "roof-repair.md",
    "roof-repair.md": "roof-repair.md",
    "RoofRepair": "roof-repair.md",
    "roof reapir": "roof-repair.md",
    "roof re": "roof-repair.md",
    "winter timetable": "n17.md",
    "bus times": "n17.md",
    "taxes 2025 receipt": "taxes/2025/receipt.md",
    "holiday": "holiday/IMG_2041.md",
    "img2041": "holiday/IMG_2041.md",
    "time to sell the old boat": "row.md",
    "time to sell the old bo": "row.md",
    "heron lantern marmalade": "spread.md",
    "heron lantern marmelade": "spread.md",
    "heron lantern marm": "spread.md",
    "heron lantern terrier marmalade": "spread.md",
    "capac": "amplifier.md",
    "capac* bulged": "amplifier.md",
    "capasiters": "amplifier.md",
    "774103": "amplifier.md",
    "774-103-962": "amplifier.md",
    "runni": "running.md",
    "form": "form.md",
    "user profile": "camel.js",
    "get_user_profile": "camel.js",
    "maxRetryCount": "camel.js",
    "loadOrderHistory": "snake.py",
    "MIN_WAIT_SECONDS": "snake.py",
    "1249.50": "bill.md",
    "1249": "bill.md",
    "02079460958": "bill.md",
    "79460958": "bill.md",
    "5510 8822": "plain.md",
    "🦉": "owl.md",
    "👍": "thumb.md",
    "O'Brien": "irish.md",
    '"wonʼt mind"': "irish.md",
    "سيارة": "arabic.md",
    "للمتحف": "arabic.md",
    "בית": "hebrew.md",
    "הספרייה": "hebrew.md",
}


@pytest.mark.parametrize("mode", ["hybrid", "keyword"])
@pytest.mark.parametrize("query", FIRST)
def test_what_is_half_remembered_comes_first(corpus, query, mode):
    result = corpus.search(query, mode=mode, excerpts=True)
    assert paths(result)[0] == f"/d/{FIRST[query]}"
    assert not result.weak


@pytest.mark.parametrize(
    ("query", "corrected"),
    [
        ("Roof Reapir", {"Reapir": "repair"}),
        ("heron lantern marmelade", {"marmelade": "marmalade"}),
        ("capac", {"capac": "capacitors"}),
        ("purringtabby", {"purringtabby": "purring tabby"}),
        ("form", {}),
        ("capac*", {}),
        ('"reapir"', {}),
        ("774103963", {}),
    ],
)
def test_the_result_says_what_was_corrected(corpus, query, corrected):
    assert corpus.search(query).corrected == corrected


def test_a_word_that_exists_or_is_quoted_or_is_a_number_is_never_replaced(corpus):
    assert paths(corpus.search("form ", mode="keyword")) == ["/d/form.md"]
    assert paths(corpus.search('"reapir"')) == []
    assert paths(corpus.search("774103963", mode="keyword")) == []


def test_a_star_completes_a_word_that_exists(corpus):
    assert sorted(paths(corpus.search("form*", mode="keyword"))) == ["/d/form.md", "/d/format.md"]


def test_a_number_that_exists_still_finds_those_that_it_begins(node):
    node.put("/a.md", "Order 774103.")
    node.put("/b.md", "Order 774103962.")
    assert paths(node.search("774103")) == ["/a.md", "/b.md"]


def test_a_word_that_one_store_has_is_not_replaced_in_another(node):
    node.put("/a.md", "The grape harvest.", store="one")
    node.put("/b.md", "A graph of the harvest, and a graph of the rain.", store="two")
    assert node.search("grape", stores=["two"]).corrected == {"grape": "graph"}
    both = node.search("grape")
    assert (paths(both), both.corrected) == (["/a.md"], {})


def test_a_slip_is_mended_in_a_store_that_lacks_the_other_words_too(node):
    others = "apples pears plums quinces cherries peaches melons"
    node.put("/a.md", others, store="one")
    node.put("/b.md", "The harvest.", store="two")
    assert node.search(f"harvset {others}").corrected == {"harvset": "harvest"}


def test_a_real_word_is_sought_by_its_meaning_before_its_near_spellings(hybrid):
    hybrid.put("/a.md", "We drank a bottle of red Bordeaux from the vineyard.")
    hybrid.put("/b.md", "Draw a straight line.")
    assert paths(hybrid.search("wine"))[0] == "/a.md"


def test_a_deleted_word_is_no_correction_and_an_old_name_finds_nothing(node):
    node.put("/zanzibar.md", "Marmalade.")
    node.put("/other.md", "Toast.")
    node.move("/zanzibar.md", "/madeira.md")
    assert paths(node.search("zanzibar")) == []
    assert node.search("madeira", explain=True).citations[0].explanation.name > 0
    node.delete("/madeira.md")
    result = node.search("marmelade")
    assert (paths(result), result.corrected) == ([], {})
    assert node.db_check().ok


def test_a_quoted_emoji_is_required_and_can_be_excluded(corpus):
    assert paths(corpus.search('"🦉"')) == ["/d/owl.md"]
    assert "/d/owl.md" not in paths(corpus.search('lighthouse -"🦉"'))


def test_or_takes_either_word_or_either_phrase(corpus):
    assert sorted(paths(corpus.search("tabby OR terrier", mode="keyword"))) == ["/d/cat.md", "/d/dog.md"]
    assert sorted(paths(corpus.search('"purring tabby" OR "barking terrier"'))) == ["/d/cat.md", "/d/dog.md"]
    assert corpus.search("tabby OR terrier", explain=True).citations[0].explanation.terms == {"tabby OR terrier": 1}


@pytest.mark.parametrize(
    ("query", "marked"), [("capac", "capacitors"), ("user profile", "getUserProfile"), ("🦉", "🦉"), ("tabyb", "tabby")]
)
def test_the_excerpt_marks_what_was_found(corpus, query, marked):
    assert corpus.search(query, excerpts=True).citations[0].excerpt[0].parts[1::2] == (marked,)


def test_a_name_leads_to_the_beginning_and_filters_still_hold(node):
    node.put("/plan.md", sections("Opening.", "The plan, the plan, the plan."), tags=["old"])
    node.put("/b.md", "Another plan.", tags=["new"])
    assert node.search("plan").citations[0].span.start == 0
    assert paths(node.search("plan", tags=["new"])) == ["/b.md"]


def test_copies_in_a_store_are_one_hit_and_crowd_nothing_out(node, folder):
    copies = {f"copy{number}.md": "Quince, quince jelly." for number in range(400)}
    node.add(write_files(folder, copies | {"other.md": "A quince tree grows by the long garden wall."}))
    first, second = node.search("quince").citations
    assert first.also_in
    assert second.path == "/docs/other.md"


def test_empty_and_unread_files_are_not_copies_of_each_other(node, folder):
    files = {"todo-home.md": "", "todo-work.md": "", "a/clip.mp4": b"\0\1", "b/clip.mp4": b"\0\2"}
    node.add(write_files(folder, files))
    assert sorted(paths(node.search("todo"))) == ["/docs/todo-home.md", "/docs/todo-work.md"]
    assert sorted(paths(node.search("clip"))) == ["/docs/a/clip.mp4", "/docs/b/clip.mp4"]


def test_no_mixture_of_operators_is_an_error_but_too_many_stars_are_refused(corpus):
    @given(
        st.lists(
            st.sampled_from(["OR", "ro*", "*", '"', "-", "1", "20", "getUser", "🦉", "בבית", "IT", "the", " ", " "]),
            max_size=9,
        )
    )
    def check(parts):
        assert (
            len(corpus.search("".join(["form ", *parts]), mode="keyword", excerpts=True, explain=True).citations) <= 10
        )

    check()
    assert paths(corpus.search(" OR ".join(["tabby", *(f"w{number}" for number in range(900))]), mode="keyword")) == [
        "/d/cat.md"
    ]
    with pytest.raises(BadInputError, match="end in"):
        corpus.search(" OR ".join(f"{letter}*" for letter in "abcdefghi"))


def test_hits_far_below_a_clear_winner_are_set_apart(corpus):
    assert [hit.set_apart for hit in corpus.search("winter timetable").citations] == [False] + [True] * 9
    assert [hit.set_apart for hit in corpus.search("receipt").citations[:3]] == [False, False, True]


@pytest.mark.parametrize("query", ["???", "asdfghjkl", "xqzvv wprtk", "zzzzqqqq jjkkxx"])
def test_nonsense_is_weak(corpus, query):
    assert corpus.search(query).weak


def test_a_weak_result_names_the_word_that_no_document_has(corpus):
    result = corpus.search("Sourdough starter lantern", mode="keyword")
    assert result.weak
    assert "No document has “Sourdough”, “starter”." in result.notices


def test_a_winners_further_passage_is_not_set_apart(node):
    node.put("/pruning.md", sections("Pruning is done in winter.", "Pruning needs sharp shears."))
    node.put("/b.md", "A long note that says, among very many other things and only once, that pruning exists.")
    assert [hit.set_apart for hit in node.search("pruning").citations] == [False, False, True]


def test_many_notes_that_hold_the_words_equally_keep_their_order_by_bm25(node):
    draw = random.Random(0)
    for number in range(40):
        node.put(f"/{number}.md", f"apple {draw.choice('abc')}{number} pear")
    assert {hit.explanation.spread for hit in node.search("pear apple ", explain=True).citations} == {0}


@pytest.mark.parametrize(("word", "inflected"), [("Café", "cafés"), ("cafe\u0301", "cafés"), ("Straße", "Straßes")])
def test_a_word_that_folding_changes_counts_for_more_than_its_inflection(node, word, inflected):
    node.put("/a.md", sections(f"One {inflected} stood there.", "We lit the lantern."))
    node.put("/b.md", sections(f"One {word} stood there.", "We lit the lantern."))
    hits = node.search(f"{word} lantern ", explain=True).citations
    best = {path: max(hit.explanation.spread for hit in hits if hit.path == path) for path in ("/a.md", "/b.md")}
    assert best["/b.md"] > best["/a.md"]


def test_a_format_1_store_and_mirror_gain_it_all_without_embedding_again(tmp_path):
    with tarfile.open(Path(__file__).parents[1] / "data" / "format-1.tar.xz") as packed:
        packed.extractall(tmp_path, filter="data")
    store = tmp_path / "home/stores/default.db"

    def vectors():
        return apsw.Connection(str(store)).execute("SELECT * FROM vectors").fetchall()

    before = vectors()
    with Node(tmp_path / "home") as node:
        assert node.search("baens").corrected == {"baens": "beans"}
        mirrored = node.search("tea", explain=True).citations[0]
        assert (mirrored.provenance.served, mirrored.explanation.name > 0) == ("mirror", True)
        assert node.search("minuts", mode="keyword").citations[0].store == "bob/notes"
        assert node.db_check().ok
    assert vectors() == before != []


def test_a_migrated_store_answers_as_a_new_one_does(tmp_path, files):
    def answers():
        found = {query: home.node.search(query) for query in FIRST}
        return {query: [(hit.path, hit.score) for hit in result.citations] for query, result in found.items()}

    home = Home(tmp_path / "home")
    home.node.add(files)
    fresh = answers()
    home.stop()
    db = apsw.Connection(str(store := home.path / "stores/default.db"))
    downgrade(db, store, 1)
    db.execute("INSERT INTO keywords (keywords) VALUES ('delete-all')")
    db.close()
    assert answers() == fresh
    home.close()
