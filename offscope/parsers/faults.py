"""What can keep an input from being read, and the gap that then stands for it."""

from offscope.model import File, Gap, Reason
from offscope.parsers.window import ReadError

FAULTS = (ReadError, OSError, MemoryError)
"""What the input or the machine can do wrong. Any other exception is a bug."""


def unread(path: str, error: BaseException, kind: str = "unknown") -> File:
    """A file, package or directory that one of the `FAULTS` kept from being read."""
    reason: Reason = "limit"
    detail = "there is not enough memory to read it"
    if isinstance(error, ReadError):
        reason, detail = error.reason, str(error)
    elif isinstance(error, FileNotFoundError):
        reason, detail = "missing", "no such file or directory"
    elif isinstance(error, OSError):
        reason, detail = "unreadable", f"cannot be read: {error.strerror or error}"
    gap = Gap("file" if kind == "unknown" else "members", reason, detail)
    return File(path=path, format=kind, gaps=(gap,))
