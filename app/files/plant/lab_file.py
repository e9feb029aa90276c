"""A lab's file beside a stream. It may grow while the stream runs."""

from contextlib import suppress
from pathlib import Path

from ...runtime.errors import InputError, NoRows, warn
from ..source import Source
from .log import LabLog
from .plant import Reading


class LabFile:
    """`log` holds its results, or is None until it has one."""

    def __init__(self, source: Source, target: str, reading: Reading) -> None:
        self._source, self._target, self._reading = source, target, reading
        self._path = Path(source.name)
        self._read = self._seen = self._stamp()
        self.log: LabLog | None = None
        with suppress(NoRows):
            self.log = LabLog(source, target, reading)

    def _stamp(self) -> tuple[int, int]:
        status = self._path.stat()
        return status.st_size, status.st_mtime_ns

    def has_grown(self) -> bool:
        """Read it again if it has changed. An unfinished last line waits until it stays so."""
        try:
            before, self._seen = self._seen, self._stamp()
            if self._seen == self._read:
                return False
            if self._seen != before and not self._path.read_bytes().endswith(b"\n"):
                return False
            self._read = self._seen
            self.log = LabLog(self._source, self._target, self._reading)
        except OSError, NoRows:  # Another program is writing it, and the next line tries again.
            self._read = 0, 0
            return False
        except InputError as error:
            warn(f"{error} Its new results wait until it is mended.")
            return False
        return True
