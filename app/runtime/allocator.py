"""The C library's allocator, set for work that makes and frees many arrays of a few megabytes."""

import ctypes
import platform
import sys
from functools import cache

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3  # as in glibc's malloc.h
LARGEST = 32 * 2**20  # bytes. glibc allows no higher threshold.


@cache
def keep_freed_memory() -> None:
    """Let glibc reuse freed arrays, instead of handing each back to the system.

    Fetching their pages again would take a fifth of an estimate's time, and more under Dask's own
    setting. These are the thresholds that glibc reaches by itself once a large array is freed.
    """
    if sys.platform == "linux" and platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(M_MMAP_THRESHOLD, LARGEST)
        mallopt(M_TRIM_THRESHOLD, 2 * LARGEST)
