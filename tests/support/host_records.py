"""Modules, names and paths that several tables of verdicts share."""

from msgspec.structs import replace

from offscope.model import Export, Import, Slice
from tests.support.records import coff, function, pe, program, so

INLINE_COPY = function("_ZN1k1fIiEEvv", binding="weak")
TYPE_INFO = "_ZTIN4llvm5ErrorE"
VENDORED = "k.libs/libz.so.1"
MODEL_CHANGED = "export.model info export model"
LLVM_NAME = "_ZN4llvm6Module4dumpEv"
MANY_NAMES = [f"f{number:05}" for number in range(65_536)]
LIBRARY = pe("k_a", "clA", "_k_a", "pthread_k")
INDEX = "TensileLibrary_lazy_gfx906.dat"
VENDORED_UNVERSIONED = "k.libs/libz.so"
MANYLINUX = "cp39-abi3-manylinux_2_28_x86_64"
LIBC = "libc.so.6"
LIBSTDCXX = "libstdc++.so.6"
LIBK_AND_LIBC = ("libk.so", "libc.so.6")
LIBD = ("libd.so",)
LIBK_1 = ("libk.so.1",)
LIBK = ("libk.so",)
VERSIONED_IMPORT = Import("f", "libk.so", "V1")
LIBK_AND_LIBD = ("libk.so", "libd.so")
LIBK_2 = ("libk.so.2",)


def libd(*exports, **fields):
    return so(*exports, **{"path": "libd.so"} | fields)


def mach_o(*exports, **fields):
    return replace(so(*exports, **fields), format="mach-o")


def numbered(**ordinals):
    return pe(*(Export(name, kind="function", ordinal=n) for name, n in ordinals.items()))


def object_file(*imports, defines=(), path="d.o", **fields):
    imports = tuple(map(Import, imports))
    return coff(*defines, path=path, type="object", imports=imports, **fields)


def needing_glibc(*versions):
    imports = tuple(Import("f", "libc.so.6", version) for version in versions)
    return so(needed=("libc.so.6",), imports=imports)


def uses(*imports, path="plug.so", needed=("libk.so",), **fields):
    imports = tuple(Import(item) if isinstance(item, str) else item for item in imports)
    return so(
        **{"path": path, "soname": None, "imports": imports, "needed": needed, "runpath": "$ORIGIN"}
        | fields
    )


def abi3_module(*imports, path="k/_m.abi3.so", needed=("libc.so.6",), **fields):
    found = uses("PyModule_Create2", *imports, path=path, needed=needed, **fields)
    return replace(found, exports=(function("PyInit__m"),))


def glibc_import(version):
    return Import("f", "libc.so.6", f"GLIBC_{version}")


def app(*imports, exports=(), **fields):
    found = program(*imports, **{"runpath": "$ORIGIN"} | fields)
    return replace(found, exports=tuple(map(function, exports)))


def asked(names):
    return tuple(Import(name) if isinstance(name, str) else name for name in names)


def libk(*imports, **fields):
    return so(imports=asked(imports), **fields)


def rpath(path):
    return {"runpath": path, "runpath_inherited": True}


def plug(*imports, exports=(), **fields):
    known = {"path": "plug.so", "soname": None, "needed": LIBK_AND_LIBC, "runpath": "$ORIGIN"}
    return so(*exports, imports=asked(imports), **known | fields)


def dll(*imports, library="k.dll", **fields):
    items = (
        Import(i, library) if isinstance(i, str) else Import(None, library, ordinal=i)
        for i in imports
    )
    return pe(imports=tuple(items), **{"path": "u.dll"} | fields)


def exe(*imports, **fields):
    return dll(*imports, **{"path": "u.exe", "type": "executable"} | fields)


def dylib(*exports, path="libk.dylib", **fields):
    known = {"soname": f"@rpath/{path.rpartition('/')[2]}", "machine": "arm64"}
    return replace(so(*exports, path=path, **known | fields), format="mach-o")


def mac_app(*imports, library="@rpath/libk.dylib", **fields):
    items = tuple(Import(item, library) if isinstance(item, str) else item for item in imports)
    known = {"path": "app", "type": "executable", "soname": None, "runpath": "@loader_path"}
    return dylib(imports=items, needed=(library,), **known | fields)


LIBD_OUT_OF_REACH = [libk(needed=LIBD, runpath="$ORIGIN"), libd(path="lib/libd.so")]
NESTED = [libk(path="lib/libk.so", needed=LIBD), libd(path="lib/libd.so")]


def sliced(file, **by_machine):
    """A Mach-O file with a slice for each keyword, whose value gives what differs from the file."""
    facts = file.facts
    shared = {
        "needed": file.needed or ("/usr/lib/libSystem.B.dylib",),
        "search_paths": tuple(facts.runpath.split(":")) if facts.runpath else (),
        "sdk": "14.0",
    }
    slices = tuple(Slice(machine=name, **shared | own) for name, own in by_machine.items())
    return replace(
        file,
        facts=replace(facts, machine=", ".join(by_machine)),
        needed=tuple(dict.fromkeys(name for part in slices for name in part.needed)),
        slices=slices,
    )


def by_visual_cpp(version, *imports, library="msvcp140.dll", **fields):
    return dll(*imports or ["f"], library=library, linker_version=version, **fields)
