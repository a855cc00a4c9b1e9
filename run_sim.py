"""The `tourtrust` command, run from a checkout. With no arguments it runs the demo."""

import sys

from tourtrust.cli import main

if __name__ == "__main__":
    main(sys.argv[1:] or ["run", "demo"])
