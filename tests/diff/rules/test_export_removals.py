"""Exports that went: names, ordinals and versions."""

from msgspec.structs import replace

from offscope.model import Export, Import
from tests.support.host_records import INLINE_COPY, TYPE_INFO, VENDORED, libd, mach_o
from tests.support.records import coff, function, pe, program, so, variable
from tests.support.verdicts import briefly, cut, rows, verify

PYTHON_TAGGED = {"path": "libk.cpython-311-x86_64-linux-gnu.so", "soname": None}
PLUGIN = {"path": "p.so", "soname": None}
NEEDS_LIBD = {"needed": ("libd.so",), "runpath": "$ORIGIN"}


def zlib_user(*imports):
    return so(path="u.so", soname=None, needed=("libz.so.1",), imports=tuple(map(Import, imports)))


def mac_user(library="@loader_path/libk.dylib"):
    return replace(program(Import("f", library), needed=(library,)), format="mach-o")


def umbrella(*exports):
    """A program takes `f` from a library, which has it from a vendored one."""
    inner = ("@loader_path/.dylibs/libs.dylib",)
    outer = mach_o(path="libk.dylib", needed=inner, reexports=inner)
    return [mach_o(*exports, path=".dylibs/libs.dylib"), outer, mac_user()]


def passing_on(*exports):
    outer = mach_o(*exports, path="libk.dylib", needed=("@loader_path/libs.dylib",))
    return [mach_o("f", path="libs.dylib"), outer, mac_user()]


PRESENCE = {
    "nothing changed": (so("f"), so("f"), ""),
    "a function grew": (so(function("f", size=1)), so(function("f", size=9)), ""),
    "removed": (so("f", "g"), so("f"), "export.removed breaking"),
    "added": (so("f"), so("f", "g"), "export.added info"),
    "an inline copy went": (so("f", INLINE_COPY), so("f"), "export.removed-weak warning"),
    "a weak C function went": (
        so("f", function("g", binding="weak")),
        so("f"),
        "export.removed breaking",
    ),
    "a linker's marker went": (
        so("f", function("_end", kind="other")),
        so("f"),
        "export.generated info",
    ),
    "a linker's marker came": (so("f"), so("f", "_init"), "export.generated info"),
    "a linker's marker changed": (so("_init"), so(variable("_init", 4)), ""),
    "a function called end went": (so("f", "end"), so("f"), "export.removed breaking"),
    "an ordinal got a name": (
        pe(Export(ordinal=1)),
        pe("f"),
        "export.removed warning; export.added info; export.model info",
    ),
    "an ordinal went": (
        pe(Export(ordinal=1), Export(ordinal=2)),
        pe(Export(ordinal=1)),
        "export.removed breaking",
    ),
    "a version moved": (
        so(function("f", "V1")),
        so(function("f", "V2")),
        "export.version-moved breaking",
    ),
    "versions went, the table stayed": (
        so(function("f", "V1")),
        so("f", version_table=True),
        "export.version-moved warning",
    ),
    "versions went with their table": (
        so(function("f", "V1")),
        so("f"),
        "export.version-moved breaking",
    ),
    "a version went, another is defined": (
        so(function("f", "V1")),
        so("f", versions=("V2",), version_table=True),
        "export.version-moved breaking",
    ),
    "a name left a version that lives on": (
        so(function("f", "V1"), function("g", "V1")),
        so(function("f", "V2"), function("g", "V1")),
        "export.removed breaking; export.added info",
    ),
    "a gap in the new table": (
        so("f", "g"),
        so("f", "h", gaps=cut("exports")),
        "export.added info; gap",
    ),
    "a gap in the old table": (
        so("f", "g", gaps=cut("exports")),
        so("f", "h"),
        "export.removed breaking; gap",
    ),
}


@rows(PRESENCE)
def test_presence(row):
    verify(row, words=briefly)


