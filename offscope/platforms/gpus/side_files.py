"""Files that a ROCm library opens at run time for one GPU, such as rocBLAS's index and kernels."""

import posixpath
import re

from offscope.model import File

_GPU = re.compile(r"(?<![a-z0-9])gfx(?:9[0-9][0-9a-f]|1\d\d[0-9x]|8\d\d|1\dxx)", re.IGNORECASE)
_ENDINGS = (
    ".dat",
    ".dat.zlib",
    ".co",
    ".hsaco",
    ".aks2",
    ".kpack",
    ".db",
    ".kdb",
    ".db.txt",
    ".fdb.txt",
)
_INDEX = re.compile(r"TensileLibrary(?:_lazy)?_gfx\w+\.(?:dat|yaml)")


def gpu_of(file: File) -> str | None:
    """The GPU that a side file is for. None for any other file."""
    if file.facts.type or not (file.name.endswith(_ENDINGS) or is_index(file)):
        return None
    found = _GPU.findall(file.path)
    return found[-1].lower() if found else None


def is_for(file: File, target: str) -> bool:
    """A name may have `x` for a digit, as in gfx120x."""
    return bool(re.fullmatch((gpu_of(file) or "-").replace("x", ".").replace("gf.", "gfx"), target))


def is_index(file: File) -> bool:
    return bool(_INDEX.match(file.name))


def owned_by(library: File, files: tuple[File, ...]) -> list[File]:
    """Those in a folder beside it that is named after it: `rocblas/library/` for librocblas.so."""
    stem = re.split(r"[._-]", library.name.removeprefix("lib"))[0]
    if not library.is_module or not stem:
        return []
    start = posixpath.join(library.folder, stem)
    return [f for f in files if f.path.startswith((f"{start}/", f"{start}.")) and gpu_of(f)]
