"""Standard output and standard error, whatever they are connected to."""

import errno
import io
import os
import sys
from contextlib import suppress
from typing import TextIO

from offscope.names.text import inert, path_text, printable
from offscope.views.reports.style import Style

# Windows calls a write to a closed pipe an invalid argument.
_READER_GONE = (errno.EPIPE, errno.EINVAL) if sys.platform == "win32" else (errno.EPIPE,)


class UsageError(Exception):
    """A wrong call. The message is for the user."""


def prepare() -> None:
    """Gives the rest of offscope three streams that exist, and that can carry any name."""
    # Python has None for a stream that was closed. The null device keeps another file from taking
    # its number, and is opened the wrong way round where using the stream has to be an error.
    sys.stdin = sys.stdin or _null_device(os.O_WRONLY, "r")
    sys.stdout = sys.stdout or _null_device(os.O_RDONLY, "w")
    sys.stderr = sys.stderr or _null_device(os.O_WRONLY, "w")
    # Windows would give a pipe or a file the ANSI code page, which lacks most characters.
    if sys.platform == "win32" and not os.environ.get("PYTHONIOENCODING"):
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(encoding="utf-8", errors="backslashreplace")


def _null_device(access: int, mode: str) -> TextIO:
    return io.TextIOWrapper(io.FileIO(os.open(os.devnull, access), mode, closefd=False), "utf-8")


def finish() -> None:
    """Python flushes both streams on its way out, and makes the status 120 if that fails."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def is_terminal(stream: TextIO) -> bool:
    if sys.platform == "win32" and stream.isatty():
        # There `isatty` is true of NUL too, but only a console has a mode.
        import msvcrt
        from ctypes import byref, windll, wintypes

        handle = wintypes.HANDLE(msvcrt.get_osfhandle(stream.fileno()))
        return bool(windll.kernel32.GetConsoleMode(handle, byref(wintypes.DWORD())))
    return stream.isatty()


def style_for(everything: bool = False, to_file: bool = False) -> Style:
    if to_file or not sys.stdout.isatty():
        return Style(everything=everything)
    from shutil import get_terminal_size

    colour = not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    if sys.platform == "win32":  # only these consoles are sure to understand the sequences
        colour = colour and bool(os.environ.get("WT_SESSION") or os.environ.get("TERM"))
    return Style(min(max(get_terminal_size().columns, 60), 140), colour, everything)


def emit(result: str | bytes) -> None:
    """A reader that has gone, such as `head`, does not change the exit status."""
    if isinstance(result, str):
        result = inert(result).encode(sys.stdout.encoding or "utf-8", "backslashreplace")
    rest = memoryview(result)
    try:
        # With PYTHONUNBUFFERED this is the bare file, which may take only a part, or nothing.
        while rest:
            if not (count := sys.stdout.buffer.write(rest)):
                raise BlockingIOError(errno.EAGAIN, os.strerror(errno.EAGAIN))
            rest = rest[count:]
        sys.stdout.flush()
    except OSError as error:
        if error.errno not in _READER_GONE:
            from offscope.atomic import WriteError

            raise WriteError(error.errno, error.strerror, "the output") from None


def complain(message: str) -> None:
    with suppress(OSError):
        print(inert(f"offscope: {printable(path_text(message))}"), file=sys.stderr)
