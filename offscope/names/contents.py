"""What a package's plain files are to its users, as far as their paths tell."""

import posixpath
import re
from enum import Enum, auto

from offscope.names.paths import is_compiled, is_device_file

_HEADERS = (".h", ".hh", ".hpp", ".hxx", ".h++", ".cuh", ".inl", ".ipp", ".tcc", ".pxd")
_IMPORT_ROOT = re.compile(r"(?:^|/)(?:(?:site|dist)-packages|[^/]+\.data/(?:pure|plat)lib)/")
_MODULE = re.compile(r"(\w+)(?:\.pyc?|(?:\.[\w-]+)?\.(?:so|pyd))")
_NOT_FOR_USERS = re.compile(
    r"_.*|tests?|test_.*|.*_tests?|conftest|setup|examples?|benchmarks?|docs?|vendor(?:ed)?"
    r"|third_?party|extern"
)


class SourceKind(Enum):
    HEADER = auto()
    KERNEL = auto()
    PYTHON = auto()


def is_header(path: str) -> bool:
    """The headers of C++'s own style have no suffix."""
    suffix = posixpath.splitext(path)[1]
    return suffix.lower() in _HEADERS or (not suffix and "/include/" in f"/{path}")


def is_kernel_source(path: str) -> bool:
    return is_device_file(path) and not is_compiled(path)


def is_source(path: str) -> bool:
    """Whether a reviewer would want to see its changed lines."""
    return is_header(path) or is_kernel_source(path)


def python_module(path: str, in_wheel: bool) -> str | None:
    """`k.core` for `k/core.py`, `k/core/__init__.py` or an extension. `path` is within its package."""
    if root := _IMPORT_ROOT.search(path):
        path = path[root.end() :]
    elif not in_wheel:
        return None
    *folders, name = path.split("/")
    found = _MODULE.fullmatch(name)
    if not found or not all(folder.isidentifier() for folder in folders):
        return None
    return ".".join(folders if found[1] == "__init__" else [*folders, found[1]])


def is_public_module(module: str) -> bool:
    """Tests, examples and copies of other projects are shipped, but are not there to be imported."""
    return not any(map(_NOT_FOR_USERS.fullmatch, module.split(".")))
