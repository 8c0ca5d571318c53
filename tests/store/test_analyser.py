import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kith.errors import BadInputError
from kith_protocol.terms import analyser_for, fold, fold_bytes, words
from tests.homes import paths


@given(st.text("aAßéÅñçİωΏжЙёｶﬁ한각が ,-", max_size=12))
def test_case_and_normal_form_change_no_word(text):
    spellings = [unicodedata.normalize(form, each) for form in ("NFC", "NFD", "NFKC") for each in (text, text.upper())]
    assert len({tuple(words(each.encode())) for each in spellings}) == 1


@pytest.mark.parametrize(
    ("language", "one", "other"),
    [
        ("english", "connections", "connected"),
        ("english", "книгами", "книга"),
        ("german", "Häusern", "Haus"),
        ("french", "chevaux", "cheval"),
        ("russian", "running", "runs"),
        ("english", "soft\u00adware", "software"),
    ],
)
def test_words_are_stemmed_by_their_script_and_the_stores_language(language, one, other):
    assert analyser_for(language).terms(one.encode()) == analyser_for(language).terms(other.encode())


@pytest.mark.parametrize(
    ("text", "query"),
    [("東京都に住んでいます", "東京"), ("我家的猫很可爱", "猫"), ("ภาษาไทยง่ายมาก", "ไทย"), ("서울에서 만나요", "서울")],
)
def test_a_word_is_found_inside_text_without_spaces(node, text, query):
    node.put("/a.md", text)
    node.put("/b.md", "大阪 สวัสดี 부산")
    assert paths(node.search(query)) == ["/a.md"]


def test_each_store_stems_a_query_in_its_own_language(node):
    node.add_store("de", language="German")
    node.put("/a.md", "Die Häuser sind alt.", store="de")
    node.put("/b.md", "Old houses.")
    assert sorted(paths(node.search("Haus house"))) == ["/a.md", "/b.md"]
    with pytest.raises(BadInputError, match="german"):
        node.add_store("x", language="klingon")


@given(st.text("aAßéİΣςЙиｶﾞﬁ한が’ \u00a0\u0301\u0306\u1112\u1161\u3099", max_size=12))
def test_bytes_fold_as_text_does(text):
    assert fold_bytes(text.encode()) == fold(text).encode()
