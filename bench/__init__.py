"""Benchmarks against peers, side by side on one thread."""

import os

from bedlevel import THREAD_SETTINGS

# The numerical libraries read these when they are first imported.
os.environ.update({f"{library}_NUM_THREADS": "1" for library in THREAD_SETTINGS})
