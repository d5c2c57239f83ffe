"""Modules that would not load, or only on a condition."""

from msgspec.structs import replace

from offscope.model import Import
from tests.support.host_records import INLINE_COPY, LIBK_AND_LIBC, MANYLINUX, abi3_module, app, uses
from tests.support.records import function, package, pe, program, so, wheel
from tests.support.verdicts import briefly, by_module, comparison, cut, older, rows, verify

STRING_DISPOSE = "_ZNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE10_M_disposeEv"


def dll_user(*names, library="k.dll", **fields):
    return pe(imports=tuple(Import(name, library) for name in names), **{"path": "u.dll"} | fields)


SEVERITIES = {
    "a consumer's import went": (
        so("f"),
        so(),
        "consumer.broken breaking; export.removed breaking",
        {"consumer": program("f")},
    ),
    "a weak import went": (
        so("f"),
        so(),
        "export.removed breaking",
        {"consumer": program(Import("f", weak=True))},
    ),
    "a delay import went": (
        pe("f"),
        pe(),
        "consumer.broken breaking; export.removed breaking",
        {"consumer": pe(path="u.dll", imports=(Import("f", "k.dll", delay=True),))},
    ),
    "checked alone": (None, [so(), program("f", runpath="$ORIGIN")], "consumer.broken breaking"),
    "it was broken before": (
        [so(), program("f", runpath="$ORIGIN")],
        [so("g"), program("f", runpath="$ORIGIN")],
        "export.added info",
    ),
    "a consumer that the old build failed too": (
        so(),
        so("g"),
        "consumer.broken breaking; export.added info",
        {"consumer": program("f")},
    ),
    "the old build's modules raise no severity": (
        [so(INLINE_COPY), uses(INLINE_COPY.name)],
        [so(), uses()],
        "export.removed-weak warning",
    ),
    "moved into a dependency": (
        [so("f"), so(path="libd.so")],
        [so(needed=("libd.so",), runpath="$ORIGIN"), so("f", path="libd.so")],
        "export.changed info; export.added info; dependency.changed info",
    ),
    "moved there without its version": (
        [so(function("f", "V1")), so(path="libd.so")],
        [so(needed=("libd.so",)), so(function("f", "V1"), path="libd.so")],
        "export.removed breaking; export.added info; dependency.changed info",
    ),
    "moved to a library that it does not load": (
        [so("f"), so(path="libd.so")],
        [so(), so("f", path="libd.so")],
        "export.removed breaking; export.added info",
    ),
    "lost its version, which lives on": (
        so(function("f", "V1"), function("g", "V1")),
        so("f", function("g", "V1")),
        "export.version-moved info",
    ),
    "a vtable was hidden": (
        so(function("_ZTVN1n1BE", binding="weak"), "_ZN1n1BD0Ev"),
        so("_ZN1n1BD0Ev"),
        "export.removed breaking",
    ),
    "an inline class's vtable went": (
        so(function("_ZTVN1n1BE", binding="weak")),
        so(),
        "export.removed-weak warning",
    ),
    "libstdc++ supplies an inline copy that went": (
        [so(function(STRING_DISPOSE, binding="weak")), uses(STRING_DISPOSE)],
        [so(), uses(STRING_DISPOSE)],
        "export.removed-weak warning",
    ),
    "glibc supplies what was never linked to it": (
        None,
        [so(imports=(Import("sin"),)), program(runpath="$ORIGIN")],
        "",
    ),
    "an unknown library can supply anything": (
        None,
        [so(), program("f", needed=("libk.so", "libx.so"), runpath="$ORIGIN")],
        "",
    ),
    "it may have taken the symbol over": (
        [so("f"), uses("f")],
        [so(needed=("libk_cpu.so",)), uses("f")],
        "export.removed breaking; dependency.changed warning; consumer.broken warning",
    ),
    "an unrelated one has not": (
        [so("f"), uses("f")],
        [so(needed=("libx.so",)), uses("f")],
        "export.removed breaking; dependency.changed warning; consumer.broken breaking",
    ),
    "a plug-in may import from its host": (None, [so(), uses("host_f", needed=LIBK_AND_LIBC)], ""),
    "but not what is named like its library": (
        None,
        [so(), uses("k_f", needed=LIBK_AND_LIBC)],
        "consumer.broken breaking",
    ),
    "which is only a guess in a diff": (
        [so(), uses(needed=LIBK_AND_LIBC)],
        [so(), uses("k_f", needed=LIBK_AND_LIBC)],
        "consumer.broken warning",
    ),
    "a new import from a host": (
        [so(), uses("host_f", needed=LIBK_AND_LIBC)],
        [so(), uses("host_f", "host_g", needed=LIBK_AND_LIBC)],
        "",
    ),
    "programs do not supply each other": (
        None,
        [so(), program("f", runpath="$ORIGIN"), so("f", path="other", type="executable")],
        "consumer.broken breaking",
    ),
    "a program supplies its libraries": (
        None,
        [so(imports=(Import("f"),)), replace(program(runpath="$ORIGIN"), exports=(function("f"),))],
        "",
    ),
    "a library that was not read may have it": (
        None,
        [so(gaps=cut("exports")), program("f", runpath="$ORIGIN")],
        "gap",
    ),
    "a program's path misses it": (
        None,
        [so(path="lib64/libk.so"), program(runpath="$ORIGIN/lib")],
        "consumer.broken breaking",
    ),
    "a path from the build machine": (
        None,
        [so(), program(runpath="/build/lib")],
        "consumer.broken warning",
    ),
    "no paths at all": (None, [so(path="lib/libk.so"), program(path="bin/app")], ""),
    "the system's folder of a Debian package": (
        None,
        package(
            "deb",
            so(path="usr/lib/libk.so"),
            program(path="usr/bin/app", runpath="$ORIGIN/../lib/app"),
        ),
        "",
    ),
    "an earlier import may have loaded it": (
        None,
        wheel(MANYLINUX, so(path="k/lib/libk.so"), abi3_module(needed=LIBK_AND_LIBC)),
        "consumer.broken warning",
    ),
    "a wheel's data is installed in the prefix": (
        None,
        wheel(
            MANYLINUX,
            so(path="k-1.data/data/lib/libk.so"),
            abi3_module(needed=LIBK_AND_LIBC, runpath="$ORIGIN/../../.."),
        ),
        "",
    ),
    "a driver that was never reached": (
        [so(path="d/libk.so"), uses()],
        [so("g", path="d/libk.so"), uses()],
        "export.added info",
    ),
    "a library that only its program helps": (
        [
            so(imports=(Import("f"),), needed=("libd.so",)),
            so("f", path="libd.so"),
            program(needed=("libk.so", "libd.so")),
        ],
        [
            so(imports=(Import("f"),)),
            so("f", path="libd.so"),
            program(needed=("libk.so", "libd.so")),
        ],
        "load.condition warning; dependency.changed info",
    ),
    "a DLL left the program's folder": (
        [pe("f"), dll_user("f", type="executable")],
        [pe("f", path="lib/k.dll"), dll_user("f", type="executable")],
        "consumer.broken breaking; file.changed info",
    ),
    "it left another DLL's folder": (
        [pe("f"), dll_user("f")],
        [pe("f", path="lib/k.dll"), dll_user("f")],
        "consumer.broken warning; file.changed info",
    ),
    "an API set is Windows' own": (
        None,
        [pe(path="api-ms-win-crt-l1.dll"), dll_user("f", library="api-ms-win-crt-l1.dll")],
        "",
    ),
    "the name inside a DLL": ([pe()], [pe(dll_name="inner.dll")], "file.identity info"),
    "an executable stack": (so(), so(executable_stack=True), "load.condition warning"),
    "it had one before": (
        so(executable_stack=True),
        so("f", executable_stack=True),
        "export.added info",
    ),
    "a program may have one": (None, program(executable_stack=True), ""),
    "4 KiB pages": (None, so(machine="arm64", page_size=4096), "load.condition warning"),
    "64 KiB pages": (None, so(machine="arm64", page_size=65536), ""),
    "much static TLS": (None, so(static_tls=1024), "load.condition warning"),
    "a little, as libgomp has": (None, so(static_tls=136), ""),
    "no dlopen": (None, so(no_dlopen=True), "load.condition warning"),
    "a shared library with no device link": (
        None,
        so(imports=(Import("__cudaRegisterLinkedBinary_1_k_cu"),)),
        "consumer.broken breaking",
    ),
}


@rows(SEVERITIES)
def test_severities(row):
    verify(row, words=briefly)


CONDITIONS = {
    "a program has room for its TLS": (None, program(static_tls=4096), ""),
    "and is not opened": (None, program(no_dlopen=True), ""),
    "an older snapshot may have had it": (older(so()), so(executable_stack=True), ""),
    "or may still have it": (so(executable_stack=True), older(so("f")), ""),
}


@rows(CONDITIONS)
def test_conditions(row):
    verify(row, "consumer.broken", "load.condition", words=by_module)


def test_a_module_is_listed_if_it_takes_or_lacks_something():
    build = [so("f"), app("f", path="takes"), app("g", path="lacks"), app(path="idle")]
    found = comparison(None, build).consumers
    assert {c.file: (c.resolved, c.missing) for c in found} == {"takes": (1, 0), "lacks": (0, 1)}