REMOVALS = {
    "a library by its SONAME": (
        [so("_Z1fv", path="k.so")],
        [so(path="k.so")],
        "export.removed breaking _Z1fv",
    ),
    "a DLL by its own name": ([pe("_Z1fv")], [pe()], "export.removed breaking _Z1fv"),
    "no linker looks for a Python tag": (
        [so("_Z1fv", **PYTHON_TAGGED)],
        [so(**PYTHON_TAGGED)],
        "export.removed info _Z1fv",
    ),
    "it was linked against in the old build": (
        [so("_Z1fv", **PLUGIN), program(needed=("p.so",))],
        [so(**PLUGIN), program(needed=())],
        "export.removed breaking _Z1fv",
    ),
    "an explicit instance is no inline copy": (
        so(INLINE_COPY.name),
        so(),
        f"export.removed breaking {INLINE_COPY.name}",
    ),
    "nor is one that the policy makes public": (
        so(INLINE_COPY),
        so(),
        f"export.removed-weak breaking {INLINE_COPY.name}",
        {"policy": {"public": ["_ZN1k*"]}},
    ),
    "type information alone is no leak": (
        pe("F", TYPE_INFO),
        pe("F"),
        f"export.removed breaking {TYPE_INFO}",
    ),
    "a vendored library is not imported": (
        [so("PyInit_m", path=VENDORED)],
        [so(path=VENDORED)],
        "export.removed info PyInit_m",
    ),
    "nor is an archive": (coff("PyInit_m", "f"), coff("PyInit_m"), "export.removed breaking f"),
    "a vendored export that something may still supply": (
        [so("f", path=VENDORED), libd(), zlib_user("f")],
        [so(path=VENDORED), libd("f"), zlib_user("f")],
        "export.removed info f; export.added info f",
    ),
    "one that is needed through another library": (
        umbrella("f"),
        umbrella(),
        "export.removed breaking f",
    ),
    "one that it only passed on": (
        passing_on(function("f", forwarder="@loader_path/libs.dylib:f")),
        passing_on(),
        "export.removed breaking f",
        {"policy": {"private": ["libk*"]}},
    ),
    "a private ordinal got a name": (
        pe(Export(ordinal=1)),
        pe("f"),
        "export.removed info #1; export.added info f",
        {"policy": {"private": ["k.dll"]}},
    ),
    "a user that was broken before": (
        [pe("f"), pe(path="u.dll", imports=(Import("g", "k.dll"),))],
        [pe(), pe(path="u.dll", imports=(Import("g", "k.dll"),))],
        "export.removed breaking f",
    ),
    "a program's copy of a variable": (
        [so(variable("v", 4), "f", type="executable", imports=(Import("v", copy_size=4),))],
        [so(type="executable")],
        "export.removed info f",
    ),
    "a name left its version, which is still defined": (
        so(function("f", "V1")),
        so(function("f", "V2"), versions=("V1", "V2")),
        "export.version-moved breaking V1",
    ),
    "moved into a dependency, with its version": (
        [so(function("f", "V1")), libd()],
        [so(versions=("V1",), **NEEDS_LIBD), libd(function("f", "V1"))],
        "export.changed info f@V1; export.added info f@V1",
    ),
    "the dependency lacks it": (
        [so("f", **NEEDS_LIBD), libd()],
        [so(**NEEDS_LIBD), libd()],
        "export.removed breaking f",
    ),
    "or has a variable of that name": (
        [so("f", **NEEDS_LIBD), libd(variable("f", 4))],
        [so(**NEEDS_LIBD), libd(variable("f", 4))],
        "export.removed breaking f",
    ),
    "Windows asks only the one DLL": (
        [pe("f"), pe("f", path="d.dll")],
        [pe(needed=("d.dll",)), pe("f", path="d.dll")],
        "export.removed breaking f",
    ),
    "nor does that help across platforms": (
        [pe("f"), libd("f")],
        [so(**NEEDS_LIBD), libd("f")],
        "export.removed breaking f",
    ),
    "only one side is ARM64X": (pe("f", ec_exports=pe("g").exports), pe("f"), ""),
    "or the other": (pe("f"), pe("f", ec_exports=pe("g").exports), ""),
}


@rows(REMOVALS)
def test_removals(row):
    verify(row, "export.")
