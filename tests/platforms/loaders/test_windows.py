"""How Windows finds a DLL and binds an import."""

from msgspec.structs import replace

from offscope.model import Export, Import
from tests.support.host_records import dll, exe
from tests.support.records import pe
from tests.support.verdicts import CUT_LISTING, by_module, rows, verify

ARM64X_DLL = pe("f", machine="arm64x", ec_exports=pe("g").exports)


def forwarding(to):
    return pe(Export("f", ordinal=1, forwarder=to))


def delaying(*at_once, **fields):
    """It has an import of k.dll that is delay-loaded, and one of each of these that is not."""
    imports = Import("f", "k.dll", delay=True), *(Import("g", name) for name in at_once)
    return pe(path="u.dll", imports=imports, **fields)


TWO_COPIES_OF_A_DLL = [
    pe("f"),
    exe("LoadLibraryA", library="kernel32.dll", needed=("k.dll", "kernel32.dll")),
    pe(path="p/k.dll"),
]

WINDOWS = {
    "a new DLL outside the program's folder": (
        [pe("f"), exe("f")],
        [pe("f"), pe("f", path="lib/d.dll"), exe("f", library="d.dll")],
        "breaking u.exe d.dll",
    ),
    "a DLL's host may add that folder": (
        [pe("f"), dll("f")],
        [pe("f"), pe("f", path="lib/d.dll"), dll("f", library="d.dll")],
        "",
    ),
    "the copy that the host has loaded wins": (
        None,
        [*TWO_COPIES_OF_A_DLL, dll("f", path="p/u.dll")],
        "",
    ),
    "for a forwarder too, which is broken on its own": (
        None,
        [
            *TWO_COPIES_OF_A_DLL,
            replace(forwarding("k.f"), path="p/j.dll"),
            dll("f", library="j.dll", path="p/u.dll"),
        ],
        "breaking j.dll f",
    ),
    "a DLL for another machine": (None, [pe("f", machine="arm64"), exe("f")], "breaking u.exe f"),
    "one that Windows has too": (
        None,
        [pe(path="dbghelp.dll", machine="arm64"), exe("f", library="dbghelp.dll")],
        "",
    ),
    "a copy of that, for this machine": (
        None,
        [pe(path="dbghelp.dll"), exe("f", library="dbghelp.dll")],
        "breaking u.exe f",
    ),
    "a name that only looks like an API set": (
        None,
        [pe(path="api-ms-own.dll"), exe("f", library="api-ms-own.dll")],
        "breaking u.exe f",
    ),
    "ARM64 takes the first table of an ARM64X DLL": (
        None,
        [ARM64X_DLL, exe("f", "g", machine="arm64")],
        "breaking u.exe g",
    ),
    "x64 takes the second": (None, [ARM64X_DLL, exe("f", "g")], "breaking u.exe f"),
    "a forwarder's DLL went": (
        [forwarding("d.f"), pe("f", path="d.dll"), exe("f")],
        [forwarding("d.f"), exe("f")],
        "breaking k.dll f; breaking u.exe f",
    ),
    "Windows has that DLL": (
        [forwarding("ucrtbase.f"), pe("f", path="ucrtbase.dll")],
        [forwarding("ucrtbase.f")],
        "",
    ),
    "a gap may hide it": (
        [forwarding("d.f"), pe("f", path="d.dll")],
        [forwarding("d.f"), CUT_LISTING],
        "gap new truncated",
    ),
    "an ordinal holds another name": (
        [pe("f"), exe(1)],
        [pe("a", "f"), exe(1)],
        "breaking u.exe #1",
    ),
    "the same name": ([pe("f"), exe(1)], [pe("f", "g"), exe(1)], ""),
    "it got a name": ([pe(Export(ordinal=1)), exe(1)], [pe("f"), exe(1)], ""),
    "it lost its name": ([pe("f"), exe(1)], [pe(Export(ordinal=1)), exe(1)], ""),
    "its user has other imports now": ([pe("f"), exe(1)], [pe("a", "f"), exe(1, 2)], ""),
    "or other bytes": ([pe("f"), exe(1, digest="1")], [pe("a", "f"), exe(1, digest="2")], ""),
    "it held nothing before": ([pe("f"), exe(2)], [pe("f", "g"), exe(2)], ""),
    "a delay load was lost": (delaying(), dll("f"), "condition u.dll k.dll"),
    "for one of two DLLs": (
        delaying("d.dll"),
        dll("f", needed=("k.dll", "d.dll")),
        "condition u.dll k.dll",
    ),
    "for a DLL of the build": ([pe("f"), delaying()], [pe("f"), dll("f")], ""),
    "it was needed at once anyway": (delaying("k.dll"), dll("f"), ""),
}


@rows(WINDOWS)
def test_windows(row):
    verify(row, "consumer.broken", "load.condition", words=by_module)
