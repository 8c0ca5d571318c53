"""What a model is given, what that costs, and what it may send."""

import json
import re

import pytest

from kith.api.agent import Agent
from kith.errors import BadInputError
from kith.fronts.mcp.budget import MOST_TOKENS
from tests.fronts.assistant import in_process, listed_tools, reply, tokens
from tests.homes import write_files

TEXTS = {
    "md": "# Meeting {0}\n\n" + "We discussed the budget for year {0} at length, and agreed on nothing. " * 30,
    "py": "def plan_{0}(budget):\n" + "    if budget[{0}] > LIMITS['x_y']:\n        return f(budget, *a, **k)\n" * 20,
    "txt": "budget {0} " + "我们详细讨论了明年的预算，但没有达成任何共识。" * 30,
    "csv": "budget,year,sum\n" + "budget,20{0},19283.44,8812.02,7731-AB,0.0435\n" * 30,
}


@pytest.fixture
def agent(node):
    return Agent(node, allow_write=True)


def handle_in(text):
    return re.search(r"^h\d{6}", text, re.MULTILINE)[0]


def cursor_in(text):
    """The arguments that the last line of a reply says to go on with."""
    last = text.rpartition("\n")[2]
    pairs = re.findall(r'(\w+)=("(?:[^"\\]|\\.)*"|\d+)', last) if last.startswith("More: ") else []
    return {name: json.loads(value) for name, value in pairs}


def pages(agent, tool, **arguments):
    cursor = {}
    while True:
        yield (text := reply(agent, tool, **arguments | cursor))
        assert tokens(text) <= MOST_TOKENS
        if not (cursor := cursor_in(text)):
            return


@pytest.mark.parametrize("ending", TEXTS)
def test_ten_hits_cost_at_most_1200_tokens(node, agent, folder, ending):
    node.add(write_files(folder, {f"projects/2026/notes-{at}.{ending}": TEXTS[ending].format(at) for at in range(12)}))
    text = reply(agent, "search", query="budget")
    assert len(re.findall(r"^h\d{6} ", text, re.MULTILINE)) == 10
    assert tokens(text) <= 1200


def test_the_tool_list_is_short_and_has_only_plain_types(agent):
    tools = in_process(agent, lambda client: client.list_tools()).tools
    assert tokens(listed_tools(tools)) <= 2500
    assert not re.search(r'anyOf|\$ref|"null"|outputSchema', listed_tools(tools))
    assert all(isinstance(field["type"], str) for tool in tools for field in tool.input_schema["properties"].values())


def test_code_keeps_its_lines_and_their_numbers(node, agent, folder):
    code = "def retry(count):\n    if count:\n        return backoff(count)\n"
    node.add(write_files(folder, {"a.py": code, "b.md": f"# Guide\n\n```python\n{code}```\n"}))
    text = reply(agent, "search", query="retry backoff")
    assert " 2     if count:\n 3         return backoff(count)" in text
    assert " 5     if count:\n 6         return backoff(count)" in text


def test_a_handle_reads_its_passage_and_cites_it_with_no_proof_in_sight(node, agent, folder):
    node.add(write_files(folder, {"a.md": "# One\n\nNothing here.\n\n# Two\n\nSteep the tea.\n"}), store="files")
    handle = handle_in(reply(agent, "search", query="steep"))
    assert reply(agent, "get_document", path=handle).splitlines()[1:] == ["5\t# Two", "6\t", "7\tSteep the tea."]
    assert "3\tNothing here." in reply(agent, "get_chunks", path=handle)
    reply(agent, "put_note", path="/n.md", body="How to brew.", cite=[handle])
    assert [each.snippet for each in node.get("/n.md").cites] == ["# Two\n\nSteep the tea."]
    assert "Cites: /docs/a.md 5:7" in reply(agent, "get_document", path="/n.md")
    assert "Search again" in reply(Agent(node), "get_document", path=handle, fails=True)


def test_a_long_document_is_read_whole_by_following_cursors(node, agent):
    lines = [f"line {at} of the log" for at in range(3000)]
    lines[1500] = "".join(f"{at}é," for at in range(6000))
    node.put("/log.txt", "\n".join(lines))
    read = {}
    for text in pages(agent, "get_document", path="/log.txt", lines="1:"):
        for number, part in re.findall(r"^(\d+)\t(.*)", text, re.MULTILINE):
            read[int(number)] = read.get(int(number), "") + part
    assert list(read.values()) == lines


def test_listings_links_passages_and_versions_go_on_by_their_cursors(node, agent):
    names = [f"0{at:03}-notes-of-the-quarterly-meeting-on-budgets-{at}" for at in range(400)]
    node.load(json.dumps({"path": f"/{name}/a.md", "body": "[x](/hub.md)"}).encode() for name in names)
    node.put("/hub.md", "".join(f"# Part {at}\n\n" + "Some words. " * 90 + "\n\n" for at in range(40)))
    listing = list(pages(agent, "list_documents"))
    assert max(map(tokens, listing)) <= 1500
    assert re.findall(r"^ (.*)/$", "\n".join(listing), re.MULTILINE) == names
    assert re.findall(r"^from /(.*)/", "\n".join(pages(agent, "get_links", path="/hub.md")), re.MULTILINE) == names
    passages = "\n".join(pages(agent, "get_chunks", path="/hub.md", limit=200))
    assert re.findall(r"# Part (\d+)", passages) == [str(at) for at in range(40)]
    recent = "\n".join(pages(agent, "recent_notes", limit=1000))
    assert len(set(re.findall(r"^default:\S+", recent, re.MULTILINE))) == 401


