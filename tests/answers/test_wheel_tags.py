"""What each part of a wheel's tag fixes: the Python, the system, the suffix and the libraries."""

from msgspec.structs import replace

from offscope.model import Import
from tests.answers.test_promises import extension
from tests.support.host_records import LIBC, MANYLINUX, dylib, sliced
from tests.support.records import package, pe, so, wheel
from tests.support.verdicts import rows, verify

LINUX, MUSL = "manylinux_2_28_x86_64", "musllinux_1_2_x86_64"
WITH_GIL = "a Python with the GIL"


def named(tag, *suffixes, **fields):
    return wheel(tag, *(extension(path=f"m.{suffix}", **fields) for suffix in suffixes))


def pyd(tag, library, path="m.pyd"):
    return wheel(tag, pe("PyInit_m", path=path, imports=(Import("PyModule_Create2", library),)))


def both_stable_abis(suffix):
    tags = (f"cp315-abi3-{LINUX}", f"cp315-abi3t-{LINUX}")
    return package("wheel", extension(path=f"m.{suffix}"), tags=tags)


def needing(tag, library, version=None, **fields):
    imports = [Import("f", library, version)] if version else []
    return wheel(f"cp39-abi3-{tag}", extension(*imports, needed=(library,), **fields))


def weighed(finding, change):
    return f"{finding.severity} {change.subject}"


PYTHONS = {
    "free-threaded": (None, named(f"cp313-cp313t-{LINUX}", "cpython-313t-x86_64-linux-gnu.so"), ""),
    "in a wheel for the GIL": (
        None,
        named(f"cp313-cp313-{LINUX}", "cpython-313t-x86_64-linux-gnu.so"),
        "breaking free-threaded Python 3.13",
    ),
    "3.15t does not look for abi3": (
        None,
        named(f"cp315-cp315t-{LINUX}", "abi3.so"),
        f"breaking {WITH_GIL}",
    ),
    "3.14t still does": (None, named(f"cp314-cp314t-{LINUX}", "abi3.so"), f"warning {WITH_GIL}"),
    "abi3t serves both": (None, both_stable_abis("abi3t.so"), ""),
    "also with a platform": (None, both_stable_abis("abi3t-x86_64-linux-gnu.so"), ""),
    "abi3 only one": (None, both_stable_abis("abi3.so"), f"breaking {WITH_GIL}"),
    "abi3t before its time": (
        None,
        named(MANYLINUX, "abi3t.so"),
        "breaking Python 3.15 and later",
    ),
    "python313t.dll": (None, pyd("cp313-cp313t-win_amd64", "python313t.dll"), ""),
    "python3.dll": (None, pyd("cp313-cp313t-win_amd64", "python3.dll"), f"breaking {WITH_GIL}"),
    "python3t.dll": (None, pyd("cp315-abi3t-win_amd64", "python3t.dll"), ""),
    "PyPy": (None, named(f"pp311-pypy311_pp73-{LINUX}", "pypy311-pp73-x86_64-linux-gnu.so"), ""),
    "PyPy's in CPython's wheel": (
        None,
        named(f"cp311-cp311-{LINUX}", "pypy311-pp73-x86_64-linux-gnu.so"),
        "breaking PyPy 3.11",
    ),
    "a name like Python's that another library defines": (
        None,
        wheel(MANYLINUX, extension("PyMethod_New", needed=("libk.so",)), so("PyMethod_New")),
        "",
    ),
}


@rows(PYTHONS)
def test_pythons(row):
    verify(row, "package.promise", words=weighed)


