"""What a package promises, and what a build needs of the system."""

from msgspec.structs import replace

from offscope.model import Import
from tests.support.records import function, package, pe, program, so, wheel
from tests.support.verdicts import cut, older, rows, verify

TAG, WINDOWS = "cp39-abi3-manylinux_2_28_x86_64", "cp39-abi3-win_amd64"
CP311 = "cp311-cp311-manylinux_2_28_x86_64"
API, HASHED = Import("PyModule_Create2"), "libwork-0a1b2c3d.so"
LIBC, CXX = "libc.so.6", "libstdc++.so.6"
ARM = {"machine": "arm64"}


def extension(*imports, init="PyInit_m", **fields):
    imports = (API, *(Import(item) if isinstance(item, str) else item for item in imports))
    known = {"path": "m.abi3.so", "soname": None, "needed": (LIBC,), "imports": imports}
    return so(init, **known | fields)


def tied(release):
    return extension(path=f"m.cpython-{release}-x86_64-linux-gnu.so")


def pyd(*imports, init="PyInit_m"):
    return pe(init, path="m.pyd", imports=(Import(API.name, "python3.dll"), *imports))


def cxx(version):
    return wheel(TAG, extension(Import("f", CXX, version)))


def needs(library, version, **fields):
    return so(needed=(library,), imports=(Import("f", library, version),), **fields)


def declaring(name, library):
    return package("conda", so()), package("conda", so(needed=(library,)), requires=(name,))


def zlib(version, **fields):
    return package("conda", needs("libz.so.1", f"ZLIB_{version}"), **fields)


def glibc(**versions):
    return [needs(LIBC, f"GLIBC_2.{minor}", path=f"{name}.so") for name, minor in versions.items()]


def own_cxx(version):
    return [
        needs(CXX, version),
        so(function("f", version), path=CXX, versions=("GLIBCXX_3.4.21", "GLIBCXX_3.4.30")),
    ]


def without_its_path(*needed):
    return ([so(needed=needed, runpath=path), so(path="libd.so")] for path in ("$ORIGIN", None))


# fmt: off
PROMISES = {
    "a .pyd needs its init function": (None, [pyd(init="f")], "package.promise breaking PyInit_m"),
    "so does a lone file": (None, extension(init="f"), "package.promise breaking PyInit_m"),
    "which may be called anything": (None, extension(path="new.abi3.so"), ""),
    "a library that embeds Python needs none": (None, [extension(init="f", path="libk.so")], ""),
    "nor one that is linked against": (None, [extension(init="f"), so(needed=("m.abi3.so",))], ""),
    "nor one that no import statement can name": (None, [extension(init="f", path="k-core.abi3.so")], ""),
    "a name that is not ASCII is in Punycode": (None, [extension(init="PyInitU_caf_dma", path="café.abi3.so")], ""),
    "a gap may hide it": (None, [extension(init="f", gaps=cut("exports"))], "gap new truncated"),
    "an older snapshot shows that it went": (older([extension()]), [extension(init="f")], "package.promise breaking PyInit_m"),
    "but has no tags": (older([extension()]), wheel(TAG, extension(needed=(HASHED,))), ""),
    "a breach under another hash": (wheel(TAG, extension(needed=(HASHED,))), wheel(TAG, extension(needed=("libwork-9a1b2c3d.so",))), ""),
    "a program must start": (None, package("conda", so(), program(Import("f", LIBC, "GLIBC_2.34"), needed=(LIBC,)), glibc="2.28"), "package.promise breaking GLIBC_2.34"),
    "an extension that another loads": (None, wheel(TAG, extension(), extension(init="PyInit_n", path="n.abi3.so", needed=("m.abi3.so",), runpath="$ORIGIN")), ""),
    "RHEL 8's libstdc++": (None, cxx("GLIBCXX_3.4.25"), ""),
    "the next": (None, cxx("GLIBCXX_3.4.26"), "package.promise warning GLIBCXX_3.4.26"),
    "its C++ ABI": (None, cxx("CXXABI_1.3.11"), ""),
    "a later one": (None, cxx("CXXABI_1.3.13"), "package.promise warning CXXABI_1.3.13"),
    "an extension for another machine": (None, wheel(TAG, so(), extension(**ARM)), "package.promise breaking arm64"),
    "every library is": (None, wheel(TAG, so(**ARM)), "package.promise breaking arm64"),
    "only a spare one": (None, wheel(TAG, so(**ARM), extension()), ""),
    "only a helper program": (None, wheel(TAG, program(needed=(), **ARM)), ""),
    "the tag's own Python": (None, wheel(CP311, tied(311)), ""),
    "another, beside one for all": (None, wheel(TAG, tied(311), extension()), ""),
    "only abi3 promises the stable ABI": (None, wheel(CP311, extension("_PyLong_Sign")), ""),
    "a tag that names no release": (None, wheel("py3-abi3-linux_x86_64", extension()), ""),
    "stable since the tag's release": (None, wheel(TAG, extension("PyInterpreterState_Get")), ""),
    "musl systems have a libgcc too": (None, wheel("cp39-abi3-musllinux_1_2_x86_64", extension(needed=("libgcc_s.so.1",))), ""),
    "Python brings Visual C++'s runtime": (None, wheel(WINDOWS, pyd(Import("f", "vcruntime140.dll"))), ""),
    "it loads without a delay-loaded DLL": (None, wheel(WINDOWS, pyd(Import("f", "work.dll", delay=True))), ""),
    "or a weak library": (None, wheel("cp39-abi3-macosx_11_0_x86_64", replace(extension(needed=("@rpath/w",), weak_libraries=("@rpath/w",)), format="mach-o")), ""),
    "a path into another package": (None, wheel(TAG, extension(needed=("libwork.so",), runpath="$ORIGIN/../other/lib")), ""),
    "one from the build machine": (None, wheel(TAG, extension(needed=("libwork.so",), runpath="/build/../other/lib")), "package.promise warning libwork.so"),
    "only this wheel can have a hashed name": (None, wheel(TAG, extension(needed=(HASHED,)), requires=("work",)), f"package.promise breaking {HASHED}"),
    "whatever else is left out": (None, wheel(TAG, extension(needed=(HASHED, "libx.so"))), f"package.promise breaking {HASHED}; package.promise warning libx.so"),
    "unless a dependency's library loads it first": (None, wheel(TAG, extension(needed=(HASHED, "libtorch.so")), requires=("torch",)), f"package.promise warning {HASHED}"),
}

