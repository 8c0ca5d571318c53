import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from kith.errors import BadInputError, ConflictError
from kith.notes.unified_diff import apply_diff, make_diff

TEXTS = st.lists(st.sampled_from(["a\n", "b\n", "\n", "-- x\n", "@@ -1 +1 @@\n", "é\x0c\n", "end"]), max_size=20).map(
    "".join
)


@given(TEXTS, TEXTS, st.sampled_from(["\n", "\r\n"]))
def test_a_diff_turns_one_text_into_the_other(before, after, ending):
    assume(before != after and "\n" in before)
    before, after = before.replace("\n", ending), after.replace("\n", ending)
    assert apply_diff(before, make_diff(before, after, ("a", "b"))) == after


def test_line_ends_changed_in_transit_do_no_harm():
    diff = "--- a\n+++ b\n@@ -1,3 +1,3 @@\n a\n\n-b\n+c"
    assert apply_diff("a\n\nb\n", diff.replace("\n", "\r\n")) == "a\n\nc\n"
    assert apply_diff("a\r\n\r\nb\r\n", diff) == "a\r\n\r\nc\r\n"


@pytest.mark.parametrize(
    ("diff", "error"),
    [
        ("@@ -1 +1 @@\n-b\n+c\n", ConflictError),
        ("@@ -9,0 +10 @@\n+c\n", ConflictError),
        ("@@ -1,2 +1 @@\n-a\n+c\n", BadInputError),
        ("@@ -1 +1 @@\n-a\n+c\n+d\n", BadInputError),
        ("replace a with c", BadInputError),
    ],
)
def test_a_diff_that_is_not_exact_is_refused(diff, error):
    with pytest.raises(error):
        apply_diff("a\nb\n", diff)
