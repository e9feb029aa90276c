"""Benchmarks against peers, side by side on one thread."""

import os

from bedlevel import ONE_THREAD
from bedlevel.app.runtime.allocator import keep_freed_memory

# The numerical libraries read these when they are first imported.
os.environ.update(ONE_THREAD)
keep_freed_memory()  # Our commands do so, and the peers get the same.
