"""When a symbol that nothing supplies is the build's fault."""

from msgspec.structs import replace

from offscope.model import Import
from tests.support.host_records import (
    LIBD,
    LIBD_OUT_OF_REACH,
    LIBK,
    LIBK_1,
    LIBK_AND_LIBD,
    VERSIONED_IMPORT,
    app,
    exe,
    libd,
    libk,
    plug,
    rpath,
)
from tests.support.records import function, pe, program, so
from tests.support.verdicts import by_module, rows, verify

LIBK_AND_UNKNOWN = ("libk.so", "libx.so")


def host(*imports, **fields):
    return app("dlopen", *imports, **fields)


TWO_COPIES_OF_LIBD = [
    libd(function("f", "V1"), path="a/libd.so", soname=None),
    libd(function("f", "V2"), path="b/libd.so"),
]
PROGRAM_IN_DOUBT = app(path="a", needed=LIBK_AND_UNKNOWN)
PROGRAM_FULLY_KNOWN = app(path="b")
SYMBOL_MOVED = ([so("f"), libd(), plug("f")], [so(), libd("f"), plug("f")])

PROCESSES = {
    "each program answers for itself": (
        None,
        [libk("f"), app(path="a", exports=["f"]), app(path="b")],
        "breaking libk.so f",
    ),
    "with the copy that it finds": (
        None,
        [
            *TWO_COPIES_OF_LIBD,
            libk(Import("f", "libd.so", "V1"), needed=LIBD),
            app(path="first", **rpath("$ORIGIN:$ORIGIN/a")),
            app(
                path="second", needed=("libk.so", "$ORIGIN/a/libd.so"), **rpath("$ORIGIN:$ORIGIN/b")
            ),
        ],
        "breaking libk.so f@V1",
    ),
    "the worst process counts": (
        [libk(needed=LIBD, runpath="$ORIGIN"), libd(), PROGRAM_IN_DOUBT, PROGRAM_FULLY_KNOWN],
        [
            libk("d_f", needed=LIBD, runpath="$ORIGIN"),
            libd(),
            PROGRAM_IN_DOUBT,
            PROGRAM_FULLY_KNOWN,
        ],
        "breaking libk.so d_f",
    ),
    "wherever it comes": (
        [
            libk(needed=LIBD, runpath="$ORIGIN"),
            libd(),
            replace(PROGRAM_FULLY_KNOWN, path="0"),
            PROGRAM_IN_DOUBT,
        ],
        [
            libk("d_f", needed=LIBD, runpath="$ORIGIN"),
            libd(),
            replace(PROGRAM_FULLY_KNOWN, path="0"),
            PROGRAM_IN_DOUBT,
        ],
        "breaking libk.so d_f",
    ),
    "a plug-in supplies its library": (
        None,
        [libk("f", needed=LIBD), libd(), plug(exports=["f"], runpath=None)],
        "",
    ),
    "which it names by its SONAME": (
        None,
        [
            libk("f", path="libk.so.1.0", soname="libk.so.1", needed=LIBD),
            libd(),
            plug(exports=["f"], needed=LIBK_1, runpath=None),
        ],
        "",
    ),
    "it was linked again, without the version": (
        [so(function("f", "V1")), plug(VERSIONED_IMPORT)],
        [so(), plug("f")],
        "breaking plug.so f",
    ),
    "it went, and the plug-in has no path": (
        [so("f"), plug("f", runpath=None)],
        [so(), plug("f", runpath=None)],
        "breaking plug.so f",
    ),
    "it is in a library that something may load": (
        [so("f"), libd(), plug("f", runpath=None)],
        [so(), libd("f"), plug("f", runpath=None)],
        "warning plug.so f",
    ),
    "but the plug-in found all by itself": (
        [so("f"), libd(), plug("f")],
        [so(), libd("f"), plug("f")],
        "breaking plug.so f",
    ),
    "and nothing loads before a program": (
        [so("f"), libd(), program("f", needed=LIBK_AND_UNKNOWN)],
        [so(), libd("f"), program("f", needed=LIBK_AND_UNKNOWN)],
        "breaking app f",
    ),
    "a library from outside took its place": (
        [so("f"), plug("f")],
        [plug("f", needed=("libx.so",))],
        "warning plug.so f",
    ),
    "its program no longer exports it": (
        [libk("f"), app(exports=["f"], needed=LIBK_AND_UNKNOWN)],
        [libk("f"), app(needed=LIBK_AND_UNKNOWN)],
        "breaking libk.so f",
    ),
    "though another program does": (
        [libk("f"), app(exports=["f"], needed=LIBK_AND_UNKNOWN)],
        [libk("f"), app(needed=LIBK_AND_UNKNOWN), app(path="b", exports=["f"], needed=())],
        "breaking libk.so f",
    ),
    "its program may now open it": (
        [libk("f"), host(exports=["f"])],
        [libk("f"), app(exports=["f"], needed=())],
        "",
    ),
    "it moved to a program that opens nothing": (
        [so("f"), plug("f")],
        [so(), plug("f"), app(exports=["f"], needed=())],
        "breaking plug.so f",
    ),
    "a new import that binds": ([so("f"), plug()], [so("f"), plug("f")], ""),
    "a weak one that never did": (
        [so(function("g", "V1")), plug(replace(VERSIONED_IMPORT, weak=True))],
        [so(function("g", "V1")), plug("f")],
        "",
    ),
}