SYSTEMS = {
    "glibc's suffix on musl": (
        None,
        named(f"cp311-cp311-{MUSL}", "cpython-311-x86_64-linux-gnu.so", needed=()),
        "breaking .cpython-311-x86_64-linux-gnu.so",
    ),
    "which Python 3.10 has there": (
        None,
        named(f"cp310-cp310-{MUSL}", "cpython-310-x86_64-linux-gnu.so", needed=()),
        "",
    ),
    "i686 is called i386": (
        None,
        named("cp311-cp311-manylinux2014_i686", "cpython-311-i386-linux-gnu.so", machine="x86"),
        "",
    ),
    "another Windows": (
        None,
        pyd("cp312-cp312-win_amd64", "python312.dll", "m.cp312-win_arm64.pyd"),
        "breaking .cp312-win_arm64.pyd",
    ),
    "an extension for each of two machines": (
        None,
        wheel(
            f"cp311-cp311-{LINUX}",
            extension(path="m.cpython-311-x86_64-linux-gnu.so"),
            extension(path="m.cpython-311-aarch64-linux-gnu.so", machine="arm64"),
        ),
        "",
    ),
    "only libraries for another system": (None, wheel(MANYLINUX, pe()), "breaking Windows"),
    "a helper for another system is held to nothing": (
        None,
        wheel(MANYLINUX, extension(), pe(imports=(Import("f", "work.dll"),))),
        "",
    ),
    "an extension for a phone": (
        None,
        wheel(
            "cp39-abi3-macosx_11_0_arm64",
            sliced(replace(extension(needed=()), format="mach-o"), arm64={"platform": "iOS"}),
        ),
        "breaking iOS",
    ),
    "the floor of a slice that is not loaded": (
        None,
        wheel(
            "py3-none-macosx_10_13_x86_64",
            sliced(
                dylib(lowest_system="14.0"),
                arm64={"lowest_system": "14.0"},
                x86_64={"lowest_system": "10.13"},
            ),
        ),
        "",
    ),
    "a library for ARM alone may ask for macOS 11": (
        None,
        wheel(
            "py3-none-macosx_10_13_universal2",
            sliced(dylib(), arm64={"lowest_system": "11.0"}),
            sliced(dylib(path="libq.dylib"), x86_64={"lowest_system": "10.13"}),
        ),
        "",
    ),
}


@rows(SYSTEMS)
def test_systems(row):
    verify(row, "package.promise", words=weighed)


PLUG_IN = so(path="k/plugins/libsql.so", needed=("libpq.so.5",))

LIBRARIES = {
    "libpython": (None, needing(LINUX, "libpython3.so"), "warning libpython3.so"),
    "in a wheel for this machine alone": (None, needing("linux_x86_64", "libpython3.so"), ""),
    "libmvec": (None, needing(LINUX, "libmvec.so.1"), ""),
    "under an older tag": (
        None,
        needing("manylinux2014_x86_64", "libmvec.so.1"),
        "warning libmvec.so.1",
    ),
    "zlib within the tag": (None, needing(LINUX, "libz.so.1", "ZLIB_1.2.9"), ""),
    "above it": (None, needing(LINUX, "libz.so.1", "ZLIB_1.2.12"), "warning ZLIB_1.2.12"),
    "and further than before": (
        needing("manylinux2014_x86_64", "libz.so.1", "ZLIB_1.2.9"),
        needing("manylinux2014_x86_64", "libz.so.1", "ZLIB_1.2.12"),
        "warning ZLIB_1.2.12",
    ),
    "each machine has its own ceiling": (
        None,
        needing("manylinux_2_34_aarch64", "libgcc_s.so.1", "GCC_11.0", machine="arm64"),
        "",
    ),
    "a version of glibc 2.42": (
        None,
        needing("manylinux_2_42_x86_64", LIBC, "GLIBC_ABI_DT_X86_64_PLT"),
        "",
    ),
    "one that cannot be dated": (
        None,
        needing("manylinux_2_42_x86_64", LIBC, "GLIBC_ABI_NEW"),
        "breaking GLIBC_ABI_NEW",
    ),
    "a plug-in for a library that not all users have": (
        None,
        wheel(MANYLINUX, extension(), PLUG_IN),
        "info libpq.so.5",
    ),
    "one that used to do without": (
        wheel(MANYLINUX, replace(PLUG_IN, needed=())),
        wheel(MANYLINUX, PLUG_IN),
        "breaking libpq.so.5",
    ),
}


@rows(LIBRARIES)
def test_libraries(row):
    verify(row, "package.promise", words=weighed)
