"""What a package promises, and whether its files keep that."""

from msgspec.structs import replace

from offscope.model import Import
from tests.support.host_records import (
    LIBC,
    LIBSTDCXX,
    MANYLINUX,
    abi3_module,
    glibc_import,
    needing_glibc,
)
from tests.support.records import package, pe, program, so, wheel
from tests.support.verdicts import briefly, cut, older, rows, verify

PYTHON_IMPORT = Import("PyModule_Create2")
HASHED = "libwork-0a1b2c3d.so"
DELOCATED = "@loader_path/.dylibs/libwork.dylib"
MACOS_TAG = "cp39-abi3-macosx_11_0_x86_64"
ON_ARM = {"machine": "arm64"}
PYTHON_311_TAG = "cp311-cp311-manylinux_2_28_x86_64"
WINDOWS_TAG = "cp39-abi3-win_amd64"


def pyd(*imports, init="PyInit_m"):
    return pe(init, path="m.pyd", imports=(Import(PYTHON_IMPORT.name, "python3.dll"), *imports))


def extension(*imports, init="PyInit_m", **fields):
    imports = (
        PYTHON_IMPORT,
        *(Import(item) if isinstance(item, str) else item for item in imports),
    )
    known = {"path": "m.abi3.so", "soname": None, "needed": (LIBC,), "imports": imports}
    return so(init, **known | fields)


def cxx(version):
    return wheel(MANYLINUX, extension(Import("f", LIBSTDCXX, version)))


def tied(release):
    return extension(path=f"m.cpython-{release}-x86_64-linux-gnu.so")


SEVERITIES = {
    "a wheel that keeps its word": (None, wheel(MANYLINUX, abi3_module(glibc_import("2.28"))), ""),
    "glibc above the tag": (
        None,
        wheel(MANYLINUX, abi3_module(glibc_import("2.34"))),
        "package.promise breaking",
    ),
    "in a library that is loaded on request": (
        None,
        wheel(MANYLINUX, abi3_module(), needing_glibc("GLIBC_2.34")),
        "package.promise warning",
    ),
    "it was above before": (
        wheel(MANYLINUX, abi3_module(glibc_import("2.34"))),
        wheel(MANYLINUX, abi3_module(glibc_import("2.34"), size=1)),
        "",
    ),
    "it rose further": (
        wheel(MANYLINUX, abi3_module(glibc_import("2.34"))),
        wheel(MANYLINUX, abi3_module(glibc_import("2.38"))),
        "package.promise breaking; dependency.changed warning",
    ),
    "a rise within the tag": (
        wheel(MANYLINUX, abi3_module(glibc_import("2.17"))),
        wheel(MANYLINUX, abi3_module(glibc_import("2.28"))),
        "dependency.changed info",
    ),
    "libstdc++ above the tag": (
        None,
        wheel(MANYLINUX, abi3_module(Import("f", "libstdc++.so.6", "GLIBCXX_3.4.30"))),
        "package.promise warning",
    ),
    "glibc above what conda is told": (
        None,
        package("conda", needing_glibc("GLIBC_2.28"), glibc="2.17"),
        "package.promise breaking",
    ),
    "glibc in a musllinux wheel": (
        None,
        wheel("cp39-abi3-musllinux_1_2_x86_64", abi3_module()),
        "package.promise breaking",
    ),
    "musl in a manylinux wheel": (
        None,
        wheel(MANYLINUX, abi3_module(needed=("libc.musl-x86_64.so.1",))),
        "package.promise breaking",
    ),
    "another machine": (
        None,
        wheel(MANYLINUX, abi3_module(machine="arm64")),
        "package.promise breaking",
    ),
    "an abi3 wheel for one Python": (
        None,
        wheel(MANYLINUX, abi3_module(path="k/_m.cpython-39-x86_64-linux-gnu.so")),
        "package.promise breaking",
    ),
    "another Python": (
        None,
        wheel("cp312-cp312-linux_x86_64", abi3_module(path="k/_m.cpython-311-x86_64-linux-gnu.so")),
        "package.promise breaking",
    ),
    "beyond the stable ABI": (
        None,
        wheel(MANYLINUX, abi3_module("_PyLong_Sign")),
        "package.promise warning",
    ),
    "stable only since a later release": (
        None,
        wheel(MANYLINUX, abi3_module("PyType_GetName")),
        "package.promise warning",
    ),
    "an init function of another name": (
        None,
        [abi3_module(path="k/_n.abi3.so")],
        "package.promise breaking",
    ),
    "a library for ctypes needs none": (None, [so(path="k/_n.abi3.so")], ""),
    "a library is left out": (
        None,
        wheel(MANYLINUX, abi3_module(needed=("libwork.so",))),
        "package.promise warning",
    ),
    "a dependency has it": (
        None,
        wheel(
            MANYLINUX, abi3_module(needed=("libcublas.so.12",)), requires=("nvidia-cublas-cu12",)
        ),
        "",
    ),
    "the GPU driver has it": (None, wheel(MANYLINUX, abi3_module(needed=("libcuda.so.1",))), ""),
    "a plain linux tag promises nothing": (
        None,
        wheel("cp39-abi3-linux_x86_64", abi3_module(needed=("libwork.so",))),
        "",
    ),
    "a bundled copy is not there": (
        None,
        wheel(MANYLINUX, abi3_module(needed=("libwork-0a1b2c3d.so",))),
        "package.promise breaking",
    ),
}


@rows(SEVERITIES)
def test_severities(row):
    verify(row, words=briefly)


