"""Builds made of records instead of bytes, for tests of the verdicts. They are saved as snapshots."""

import hashlib

import msgspec
from msgspec.structs import replace

from offscope.model import (
    Body,
    Compiler,
    Export,
    Facts,
    File,
    Image,
    Import,
    Kernel,
    OptionSet,
    Package,
    Recorded,
    Resources,
)
from offscope.snapshot import SCHEMA


def _host(path, file_format, exports, facts, fields):
    facts |= {key: fields.pop(key) for key in Facts.__struct_fields__ if key in fields}
    return File(path=path, format=file_format, facts=Facts(**facts), exports=exports, **fields)


def function(name, version=None, **fields):
    return replace(Export(name, version, "function", "global"), **fields)


def variable(name, size, **fields):
    return function(name, kind="data", size=size, **fields)


def so(*exports, path="libk.so", **fields):
    """An ELF library. An export given as text is a function; keywords are facts or fields."""
    exports = tuple(function(e) if isinstance(e, str) else e for e in exports)
    versions = tuple(dict.fromkeys(export.version for export in exports if export.version))
    facts = {
        "type": "shared library",
        "machine": "x86_64",
        "soname": path.rpartition("/")[2],
        "versions": versions,
        "version_table": bool(versions),
    }
    return _host(path, "elf", exports, facts, fields)


def program(*imports, path="app", needed=("libk.so",), **fields):
    imports = tuple(Import(item) if isinstance(item, str) else item for item in imports)
    return so(path=path, type="executable", soname=None, imports=imports, needed=needed, **fields)


def pe(*exports, path="k.dll", **fields):
    """A DLL. Exports given as text are numbered in their order."""
    exports = tuple(
        Export(e, kind="function", ordinal=number) if isinstance(e, str) else e
        for number, e in enumerate(exports, 1)
    )
    facts = {"type": "shared library", "machine": "x86_64", "dll_name": path.rpartition("/")[2]}
    fields.setdefault("needed", tuple(dict.fromkeys(i.library for i in fields.get("imports", ()))))
    return _host(path, "pe", exports, facts, fields)


def coff(*names, path="k.a", **fields):
    exports = tuple(function(name) for name in names)
    return _host(path, "ar", exports, {"type": "static library", "machine": "x86_64"}, fields)


def other(path, content=""):
    return File(path=path, format="other", sha256=hashlib.sha256(content.encode()).hexdigest())


def kernel(name="k", requires=(), fp_mode=(), code=None, facts=None, **resources):
    figures = Resources(**resources) if resources else None
    return Kernel(name, figures, requires, fp_mode, code, facts or {})


def coded(digest="0", stub=None, target="sm_90", **fields):
    """A library whose one kernel has this body."""
    body = Body(**{"digest": digest, "length": 100} | fields)
    return gpu(image(target, Kernel("k", stub=stub, body=body), sha256=repr((stub, body))))


def image(target, *kernels, **fields):
    kernels = tuple(Kernel(k) if isinstance(k, str) else k for k in kernels or ["k"] if k)
    known = {"container": "fatbin", "format": "code", "sha256": "0", "size": 64}
    return Image(target=target, kernels=kernels, **known | fields)


def gpu(*images, **fields):
    """A library with these images. One given as a target holds the kernel `k`."""
    return so(images=tuple(image(i) if isinstance(i, str) else i for i in images), **fields)


def link(target="spir64", **fields):
    known = {"output": "libk.so", "evidence": "seen", "options": {"split": "auto", "O": "2"}}
    return OptionSet(tool="sycl-post-link", kind="sycl", target=target, **known | fields)


def log(*links, **fields):
    return File(path="build.log", format="log", option_sets=links, **fields)


def compilers(*entries, **fields):
    found = tuple(Compiler(e) if isinstance(e, str) else e for e in entries)
    return File(path="c.properties", format="compiler-list", compilers=found, **fields)


def package(kind, *files, **fields):
    """A folder with what its package says of itself."""
    return {"files": files, "packages": [Package("", kind, **fields)]}


def wheel(tag, *files, **fields):
    return package("wheel", *files, tags=(tag,), **fields)


def saved(build):
    """The snapshot of one file given by name, or of a folder given as a list."""
    if isinstance(build, File):
        build = {"single": True, "files": [build]}
    elif isinstance(build, list):
        build = {"files": build}
    return msgspec.json.encode({"schema": SCHEMA, "records": list(Recorded)} | build)
