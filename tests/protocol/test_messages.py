"""Every message has a published vector, and is named in the specification with all its fields."""

import json
import re
from typing import get_args

import cbor2
import pytest

from kith_protocol import messages
from tests.protocol import message_examples

VECTORS = json.loads(message_examples.FILE.read_text())
EVERY = VECTORS["requests"] + VECTORS["replies"]
SPEC = (message_examples.FILE.parents[1] / "SPEC.md").read_text()
KINDS = {
    kind.__name__.lower(): kind
    for kind in messages.Message.__subclasses__()
    if kind.__module__.startswith("kith_protocol.")
}


def test_the_published_frames_are_what_this_code_makes():
    assert message_examples.vectors() == VECTORS


def test_every_message_has_a_vector():
    assert {each["is"] for each in EVERY} == set(KINDS)


def test_every_request_is_listed_as_one():
    assert {KINDS[each["is"]] for each in VECTORS["requests"]} == set(get_args(messages.Request))


@pytest.mark.parametrize("name", KINDS)
def test_every_field_is_in_some_vector(name):
    shown = {field for each in EVERY if each["is"] == name for field in cbor2.loads(bytes.fromhex(each["frame"])[1:])}
    assert set(KINDS[name].__struct_fields__) - shown <= {"optional"}


@pytest.mark.parametrize("vector", VECTORS["requests"], ids=lambda vector: vector["is"])
def test_a_request_decodes_and_encodes_to_the_same_bytes(vector):
    frame = bytes.fromhex(vector["frame"])
    assert messages.write_message(messages.read_request(frame)) == frame


@pytest.mark.parametrize("vector", VECTORS["replies"], ids=lambda vector: vector["is"])
def test_a_reply_decodes_and_encodes_to_the_same_bytes(vector):
    frame = bytes.fromhex(vector["frame"])
    assert messages.write_message(messages.read_reply(frame, KINDS[vector["is"]])) == frame


@pytest.mark.parametrize("name", KINDS)
def test_the_specification_gives_each_message_with_exactly_its_fields(name):
    (fields,) = re.findall(rf"^{name} += \{{(.*?)\}}(?:$| {{2}})", SPEC, re.MULTILINE | re.DOTALL)
    assert set(re.findall(r"(\w+):", fields)) == set(KINDS[name].__struct_fields__) - {"optional"}
