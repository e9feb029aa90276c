"""What tells one state of the program from another."""

import hashlib
from pathlib import Path


def source_digest() -> str:
    """A hash of the program's source, which does not depend on its line endings."""
    root = Path(__file__).resolve().parents[2]
    files = sorted(
        p for part in ("fem", "learn", "select", "app") for p in (root / part).rglob("*.py")
    )
    return hashlib.sha256("".join(p.read_text("utf-8") for p in files).encode()).hexdigest()