DEPENDENCIES = {
    "declared by a short name": (*declaring("libuv", "libuv.so.1"), "dependency.changed info libuv.so.1"),
    "or by a longer one": (*declaring("openssl", "libssl.so.3"), "dependency.changed info libssl.so.3"),
    "glib is not libGL": (*declaring("glib", "libGL.so.1"), "dependency.changed warning libGL.so.1"),
    "nor tk libtkrzw": (*declaring("tk", "libtkrzw.so.1"), "dependency.changed warning libtkrzw.so.1"),
    "the old build held it": ([so(), program(needed=("libd.so",)), so(path="libd.so")], [so(needed=("libd.so",)), program(needed=("libd.so",))], "dependency.changed warning libd.so"),
    "only a consumer needed it": (so(), so(needed=("libd.so",)), "dependency.changed warning libd.so", {"consumer": program(needed=("libd.so",))}),
    "a gap may hide it": (so(needed=("libd.so",)), so(gaps=cut("imports")), "gap new truncated"),
    "another platform that needs nothing": (so(needed=(LIBC,)), pe(), ""),
    "or needed nothing": (so(), pe(needed=("kernel32.dll",)), ""),
    "a path that led outside": (*without_its_path("libx.so"), "dependency.changed warning $ORIGIN"),
    "one that led to the build's own": (*without_its_path("libd.so"), "dependency.changed info $ORIGIN"),
    "one that glibc does not need": (*without_its_path(LIBC), "dependency.changed info $ORIGIN"),
    "macOS's path": (so(runpath="@loader_path"), so(), "dependency.changed warning @loader_path"),
    "each need above the old floor": (glibc(a=17, b=17, c=17), glibc(a=34, b=28, c=17), "dependency.changed warning GLIBC_2.34; dependency.changed warning GLIBC_2.28"),
    "declaring libc does not lower it": (package("deb", *glibc(a=17)), package("deb", *glibc(a=34), requires=("libc6",)), "dependency.changed warning GLIBC_2.34"),
    "a library that the build holds sets no floor": (own_cxx("GLIBCXX_3.4.21"), own_cxx("GLIBCXX_3.4.30"), ""),
    "CentOS 7 has all of GCC 4": (needs("libgcc_s.so.1", "GCC_3.0"), needs("libgcc_s.so.1", "GCC_4.8.0"), ""),
    "libgcc and libstdc++ share a floor": ([needs(CXX, "GLIBCXX_3.4"), needs("libgcc_s.so.1", "GCC_3.0", path="b.so")], [needs(CXX, "GLIBCXX_3.4"), needs("libgcc_s.so.1", "GCC_12.0.0", path="b.so")], "dependency.changed warning GCC_12.0.0"),
    "another library's floor": (zlib("1.2.3"), zlib("1.2.9"), "dependency.changed warning ZLIB_1.2.9"),
    "which is declared": (zlib("1.2.3"), zlib("1.2.9", requires=("libz",)), "dependency.changed info ZLIB_1.2.9"),
    "or fell": (zlib("1.2.9"), zlib("1.2.3"), "dependency.changed info ZLIB_1.2.3"),
    "two libraries' versions are not one scale": (needs("liba.so", "V_1"), needs("libb.so", "V_2"), "dependency.changed info liba.so; dependency.changed warning libb.so"),
    "a first claim": (wheel("cp39-abi3-linux_x86_64", so()), wheel(TAG, so()), ""),
    "none any more": (wheel(TAG, so()), wheel("cp39-abi3-linux_x86_64", so()), ""),
}
# fmt: on


@rows(PROMISES)
def test_promises(row):
    verify(row, "package.promise")


@rows(DEPENDENCIES)
def test_dependencies(row):
    verify(row, "dependency.changed")
