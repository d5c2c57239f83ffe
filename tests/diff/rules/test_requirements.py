"""What a build needs of the system."""

from offscope.model import Import
from tests.support.host_records import (
    LIBC,
    LIBSTDCXX,
    MANYLINUX,
    abi3_module,
    glibc_import,
    needing_glibc,
)
from tests.support.records import function, package, pe, program, so, wheel
from tests.support.verdicts import briefly, cut, rows, verify


def declaring(name, library):
    return package("conda", so()), package("conda", so(needed=(library,)), requires=(name,))


def without_its_path(*needed):
    return ([so(needed=needed, runpath=path), so(path="libd.so")] for path in ("$ORIGIN", None))


def needs(library, version, **fields):
    return so(needed=(library,), imports=(Import("f", library, version),), **fields)


def glibc(**versions):
    return [needs(LIBC, f"GLIBC_2.{minor}", path=f"{name}.so") for name, minor in versions.items()]


def own_cxx(version):
    return [
        needs(LIBSTDCXX, version),
        so(function("f", version), path=LIBSTDCXX, versions=("GLIBCXX_3.4.21", "GLIBCXX_3.4.30")),
    ]


def zlib(version, **fields):
    return package("conda", needs("libz.so.1", f"ZLIB_{version}"), **fields)


NEEDS = {
    "a new dependency": (so(), so(needed=("libnew.so.1",)), "dependency.changed warning"),
    "a newer dependency": (
        so(needed=("libd.so.1",)),
        so(needed=("libd.so.2",)),
        "dependency.changed warning",
    ),
    "a dependency went": (so(needed=("libd.so.1",)), so(), "dependency.changed info"),
    "a dependency, in other case": (pe(needed=("D.dll",)), pe(needed=("d.DLL",)), ""),
    "dependencies that were not read": (so(gaps=cut("imports")), so(needed=("libd.so",)), "gap"),
    "another platform's dependencies": (
        so(needed=("libc.so.6",)),
        pe(needed=("kernel32.dll",)),
        "dependency.changed info",
    ),
    "the glibc floor rose": (
        needing_glibc("GLIBC_2.9"),
        needing_glibc("GLIBC_2.9", "GLIBC_2.34"),
        "dependency.changed warning",
    ),
    "the glibc floor fell": (
        needing_glibc("GLIBC_2.34"),
        needing_glibc("GLIBC_2.9"),
        "dependency.changed info",
    ),
    "a need under the floor": (
        needing_glibc("GLIBC_2.34"),
        needing_glibc("GLIBC_2.9", "GLIBC_2.34"),
        "",
    ),
    "$ORIGIN went": (so(runpath="$ORIGIN"), so(), "dependency.changed warning"),
    "a build folder went": (so(runpath="/build"), so(), ""),
}


@rows(NEEDS)
def test_needs(row):
    verify(row, words=briefly)


NEEDS_OF_PACKAGES = {
    "a dependency that conda declares": (
        package("conda", so()),
        package("conda", so(needed=("libcurl.so.4",)), requires=("libcurl",)),
        "dependency.changed info",
    ),
    "one that it does not": (
        package("conda", so()),
        package("conda", so(needed=("libcurl.so.4",)), requires=("zlib",)),
        "dependency.changed warning",
    ),
    "one that another module needed": (
        [so(), so(path="libb.so", needed=("libd.so",))],
        [so(needed=("libd.so",)), so(path="libb.so", needed=("libd.so",))],
        "dependency.changed info",
    ),
    "a part of glibc": (so(), so(needed=("libm.so.6",)), "dependency.changed info"),
    "a need under another file's floor": (
        [needing_glibc("GLIBC_2.17"), abi3_module(glibc_import("2.34"))],
        [needing_glibc("GLIBC_2.28"), abi3_module(glibc_import("2.34"))],
        "",
    ),
    "a newer Windows": (
        pe(lowest_system="6.0"),
        pe(lowest_system="10.0"),
        "dependency.changed warning",
    ),
}


@rows(NEEDS_OF_PACKAGES)
def test_needs_of_packages(row):
    verify(row, words=briefly)