@rows(PROCESSES)
def test_processes(row):
    verify(row, "consumer.broken", "load.condition", words=by_module)


GUESSES = {
    "other parameters": (
        None,
        [so("_ZN2ns1fEi"), plug("_ZN2ns1fEl")],
        "breaking plug.so _ZN2ns1fEl",
    ),
    "of a global function": (None, [so("_Z1fi"), plug("_Z1fl")], "breaking plug.so _Z1fl"),
    "another function may be the host's": (None, [so("_ZN2ns1fEi"), plug("_ZN2ns1gEi")], ""),
    "an inline copy shows nothing": (
        None,
        [so(function("_ZN2ns1fEi", binding="weak")), plug("_ZN2ns1fEl")],
        "",
    ),
    "nor a C++ function for a C name": (None, [so("cl_a", "_Z4cl_fi"), plug("cl_f")], ""),
    "nor an overload in std": (None, [so("_ZSt4drawN2ns1AE"), plug("_ZSt4drawN2ns1BE")], ""),
    "a library without a SONAME goes by its file name": (
        None,
        [so(soname=None), plug("k_f")],
        "breaking plug.so k_f",
    ),
    "the interpreter and libstdc++ need not be asked for": (
        None,
        [so(), plug("PyErr_Clear", "_Znwm", needed=LIBK)],
        "",
    ),
    "another library of the build has it": (None, [so(), libd("k_f"), plug("k_f")], ""),
    "a new import, named like the build's": (
        [so("cl_a"), plug("host_f")],
        [so("cl_a"), plug("host_f", "cl_b")],
        "warning plug.so cl_b",
    ),
    "one that it always had": ([so("cl_a"), plug("cl_b")], [so("cl_a"), plug("cl_b")], ""),
    "the first that would need a host": (
        [so("f"), plug("f", "puts", Import("hook", weak=True))],
        [so("f"), plug("f", "puts", "host_f")],
        "warning plug.so host_f",
    ),
}


@rows(GUESSES)
def test_guesses(row):
    verify(row, "consumer.broken", "load.condition", words=by_module)


HOSTS = {
    "the host has loaded what has it now": (
        [*SYMBOL_MOVED[0], host(needed=LIBD)],
        [*SYMBOL_MOVED[1], host(needed=LIBD)],
        "",
    ),
    "a program that opens nothing is no host": (
        [*SYMBOL_MOVED[0], app(needed=LIBD)],
        [*SYMBOL_MOVED[1], app(needed=LIBD)],
        "breaking plug.so f",
    ),
    "nor is a library": (
        [*SYMBOL_MOVED[0], plug("dlopen", path="b.so", needed=LIBD)],
        [*SYMBOL_MOVED[1], plug("dlopen", path="b.so", needed=LIBD)],
        "breaking plug.so f",
    ),
    "nor a program for another machine": (
        [so("f"), plug("f")],
        [so(), plug("f"), libd("f", machine="arm64"), host(needed=LIBD, machine="arm64")],
        "breaking plug.so f",
    ),
    "or for Windows": (
        [so("f"), plug("f")],
        [
            so(),
            plug("f"),
            replace(exe("LoadLibraryA", library="kernel32.dll"), exports=pe("f").exports),
        ],
        "breaking plug.so f",
    ),
    "the host has loaded the library": (
        None,
        [so(path="lib/libk.so"), plug(), host(runpath="$ORIGIN/lib")],
        "",
    ),
    "as before": (
        [so(path="lib/libk.so"), plug(), host(runpath="$ORIGIN/lib")],
        [so(path="lib/libk.so"), plug(), host(runpath="$ORIGIN/lib")],
        "",
    ),
    "the plug-in used to find it itself": (
        [so(path="lib/libk.so"), plug(runpath="$ORIGIN/lib"), host(runpath="$ORIGIN/lib")],
        [so(path="lib/libk.so"), plug(), host(runpath="$ORIGIN/lib")],
        "condition plug.so libk.so",
    ),
    "a host that does not load it": (
        [so(), plug(), host(needed=())],
        [so(path="lib/libk.so"), plug(), host(needed=())],
        "breaking plug.so libk.so",
    ),
    "one that misses a library on the way": (
        [libk(needed=LIBD, runpath="$ORIGIN"), libd(), plug(), host(needed=())],
        [libk(needed=LIBD, runpath="$ORIGIN"), libd(path="lib/libd.so"), plug(), host(needed=())],
        "breaking libk.so libd.so",
    ),
    "one that has a copy of its own": (
        None,
        [*LIBD_OUT_OF_REACH, plug(), so(path="own/libk.so"), host(runpath="$ORIGIN/own")],
        "warning libk.so libd.so",
    ),
    "a library that always leaned on its program": (
        [libk("f"), libd("f"), app(needed=LIBK_AND_LIBD)],
        [libk("f"), libd("f"), app(needed=LIBK_AND_LIBD)],
        "",
    ),
    "it moved further down": (
        [so("f"), plug("f")],
        [so(needed=LIBD, runpath="$ORIGIN"), libd("f"), plug("f")],
        "",
    ),
    "glibc has it anyway": (
        [libk("puts", needed=LIBD), libd("puts"), app(needed=LIBK_AND_LIBD)],
        [libk("puts"), libd("puts"), app(needed=LIBK_AND_LIBD)],
        "",
    ),
}


@rows(HOSTS)
def test_hosts(row):
    verify(row, "consumer.broken", "load.condition", words=by_module)
