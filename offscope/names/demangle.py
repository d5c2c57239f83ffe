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
_HARMLESS = 14  # the most risk that is taken in this process
_PATIENCE = 8  # bombs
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
    """The child process. Each bomb costs up to two seconds, so after a few, names that look as
    explosive as one of them are no longer tried. `refused` holds all that stayed mangled."""

    def __init__(self) -> None:
        self.refused: set[str] = set()
        self._bombs: list[int] = []  # their `_risk`
        self._child: Popen[bytes] | None = None
        self._lock = threading.Lock()

    def demangle(self, name: str) -> str | None:
        with self._lock:
            if len(self._bombs) >= _PATIENCE and _risk(name) >= min(self._bombs):
                self.refused.add(name)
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
                self._bombs.append(_risk(name))
                self.refused.add(name)
                return None
            if int(length) > _OVERSIZE:
                self._bombs.append(_risk(name))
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


def _risk(name: str) -> int:
    """Each back-reference can double the output, and each pack expansion multiply it."""
    if name[0] == "?":
        references = len(_DIGIT.findall(name))
    else:
        # Counting the underscores is much faster, and settles most names.
        references = len(_ITANIUM_REFERENCE.findall(name)) if name.count("_") > _HARMLESS else 0
        references = max(references, 5 * (name.count("Dp") + name.count("sp")))
    return max(references, len(name) // 67)


def too_complex(name: str) -> bool:
    """Whether `readable` left it mangled for the sake of time or memory."""
    return name in _guard.refused


@lru_cache(maxsize=1 << 18)
def readable(name: str) -> str:
    """The demangled form of `name`, or `name` itself."""
    if name.startswith("__imp_"):
        return f"__imp_{readable(name[6:])}" if name.startswith(_PREFIXES, 6) else name
    # Without this test the demangler turns the C function `f` into `float`.
    if not name.startswith(_PREFIXES) or not name.isprintable():
        return name
    if name.startswith("_R") or _risk(name) > _HARMLESS:
        text = _guard.demangle(name)
    else:
        try:
            text = pycxxfilt.demangle(name)
        except ValueError:
            return name
    if not text:
        return name
    return text if len(text) <= LONGEST else text[:LONGEST] + "..."


def readable_kernel(name: str) -> str:
    """A SYCL kernel is named by its type, which demangles to `typeinfo name for T`."""
    return readable(name).removeprefix(_TYPE_NAME)
