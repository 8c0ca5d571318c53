"""Source code is cut at its definitions."""

import pytest

from kith.ingest.extract.code_languages import LANGUAGES
from kith.ingest.pipeline.chunking import cut_chunks
from tests.formats.reading import passages, read

# Each has a class Cart, or the nearest thing, whose function push holds the word `here`.
SOURCES = {
    "a.py": "import os\n\nclass Cart:\n    size = 1\n\n    @cached\n    def push(self):\n        def inner():\n            here()\n\n    def pull(self):\n        pass\n",
    "a.js": "export class Cart {\n  pull() {}\n  push = () => {\n    here();\n  };\n}\n",
    "a.ts": "export abstract class Cart<T> {\n  pull(): void {}\n  async push(a: T) {\n    here();\n  }\n}\n",
    "a.tsx": "class Cart {\n  push() {\n    return <b>here</b>;\n  }\n}\n",
    "a.java": "package a;\nclass Cart {\n  void pull() {}\n  /** here */\n  @Override\n  public int push() {\n    return 1;\n  }\n}\n",
    "a.kt": "class Cart {\n  fun pull() {}\n  fun push(): Int {\n    here()\n  }\n}\n",
    "a.scala": "object Cart {\n  def push(): Int = {\n    here()\n  }\n}\n",
    "a.cs": "namespace A {\n  class Cart {\n    public int push() {\n      here();\n    }\n  }\n}\n",
    "a.cpp": "struct Wheel w;\ntemplate <class T>\nconst T& Cart::push(T a) {\n  here();\n}\n",
    "a.go": "package a\n\n// here\nfunc (c *Cart) push() {\n}\n",
    "a.rs": "impl<T> Move for Cart<T> {\n    /// here\n    #[inline]\n    fn push(&self) {\n    }\n}\n",
    "a.swift": "extension Cart {\n  func push() -> Int {\n    here()\n  }\n}\n",
    "a.rb": "class Cart\n  # here\n  def push\n    1\n  end\nend\n",
    "a.php": "<?php\nclass Cart {\n  public function push() {\n    here();\n  }\n}\n",
}
FUNCTIONS = {
    "a.c": "int x;\nstatic char *push(void)\n{\n  here();\n}\n",
    "a.js": "const size = 1;\n// here\nexport const push = async () => {\n};\n",
    "a.lua": "x = 1\nlocal function push()\n  here()\nend\n",
    "a.sh": "set -e\npush() {\n  here\n}\n",
    "script": "#!/usr/bin/env python3\ndef push():\n    here()\n",
}


def cut(name, source):
    (found,) = read(name, source)
    return [
        (each.headings, found.text[each.start : each.end].decode()) for each in cut_chunks(found.text, found.sections)
    ]


@pytest.mark.parametrize("name", SOURCES)
def test_a_passage_names_its_class_and_function(name):
    assert [headings for headings, text in cut(name, SOURCES[name]) if "here" in text] == [("Cart", "push")]


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_passage_names_its_function(name):
    assert [headings for headings, text in cut(name, FUNCTIONS[name]) if "here" in text] == [("push",)]


@pytest.mark.parametrize("ending", LANGUAGES)
def test_code_that_does_not_parse_is_still_all_there(ending):
    source = "é = (((\n}\nclass {\ndef here(:\n"
    assert " ".join(text for _, text in cut(f"a.{ending}", source)).split() == source.split()


def test_what_follows_a_function_is_not_taken_for_a_part_of_it():
    assert cut("a.js", "function a() {\n  one();\n}\n\nstart();\n") == [
        (("a",), "function a() {\n  one();\n}"),
        ((), "start();"),
    ]


def test_minified_code_is_cut_as_plain_text():
    assert read("a.js", "function a(){};" * 1000)[0].sections == ()


def test_a_hit_in_code_has_the_files_own_lines(node, folder):
    source = "# Größe\r\n" + SOURCES["a.py"].replace("here", "wheelbarrow").replace("\n", "\r\n")
    (hit,) = passages(node, folder, "a.py", source)("wheelbarrow")
    assert hit.heading_path == ("Cart", "push")
    assert (hit.lines.start, hit.lines.end) == (7, 10)
    assert source.encode()[hit.span.start : hit.span.end].decode() == hit.snippet
