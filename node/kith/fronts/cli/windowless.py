"""`kith serve` for Task Scheduler, which can give a program neither variables nor a place for its output.

Run it as `pythonw -m kith.fronts.cli.windowless LOG NAME=VALUE…`.
"""

import os
import sys

from kith.fronts.cli import main
from kith.home.system.files import private_opener

if __name__ == "__main__":
    log, *variables = sys.argv[1:]
    os.environ.update({name: value for name, _, value in (each.partition("=") for each in variables)})
    with open(log, "w", encoding="utf-8", opener=private_opener) as sys.stdout:
        sys.stderr = sys.stdout
        sys.argv[1:] = ["serve"]
        main()
