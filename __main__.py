"""python -m bedlevel, once installed. In a checkout, bedlevel.py itself is run."""

import sys

from bedlevel import main

if __name__ == "__main__":
    sys.exit(main())