@pytest.mark.parametrize(
    "arguments",
    [
        {"limit": "1"},
        {"limit": 1.0},
        {"limit": "1.0", "rerank": "false", "min_score": "0"},
        {"tags": '["green"]'},
        {"tags": "green"},
        {"tags": "['green', 'hot']"},
        {"meta": '{"year": 2026}'},
        {"meta": {"year": 2026}, "stores": "default", "type": "md"},
        {"limit": 1, "tags": [""], "meta": "", "stores": [], "path": "", "type": "", "after": None, "mode": ""},
    ],
)
def test_arguments_are_taken_as_meant(node, agent, arguments):
    node.put("/a.md", "tea tea", tags=["green", "hot"], meta={"year": "2026"})
    node.put("/b.md", "tea and other things")
    assert re.findall(r"default:(\S+)", reply(agent, "search", query="tea", **arguments)) == ["/a.md"]


def test_an_argument_that_could_mean_two_things_is_refused_briefly(agent):
    assert "limit" in reply(agent, "search", query="tea", limit=2.5, fails=True)
    assert tokens(reply(agent, "get_document", path="no such thing " * 9000, fails=True)) <= MOST_TOKENS


def test_a_near_copy_is_written_and_said_to_be_one(node, agent, folder):
    body = "The staging database is reset every Monday at 06:00, so keep no test data there."
    node.add(write_files(folder, {"a.md": body}))
    assert "near copy" not in reply(agent, "put_note", path="/staging.md", body=body)
    again = "Staging's database is reset every Monday at 06:00; keep no test data in there."
    assert "near copy of /staging.md." in reply(agent, "put_note", path="/db.md", body=again)
    other = "The production database is backed up every night, and kept for a month."
    assert "near copy" not in reply(agent, "append_note", path="/prod.md", text=other)


def test_write_to_reads_everything_and_writes_one_store(node, folder):
    node.put("/tea.md", "Steep it.")
    node.add(write_files(folder, {"a.md": "Steep this too."}), store="files")
    agent = Agent(node, write_to=["memory"])
    assert len(agent.search("steep").citations) == 2
    assert agent.put_note("/n.md", "Remember.").store == "memory"
    assert agent.edit_note("/n.md", "Remember", "Recall").version == 2
    for tool, arguments in {
        "put_note": {"body": "x"},
        "append_note": {"text": "x"},
        "edit_note": {"old": "Steep", "new": "x"},
        "patch_note": {"diff": "@@ -1 +1 @@\n-Steep it.\n+x\n"},
        "move_note": {"to": "/b.md"},
        "delete_note": {},
    }.items():
        assert "only to memory" in reply(agent, tool, path="/tea.md", store="default", fails=True, **arguments)
    assert "only to memory" in reply(agent, "reindex_all", store="files", fails=True)
    assert node.get("/tea.md").version == 1
    confined = Agent(node, ["files"], write_to=["memory"])
    assert [each.name for each in confined.list_stores().stores] == ["files", "memory"]
    with pytest.raises(BadInputError):
        Agent(node, write_to=["bob/notes"])


def test_a_search_goes_on_by_its_cursor_says_what_it_corrected_and_finds_by_likeness(node, agent):
    for number in range(25):
        node.put(f"/{number}.md", f"Harvest report {number}: the orchard gave apples.")
    node.put("/quince.md", "Quince jelly needs quinces and sugar.")
    node.put("/jam.md", "Quince jam needs sugar too.")
    found = re.findall(r"default:(\S+)", "\n".join(pages(agent, "search", query="orchard")))
    assert sorted(found) == sorted(f"/{number}.md" for number in range(25))
    text = reply(agent, "search", query="quince jelyl needs")
    assert "Searched for jelly (not jelyl)" in text
    assert re.findall(r"default:(\S+)", reply(agent, "search", like=handle_in(text)))[0] == "/jam.md"


def test_lines_that_were_read_can_be_cited(node, agent, folder):
    node.add(
        write_files(folder, {"a b.md": "# One\n\nFirst.\n\n# Two\n\nSecond.\n\n# Three\n\nThird.\n"}), store="files"
    )
    assert "verified" in reply(agent, "append_note", path="/n.md", text="x", cite=["files:/docs/a b.md 7:9"])
    assert [each.heading_path for each in node.get("/n.md").cites] == [("Two",), ("Three",)]
    assert "no text" in reply(agent, "append_note", path="/n.md", text="x", cite=["/docs/a b.md 70"], fails=True)


def test_a_move_names_the_links_that_it_breaks(node, agent):
    node.put("/tools.md", "Hammers.")
    node.put("/index.md", "See [[tools]].")
    assert "broken" not in reply(agent, "move_note", path="/tools.md", to="/shed/")
    assert "broken in: /index.md" in reply(agent, "move_note", path="/shed/tools.md", to="/kit.md")
