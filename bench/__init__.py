"""Benchmarks against peers, side by side on one thread."""

import os

from bedlevel import ONE_THREAD

# The numerical libraries read these when they are first imported.
os.environ.update(ONE_THREAD)
