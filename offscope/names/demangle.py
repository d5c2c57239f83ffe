"""Readable C++ and Rust names, from a demangler that a name must not be able to hang or crash.

Back-references let a short name expand exponentially, and deep nesting overflows the stack. Names
that could do either are demangled in a child process that has limits.
"""

import re
import sys
import threading
from functools import lru_cache
from typing import TYPE_CHECKING

import pycxxfilt

if TYPE_CHECKING:
    from subprocess import Popen

LONGEST = 8192  # characters kept of a readable name
_OVERSIZE = 1 << 18  # real names stay under 1/10 of this
_PREFIXES = ("_Z", "__Z", "?", "_R")
_TYPE_NAME = "typeinfo name for "
_ITANIUM_REFERENCE = re.compile(r"[ST][0-9A-Z]{0,3}_")
_DIGIT = re.compile(r"\d")

_CHILD = f"""
import faulthandler, sys
sys.path[:] = sys.argv[1:]
import pycxxfilt
try:
    import resource
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_AS, (128 << 20, 128 << 20))
except (ImportError, ValueError, OSError):
    pass
for line in sys.stdin.buffer:
    faulthandler.dump_traceback_later(2, exit=True)
    try:
        text = pycxxfilt.demangle(line[:-1].decode()) or ""
    except ValueError:
        text = ""
    faulthandler.cancel_dump_traceback_later()
    sys.stdout.buffer.write(ascii(len(text)).encode() + b" ")
    sys.stdout.buffer.write(text[:{LONGEST + 1}].replace("\\n", " ").encode() + b"\\n")
    sys.stdout.buffer.flush()
"""


class _Guard:
    """The child process. After a few bombs, risky names are left mangled."""

    def __init__(self) -> None:
        self.strikes = 0
        self._child: Popen[bytes] | None = None
        self._lock = threading.Lock()

    def demangle(self, name: str) -> str | None:
        with self._lock:
            if self.strikes >= 8:
                return None
            try:
                child = self._child or self._start()
                assert child.stdin
                assert child.stdout
                child.stdin.write(name.encode() + b"\n")
                child.stdin.flush()
                length, _, text = child.stdout.readline().partition(b" ")
            except OSError:
                length = text = b""
            if not text.endswith(b"\n"):
                self.stop()
                self.strikes += 1
                return None
            self.strikes += int(length) > _OVERSIZE
            return text[:-1].decode()

    def _start(self) -> "Popen[bytes]":
        import atexit
        from subprocess import DEVNULL, PIPE, Popen

        command = [sys.executable, "-I", "-S", "-c", _CHILD, *filter(None, sys.path)]
        self._child = Popen(command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL)
        atexit.register(self.stop)
        return self._child

    def stop(self) -> None:
        child, self._child = self._child, None
        if child:
            child.kill()
            child.communicate()


_guard = _Guard()


def _risky(name: str) -> bool:
    """Each back-reference can double the output, and each pack expansion multiply it."""
    if len(name) > 1000 or name.startswith("_R") or _guard.strikes >= 8:
        return True
    if name[0] == "?":
        return len(_DIGIT.findall(name)) > 14
    if name.count("Dp") + name.count("sp") > 2:
        return True
    return name.count("_") > 14 and len(_ITANIUM_REFERENCE.findall(name)) > 14


@lru_cache(maxsize=1 << 18)
def readable(name: str) -> str:
    """The demangled form of `name`, or `name` itself."""
    if name.startswith("__imp_"):
        return f"__imp_{readable(name[6:])}" if name.startswith(_PREFIXES, 6) else name
    # Without this test the demangler turns the C function `f` into `float`.
    if not name.startswith(_PREFIXES) or not name.isprintable():
        return name
    if _risky(name):
        text = _guard.demangle(name)
    else:
        try:
            text = pycxxfilt.demangle(name)
        except ValueError:
            return name
        _guard.strikes += len(text or "") > _OVERSIZE
    if not text:
        return name
    return text if len(text) <= LONGEST else text[:LONGEST] + "..."


def readable_kernel(name: str) -> str:
    """A SYCL kernel is named by its type, which demangles to `typeinfo name for T`."""
    return readable(name).removeprefix(_TYPE_NAME)
