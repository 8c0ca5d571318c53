"""Installs kith outside the checkout in each way that users do, and runs the main job: python -m tests.soak.install PYTHON…"""

import json
import os
import re
import subprocess
import sys
import tempfile
import urllib.request
from pathlib import Path

from tests import homes

ROOT = Path(__file__).parents[2]


def call(*command, **options):
    subprocess.run([str(word) for word in command], check=True, stdout=subprocess.DEVNULL, **options)


def with_pip(python, source, place):
    """pip builds libp2p's fastecdsa from source, so this way needs a compiler and GMP's headers."""
    call(python, "-m", "venv", place)
    call(place / "bin/pip", "install", "--quiet", source)


def with_uv(python, source, place):
    """The README's own line, with no compiler to be had."""
    line = re.search(r"^uv tool install .*", (ROOT / "README.md").read_text(), re.MULTILINE)[0].removesuffix(" .")
    line = line.replace("node/overrides.txt", str(ROOT / "node/overrides.txt"))
    tools = {"UV_TOOL_DIR": str(place / "tools"), "UV_TOOL_BIN_DIR": str(place / "bin"), "CC": "false"}
    call("bash", "-c", f'{line} --quiet --python "$0" "$1"', python, source, env=os.environ | tools)


def main_job(program, place):
    homes.KITH[:] = [str(program)]
    alice, bob = (homes.Home(place / name, name, model="default") for name in ("alice", "bob"))
    try:
        alice.run(
            "add",
            homes.write_files(
                place / "docs", {"a.md": "Boil the spaghetti.", "b.html": "<p>Pump the tyres and oil the chain.</p>"}
            ),
        )
        bob.run("join", alice.serve().json("share", "default", "--to", "bob")["ticket"])
        result = bob.json("search", "bicycle", "--peers")
        assert result["citations"][0]["path"] == "/docs/b.html"
        bob.run("verify", "-", input=json.dumps(result).encode())
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        assert b"app.js" in opener.open(alice.json("ui")["url"]).read()
        assert opener.open(f"{alice.url}/app.js").read()
    finally:
        alice.close()
        bob.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        call("uv", "build", "--quiet", "--wheel", "--out-dir", scratch, ROOT)
        sources = next(Path(scratch).glob("*.whl")), f"git+{ROOT.as_uri()}"
        for number, (install, source) in enumerate(
            (install, source) for source in sources for install in (with_uv, with_pip)
        ):
            python, place = sys.argv[1 + (number + number // 2) % len(sys.argv[1:])], Path(scratch, str(number))
            install(python, source, place)
            main_job(place / "bin/kith", place)
            print(f"{install.__name__}, {'git' if number > 1 else 'wheel'}, {python}: works", flush=True)
