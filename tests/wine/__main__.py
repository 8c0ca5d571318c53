"""Runs the test suite on a Windows Python under Wine: python -m tests.wine WORK [PYTEST ARGUMENT…]

Each test that is skipped is named, with the reason. Then a Windows node and a Linux node are tried together.
"""

import os
import subprocess
import sys

from tests.wine.harness import ROOT, Wine

wine, chosen = Wine(sys.argv[1]).prepare(), sys.argv[2:]
pytest = ["-m", "pytest", "-q", "-rfEs", "--no-fold-skipped", "-p", "no:cacheprovider"]
code = wine.run(*pytest, "--timeout", "900", *chosen)  # a test that hangs then ends only its worker
if not chosen:
    together = [sys.executable, *pytest, "-n0", "tests/wine"]
    code |= subprocess.call(together, cwd=ROOT, env=os.environ | {"KITH_WINE": str(wine.work)})
sys.exit(code)