PROMISES = {
    "a .pyd needs its init function": (None, [pyd(init="f")], "package.promise breaking PyInit_m"),
    "so does a lone file": (None, extension(init="f"), "package.promise breaking PyInit_m"),
    "which may be called anything": (None, extension(path="new.abi3.so"), ""),
    "a library that embeds Python needs none": (None, [extension(init="f", path="libk.so")], ""),
    "nor one that is linked against": (None, [extension(init="f"), so(needed=("m.abi3.so",))], ""),
    "nor one that no import statement can name": (
        None,
        [extension(init="f", path="k-core.abi3.so")],
        "",
    ),
    "a name that is not ASCII is in Punycode": (
        None,
        [extension(init="PyInitU_caf_dma", path="café.abi3.so")],
        "",
    ),
    "a gap may hide it": (None, [extension(init="f", gaps=cut("exports"))], "gap new truncated"),
    "an older snapshot shows that it went": (
        older([extension()]),
        [extension(init="f")],
        "package.promise breaking PyInit_m",
    ),
    "but has no tags": (older([extension()]), wheel(MANYLINUX, extension(needed=(HASHED,))), ""),
    "a breach under another hash": (
        wheel(MANYLINUX, extension(needed=(HASHED,))),
        wheel(MANYLINUX, extension(needed=("libwork-9a1b2c3d.so",))),
        "",
    ),
    "a program must start": (
        None,
        package(
            "conda", so(), program(Import("f", LIBC, "GLIBC_2.34"), needed=(LIBC,)), glibc="2.28"
        ),
        "package.promise breaking GLIBC_2.34",
    ),
    "an extension that another loads": (
        None,
        wheel(
            MANYLINUX,
            extension(),
            extension(init="PyInit_n", path="n.abi3.so", needed=("m.abi3.so",), runpath="$ORIGIN"),
        ),
        "",
    ),
    "the highest libstdc++ of the tag": (None, cxx("GLIBCXX_3.4.24"), ""),
    "the next": (None, cxx("GLIBCXX_3.4.25"), "package.promise warning GLIBCXX_3.4.25"),
    "its C++ ABI": (None, cxx("CXXABI_1.3.11"), ""),
    "a later one": (None, cxx("CXXABI_1.3.13"), "package.promise warning CXXABI_1.3.13"),
    "an extension for another machine": (
        None,
        wheel(MANYLINUX, so(), extension(**ON_ARM)),
        "package.promise breaking arm64",
    ),
    "every library is": (None, wheel(MANYLINUX, so(**ON_ARM)), "package.promise breaking arm64"),
    "only a spare one": (None, wheel(MANYLINUX, so(**ON_ARM), extension()), ""),
    "only a helper program": (None, wheel(MANYLINUX, program(needed=(), **ON_ARM)), ""),
    "the tag's own Python": (None, wheel(PYTHON_311_TAG, tied(311)), ""),
    "another, beside one for all": (None, wheel(MANYLINUX, tied(311), extension()), ""),
    "only abi3 promises the stable ABI": (
        None,
        wheel(PYTHON_311_TAG, extension("_PyLong_Sign")),
        "",
    ),
    "a tag that names no release": (None, wheel("py3-abi3-linux_x86_64", extension()), ""),
    "stable since the tag's release": (
        None,
        wheel(MANYLINUX, extension("PyInterpreterState_Get")),
        "",
    ),
    "musllinux lets a wheel leave out only libc and zlib": (
        None,
        wheel(
            "cp39-abi3-musllinux_1_2_x86_64",
            extension(needed=("libc.musl-x86_64.so.1", "libz.so.1", "libgcc_s.so.1")),
        ),
        "package.promise warning libgcc_s.so.1",
    ),
    "Python brings Visual C++'s runtime": (
        None,
        wheel(WINDOWS_TAG, pyd(Import("f", "vcruntime140.dll"))),
        "",
    ),
    "it loads without a delay-loaded DLL": (
        None,
        wheel(WINDOWS_TAG, pyd(Import("f", "work.dll", delay=True))),
        "",
    ),
    "or a weak library": (
        None,
        wheel(
            "cp39-abi3-macosx_11_0_x86_64",
            replace(extension(needed=("@rpath/w",), weak_libraries=("@rpath/w",)), format="mach-o"),
        ),
        "",
    ),
    "a path into another package": (
        None,
        wheel(MANYLINUX, extension(needed=("libwork.so",), runpath="$ORIGIN/../other/lib")),
        "",
    ),
    "one from the build machine": (
        None,
        wheel(MANYLINUX, extension(needed=("libwork.so",), runpath="/build/../other/lib")),
        "package.promise warning libwork.so",
    ),
    "only this wheel can have a hashed name": (
        None,
        wheel(MANYLINUX, extension(needed=(HASHED,)), requires=("work",)),
        f"package.promise breaking {HASHED}",
    ),
    "or a library in delocate's folder": (
        None,
        wheel(MACOS_TAG, replace(extension(needed=(DELOCATED,)), format="mach-o")),
        f"package.promise breaking {DELOCATED}",
    ),
    "Android has its own system libraries and pages, but no C++ library": (
        None,
        wheel(
            "cp39-abi3-android_24_x86_64",
            extension(needed=("libdl.so", "libc++_shared.so"), page_size=16384),
        ),
        "package.promise warning libc++_shared.so",
    ),
    "whatever else is left out": (
        None,
        wheel(MANYLINUX, extension(needed=(HASHED, "libx.so"))),
        f"package.promise breaking {HASHED}; package.promise warning libx.so",
    ),
    "unless a dependency's library loads it first": (
        None,
        wheel(MANYLINUX, extension(needed=(HASHED, "libtorch.so")), requires=("torch",)),
        f"package.promise warning {HASHED}",
    ),
}


@rows(PROMISES)
def test_promises(row):
    verify(row, "package.promise")
