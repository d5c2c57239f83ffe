"""What an export table suggests of how it was made. The model itself is recorded nowhere."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from enum import Enum, auto
from itertools import pairwise
from typing import NamedTuple

from msgspec import Struct

from offscope.model import Export, File
from offscope.names.cxx import group, namespace, only_standard
from offscope.names.demangle import readable

ORDINAL_LIMIT = 65_535
NEAR_LIMIT = 0.8 * ORDINAL_LIMIT
AUTO, MARKED, EXPLICIT = "auto-export", "marked", "explicit ordinals"

_MARKER = re.compile(r"_*(?:edata|end|etext|(?:bss|data)_(?:start|end))_*|_f(?:bss|data|text)|_gp")
_GENERATED = re.compile(
    r"(?:_init|_fini|_DYNAMIC|_GLOBAL_OFFSET_TABLE_|_PROCEDURE_LINKAGE_TABLE_|__TMC_END__|__dso_handle)$"
    r"|__(?:start|stop)_\w*offload|__hip_(?:cuid|fatbin|gpubin_handle)|\.?__omp_offloading_"
    r"|\.(?:omp_|sycl_)?offloading\.|__fatbinwrap_|__cudaRegisterLinkedBinary_|__odr_asan"
    # In objects: literals, thunks and the like.
    r"|\.refptr\.|\.weak\.|\?\?_C@|__(?:real|[xyz]mm)@|__x86\.get_pc_thunk|DW\.ref\.|__clang_call_terminate"
)
# What the linkers leave out of an automatic export table.
_NEVER_AUTOMATIC = re.compile(
    r"__imp_|__nm_|_?_head_|__IMPORT_DESCRIPTOR_|__rtti_|__builtin_|\.|__prof[cdv]|_?DllMain|.*_iname$"
)


class Dependency(NamedTuple):
    name: str
    owners: str  # a pattern for the names of libraries whose own interface this is
    scopes: tuple[str, ...]
    prefix: str = "(?!)"  # a pattern for its C names


DEPENDENCIES = (
    Dependency("LLVM", "llvm(?!lite)|clang|lto|mlir|lld|remarks", ("llvm", "lld", "polly", "mlir"), "LLVM[A-Z][a-z]"),
    Dependency("Clang", "clang", ("clang",), "clang_"),
    Dependency("the C++ library", r"c\+\+|stdcxx|msvc[pr]|vcruntime", ("std", "__gnu_cxx", "__cxxabiv1"),
               "__cxa_(?:throw|rethrow|begin_catch)"),
    Dependency("the SPIR-V translator", "spirv", ("SPIRV", "OCLUtil")),
    Dependency("SPIRV-Tools", "spirv|shaderc", ("spvtools",)),
    Dependency("Boost", "boost", ("boost",)),
    Dependency("Abseil", "abs(?:ei)?l", ("absl",)),
    Dependency("Protocol Buffers", "proto", ("google",)),
    Dependency("fmt", "fmt", ("fmt",)),
    Dependency("spdlog", "spdlog", ("spdlog",)),
    Dependency("oneTBB", "tbb", ("tbb",)),
    Dependency("hwloc", "hwloc", (), "hwloc_"),
    Dependency("zlib", r"^(?:lib)?z(?:lib|[-.\d]|$)", (), "(?:in|de)flate(?:Init2?_|End|Reset)?$|zlibVersion$"),
    Dependency("zstd", "zstd", (), "ZSTD_"),
    Dependency("libxml2", "xml", (), "xml[A-Z]"),
    Dependency("OpenSSL", "ssl|crypto", (), "(?:OPENSSL|EVP|SSL)_"),
)  # fmt: skip
_BY_SCOPE = {scope: row for row in DEPENDENCIES for scope in row.scopes}
_BY_PREFIX = re.compile("|".join(f"({row.prefix})" for row in DEPENDENCIES))


class Sign(Enum):
    """What in a table points to a model."""

    UNNAMED_EXPORTS = auto()
    ORDINAL_GAPS = auto()
    ORDINALS_OUT_OF_ORDER = auto()
    MSVC = auto()
    LEAKS = auto()
    STANDARD_INLINES = auto()
    NO_CXX_EXPORTED = auto()
    FEW_FAMILIES = auto()
    VARIABLES_AND_FAMILIES = auto()
    FAMILIES_WENT = auto()
    FAMILIES_CAME = auto()


class Model(Struct, frozen=True):
    name: str
    sign: Sign
    count: int = 0  # of what the sign is about
    names: tuple[str, ...] = ()  # of the families or dependencies that the sign is about
    stayed: tuple[str, ...] = ()  # the families that did not go

    @property
    def is_firm(self) -> bool:
        """Else the table only has that look."""
        return self.sign not in (Sign.FEW_FAMILIES, Sign.VARIABLES_AND_FAMILIES)


def is_generated(export: Export) -> bool:
    name = export.name or ""
    if name[:2] == "_Z":
        return False
    # The linker's markers have no type; a function may well be called `end`.
    return bool(
        _GENERATED.match(name) or (export.kind in ("other", "absolute") and _MARKER.fullmatch(name))
    )


def is_instance(export: Export) -> bool:
    """A weak copy of C++ inline or template code, which its users normally have too."""
    return export.binding in ("weak", "unique") and (export.name or "").startswith(
        ("_Z", "__Z", "?")
    )


def dependency_of(export: Export) -> Dependency | None:
    scope = namespace(export.bare)
    if scope is None:
        match = _BY_PREFIX.match(export.bare)
        return DEPENDENCIES[match.lastindex - 1] if match and match.lastindex else None
    # An overload or instance for the library's own type is its own, though it is in `std`.
    return _BY_SCOPE.get(scope) if scope != "std" or only_standard(export.bare) else None


def leakable(file: File) -> set[Dependency]:
    """What a library is named after, or links to dynamically, cannot have leaked from an archive."""
    own = file.facts.soname or file.facts.dll_name or ""
    names = [name.lower() for name in (file.name, own, *file.needed)]
    return {row for row in DEPENDENCIES if not any(re.search(row.owners, name) for name in names)}


def leaks(file: File, exports: Iterable[Export]) -> dict[str, list[Export]]:
    """Those of `exports` that belong to a dependency which was linked in, by its name."""
    possible = leakable(file)
    found = defaultdict(list)
    for export in exports:
        if (row := dependency_of(export)) and row in possible:
            found[row.name].append(export)
    # Any user of a header has its instances. Only code from the archive itself shows a leak.
    return {name: items for name, items in found.items() if not all(map(_from_header, items))}


def _from_header(export: Export) -> bool:
    if export.binding:
        return is_instance(export)
    return "<" in readable(export.bare).partition("(")[0] or export.bare.startswith(
        ("_ZTI", "_ZTS")
    )


def explicit_ordinals(exports: tuple[Export, ...]) -> Model | None:
    """None unless the ordinals look chosen. Left alone, they follow name order from 1."""
    numbered = sorted((e.ordinal, e.name or "") for e in exports if e.ordinal is not None)
    if not numbered:
        return None
    if unnamed := sum(not name for _, name in numbered):
        return Model(EXPLICIT, Sign.UNNAMED_EXPORTS, unnamed)
    if numbered[0][0] != 1 or numbered[-1][0] > len({ordinal for ordinal, _ in numbered}):
        return Model(EXPLICIT, Sign.ORDINAL_GAPS)
    # A few are out of order where decoration was stripped after sorting.
    disorder = sum(a[1] > b[1] for a, b in pairwise(numbered))
    return Model(EXPLICIT, Sign.ORDINALS_OUT_OF_ORDER) if 10 * disorder > len(numbered) else None


def model_of(file: File) -> Model | None:
    if file.format != "pe" or not file.exports:
        return None
    if explicit := explicit_ordinals(file.exports):
        return explicit
    if file.facts.linker == "Microsoft" or any(e.bare.startswith("?") for e in file.exports):
        return Model(MARKED, Sign.MSVC)
    if leaked := leaks(file, file.exports):
        return Model(AUTO, Sign.LEAKS, names=tuple(leaked))
    groups = group_counts(file.exports)
    if instances := sum(only_standard(export.bare) for export in file.exports):
        return Model(AUTO, Sign.STANDARD_INLINES, instances)
    # Auto-export would have taken the C++ functions, and every template instance that they use.
    uses_cxx = any((item.name or "").startswith("_Z") for item in file.imports)
    if uses_cxx and not any(export.bare.startswith("_Z") for export in file.exports):
        return Model(MARKED, Sign.NO_CXX_EXPORTED)
    if len(groups) <= 2:
        return Model(MARKED, Sign.FEW_FAMILIES, names=tuple(groups))
    # Only GNU ld can hide the archives, whose names would have given auto-export away.
    if file.facts.linker == "GNU ld" and any(export.kind == "data" for export in file.exports):
        return Model(AUTO, Sign.VARIABLES_AND_FAMILIES, len(groups))
    return None


def group_counts(exports: Iterable[Export]) -> dict[str, int]:
    counts = Counter(group(export.bare) for export in exports)
    return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0])))


def ordinals_used(file: File) -> int:
    return max(
        len({export.ordinal for export in table}) for table in (file.exports, file.ec_exports)
    )


def automatic_exports(files: Iterable[File]) -> set[str]:
    """What a MinGW link of all these objects and archives would export if nothing were marked."""
    return {
        export.bare
        for file in files
        for export in file.exports
        if export.visibility != "hidden"
        and export.kind != "absolute"
        and not _NEVER_AUTOMATIC.match(export.bare)
    }
