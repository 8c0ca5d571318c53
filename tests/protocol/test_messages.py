"""Every message, statement and structure has a published vector, and is in the specification with all its fields."""

import json
import re
from typing import get_args

import cbor2
import pytest

from kith_protocol import messages
from kith_protocol.codec import Extensible
from tests.protocol import examples, message_examples, search_examples

VECTORS = json.loads(message_examples.FILE.read_text(encoding="utf-8"))
EVERY = VECTORS["requests"] + VECTORS["replies"]
SPEC = (message_examples.FILE.parents[1] / "SPEC.md").read_text(encoding="utf-8")
PUBLISHED = json.loads(examples.FILE.read_text(encoding="utf-8"))
STRUCTURES = PUBLISHED["structures"] | {name: each["payload"] for name, each in PUBLISHED["statements"].items()}


def kinds_below(base):
    """The protocol's own classes that descend from one, without those that are only bases."""
    below = [kind for kind in base.__subclasses__() if kind.__module__.startswith("kith_protocol.")]
    return [leaf for kind in below for leaf in kinds_below(kind) or [kind]]


KINDS = {kind.__name__.lower(): kind for kind in kinds_below(messages.Message)}
OTHER_KINDS = {
    kind.__name__.removesuffix("Record"): kind for kind in kinds_below(Extensible) if kind not in KINDS.values()
}


def specified_fields(name):
    (fields,) = re.findall(rf"^{name} += \{{(.*?)\}}(?:$| {{2}})", SPEC, re.MULTILINE | re.DOTALL)
    return set(re.findall(r"(\w+):", fields))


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
    assert specified_fields(name) == set(KINDS[name].__struct_fields__) - {"optional"}


@pytest.mark.parametrize("name", OTHER_KINDS)
def test_every_statement_and_structure_is_specified_and_has_a_vector_with_all_its_fields(name):
    fields, implicit = set(OTHER_KINDS[name].__struct_fields__), {"optional", "version"}
    assert set(cbor2.loads(bytes.fromhex(STRUCTURES[name]))) - implicit == fields - implicit
    assert specified_fields(name) - implicit == fields - implicit


def test_the_published_terms_and_queries_are_what_this_code_makes():
    assert search_examples.vectors() == json.loads(search_examples.FILE.read_text(encoding="utf-8"))