DEPENDENCIES = {
    "declared by a short name": (
        *declaring("libuv", "libuv.so.1"),
        "dependency.changed info libuv.so.1",
    ),
    "or by a longer one": (
        *declaring("openssl", "libssl.so.3"),
        "dependency.changed info libssl.so.3",
    ),
    "glib is not libGL": (
        *declaring("glib", "libGL.so.1"),
        "dependency.changed warning libGL.so.1",
    ),
    "nor tk libtkrzw": (
        *declaring("tk", "libtkrzw.so.1"),
        "dependency.changed warning libtkrzw.so.1",
    ),
    "the old build held it": (
        [so(), program(needed=("libd.so",)), so(path="libd.so")],
        [so(needed=("libd.so",)), program(needed=("libd.so",))],
        "dependency.changed warning libd.so",
    ),
    "only a consumer needed it": (
        so(),
        so(needed=("libd.so",)),
        "dependency.changed warning libd.so",
        {"consumer": program(needed=("libd.so",))},
    ),
    "a gap may hide it": (so(needed=("libd.so",)), so(gaps=cut("imports")), "gap new truncated"),
    "another platform that needs nothing": (so(needed=(LIBC,)), pe(), ""),
    "or needed nothing": (so(), pe(needed=("kernel32.dll",)), ""),
    "a path that led outside": (*without_its_path("libx.so"), "dependency.changed warning $ORIGIN"),
    "one that led to the build's own": (
        *without_its_path("libd.so"),
        "dependency.changed info $ORIGIN",
    ),
    "one that glibc does not need": (*without_its_path(LIBC), "dependency.changed info $ORIGIN"),
    "macOS's path": (so(runpath="@loader_path"), so(), "dependency.changed warning @loader_path"),
    "each need above the old floor": (
        glibc(a=17, b=17, c=17),
        glibc(a=34, b=28, c=17),
        "dependency.changed warning GLIBC_2.34; dependency.changed warning GLIBC_2.28",
    ),
    "declaring libc does not lower it": (
        package("deb", *glibc(a=17)),
        package("deb", *glibc(a=34), requires=("libc6",)),
        "dependency.changed warning GLIBC_2.34",
    ),
    "a library that the build holds sets no floor": (
        own_cxx("GLIBCXX_3.4.21"),
        own_cxx("GLIBCXX_3.4.30"),
        "",
    ),
    "CentOS 7 has all of GCC 4": (
        needs("libgcc_s.so.1", "GCC_3.0"),
        needs("libgcc_s.so.1", "GCC_4.8.0"),
        "",
    ),
    "libgcc and libstdc++ share a floor": (
        [needs(LIBSTDCXX, "GLIBCXX_3.4"), needs("libgcc_s.so.1", "GCC_3.0", path="b.so")],
        [needs(LIBSTDCXX, "GLIBCXX_3.4"), needs("libgcc_s.so.1", "GCC_12.0.0", path="b.so")],
        "dependency.changed warning GCC_12.0.0",
    ),
    "another library's floor": (
        zlib("1.2.3"),
        zlib("1.2.9"),
        "dependency.changed warning ZLIB_1.2.9",
    ),
    "which is declared": (
        zlib("1.2.3"),
        zlib("1.2.9", requires=("libz",)),
        "dependency.changed info ZLIB_1.2.9",
    ),
    "or fell": (zlib("1.2.9"), zlib("1.2.3"), "dependency.changed info ZLIB_1.2.3"),
    "two libraries' versions are not one scale": (
        needs("liba.so", "V_1"),
        needs("libb.so", "V_2"),
        "dependency.changed info liba.so; dependency.changed warning libb.so",
    ),
    "a first claim": (wheel("cp39-abi3-linux_x86_64", so()), wheel(MANYLINUX, so()), ""),
    "none any more": (wheel(MANYLINUX, so()), wheel("cp39-abi3-linux_x86_64", so()), ""),
}


@rows(DEPENDENCIES)
def test_dependencies(row):
    verify(row, "dependency.changed")
