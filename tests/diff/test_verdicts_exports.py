"""Exports: their roles, their changes, leaks, the export model and the ordinal limit."""

from msgspec.structs import replace

from offscope.model import Export, Import
from tests.support.records import coff, function, pe, program, so, variable
from tests.support.verdicts import rows, verify

INLINE, LLVM = function("_ZN1k1fIiEEvv", binding="weak"), "_ZN4llvm6Module4dumpEv"
VENDORED, PLUG = "k.libs/libz.so.1", {"path": "p.so", "soname": None}
TAGGED = {"path": "libk.cpython-311-x86_64-linux-gnu.so", "soname": None}
D, TYPE_INFO = {"needed": ("libd.so",), "runpath": "$ORIGIN"}, "_ZTIN4llvm5ErrorE"
NEAR = [f"f{number:05}" for number in range(52_428)]  # 80% of 65,535
NEVER = function("a", visibility="hidden"), function("b", kind="absolute"), function("__imp_c")


def libd(*exports):
    return so(*exports, path="libd.so")


def user(*imports):
    return so(path="u.so", soname=None, needed=("libz.so.1",), imports=tuple(map(Import, imports)))


def numbered(**ordinals):
    return pe(*(Export(name, kind="function", ordinal=n) for name, n in ordinals.items()))


def dylib(*exports, **fields):
    return replace(so(*exports, **fields), format="mach-o")


def universal(export, *machines):
    return dylib(replace(export, machines=machines), machine="arm64, arm64e, x86_64")


def mac_user(library="@loader_path/libk.dylib"):
    return replace(program(Import("f", library), needed=(library,)), format="mach-o")


def umbrella(*exports):
    """A program takes `f` from a library, which has it from a vendored one."""
    inner = ("@loader_path/.dylibs/libs.dylib",)
    outer = dylib(path="libk.dylib", needed=inner, reexports=inner)
    return [dylib(*exports, path=".dylibs/libs.dylib"), outer, mac_user()]


def passing_on(*exports):
    outer = dylib(*exports, path="libk.dylib", needed=("@loader_path/libs.dylib",))
    return [dylib("f", path="libs.dylib"), outer, mac_user()]


def chosen(*names, **fields):
    """A DLL whose ordinals follow its names, and the same with ordinals from 101."""
    exports = [Export(n, kind="data" if n.endswith("_v") else "function") for n in names]
    return (
        pe(*(replace(export, ordinal=n) for n, export in enumerate(exports, first)), **fields)
        for first in (1, 101)
    )


def ten(last):
    """One of their ordinals is out of name order."""
    return numbered(b=1, a=2, c=3, d=4, e=5, f=6, g=7, h=8, i=9, j=last)


API = [f"cl_{letter}" for letter in "abcdefghijklm"]
OWN = ["own_a", "own_b", "own_c"]
F, MODEL = function("f"), "export.model info export model"

# fmt: off
REMOVALS = {
    "a library by its SONAME": ([so("_Z1fv", path="k.so")], [so(path="k.so")], "export.removed breaking _Z1fv"),
    "a DLL by its own name": ([pe("_Z1fv")], [pe()], "export.removed breaking _Z1fv"),
    "no linker looks for a Python tag": ([so("_Z1fv", **TAGGED)], [so(**TAGGED)], "export.removed info _Z1fv"),
    "it was linked against in the old build": ([so("_Z1fv", **PLUG), program(needed=("p.so",))], [so(**PLUG), program(needed=())], "export.removed breaking _Z1fv"),
    "an explicit instance is no inline copy": (so(INLINE.name), so(), f"export.removed breaking {INLINE.name}"),
    "nor is one that the policy makes public": (so(INLINE), so(), f"export.removed-weak breaking {INLINE.name}", {"policy": {"public": ["_ZN1k*"]}}),
    "type information alone is no leak": (pe("F", TYPE_INFO), pe("F"), f"export.removed breaking {TYPE_INFO}"),
    "a vendored library is not imported": ([so("PyInit_m", path=VENDORED)], [so(path=VENDORED)], "export.removed info PyInit_m"),
    "nor is an archive": (coff("PyInit_m", "f"), coff("PyInit_m"), "export.removed breaking f"),
    "a vendored export that something may still supply": ([so("f", path=VENDORED), libd(), user("f")], [so(path=VENDORED), libd("f"), user("f")], "export.removed info f; export.added info f"),
    "one that is needed through another library": (umbrella("f"), umbrella(), "export.removed breaking f"),
    "one that it only passed on": (passing_on(function("f", forwarder="@loader_path/libs.dylib:f")), passing_on(), "export.removed breaking f", {"policy": {"private": ["libk*"]}}),
    "a private ordinal got a name": (pe(Export(ordinal=1)), pe("f"), "export.removed info #1; export.added info f", {"policy": {"private": ["k.dll"]}}),
    "a user that was broken before": ([pe("f"), pe(path="u.dll", imports=(Import("g", "k.dll"),))], [pe(), pe(path="u.dll", imports=(Import("g", "k.dll"),))], "export.removed breaking f"),
    "a program's copy of a variable": ([so(variable("v", 4), "f", type="executable", imports=(Import("v", copy_size=4),))], [so(type="executable")], "export.removed info f"),
    "a name left its version, which is still defined": (so(function("f", "V1")), so(function("f", "V2"), versions=("V1", "V2")), "export.version-moved breaking V1"),
    "moved into a dependency, with its version": ([so(function("f", "V1")), libd()], [so(versions=("V1",), **D), libd(function("f", "V1"))], "export.changed info f@V1; export.added info f@V1"),
    "the dependency lacks it": ([so("f", **D), libd()], [so(**D), libd()], "export.removed breaking f"),
    "or has a variable of that name": ([so("f", **D), libd(variable("f", 4))], [so(**D), libd(variable("f", 4))], "export.removed breaking f"),
    "Windows asks only the one DLL": ([pe("f"), pe("f", path="d.dll")], [pe(needed=("d.dll",)), pe("f", path="d.dll")], "export.removed breaking f"),
    "nor does that help across platforms": ([pe("f"), libd("f")], [so(**D), libd("f")], "export.removed breaking f"),
    "only one side is ARM64X": (pe("f", ec_exports=pe("g").exports), pe("f"), ""),
    "or the other": (pe("f"), pe("f", ec_exports=pe("g").exports), ""),
}

CHANGES = {
    "an inline copy came": (so(), so(INLINE), f"export.added info {INLINE.name}"),
    "HIP's marker has another hash": (so("__hip_cuid_a1"), so("__hip_cuid_b2"), "export.generated info __hip_cuid_a1; export.generated info __hip_cuid_b2"),
    "a variable's binding": (so(variable("v", 4)), so(variable("v", 4, binding="weak")), "export.changed info v"),
    "a versioned variable grew": (so(variable("v", 4, version="V1")), so(variable("v", 8, version="V1")), "export.changed warning v@V1"),
    "a function's binding and size": (so(function("f", size=9)), so(function("f", size=1, binding="weak")), "export.changed info f"),
    "no longer protected": (so(function("f", visibility="protected")), so("f"), "export.changed info f"),
    "a vendored inline variable": ([so(variable("_ZTV1k", 4, binding="weak"), path=VENDORED)], [so(variable("_ZTV1k", 8, binding="weak"), path=VENDORED)], "export.changed info _ZTV1k"),
    "a compiler-made variable": (so(variable("fatbinData", 8)), so(variable("fatbinData", 4)), "export.changed info fatbinData"),
    "a vendored variable that is copied": ([so(variable("v", 4), path=VENDORED)], [so(variable("v", 8), path=VENDORED)], "export.changed breaking v", {"consumer": program(Import("v", copy_size=4), needed=("libz.so.1",))}),
    "lost for one architecture": (universal(F), universal(F, "arm64"), "export.changed breaking f"),
    "an inline copy was": (universal(INLINE), universal(INLINE, "arm64"), f"export.changed warning {INLINE.name}"),
    "gained for one": (universal(F, "arm64"), universal(F, "arm64", "arm64e"), ""),
    "gained for all": (universal(F, "arm64"), universal(F), ""),
    "ordinals with a gap were chosen": (numbered(f=1, g=5), numbered(f=1, g=6), "export.changed breaking g"),
    "so were those that do not start at 1": (numbered(f=0, g=1), numbered(f=0, g=2), "export.changed breaking g"),
    "one in ten out of order was not": (ten(10), ten(11), f"export.ordinals-shifted info j; {MODEL}"),
}

LEAKS = {
    "it is named with its version": (None, so(function(LLVM, "V1")), f"export.leaked warning {LLVM}@V1"),
    "an overload for the library's own type": (None, so("_ZNKSt4hashIN3own1TEEclES1_"), ""),
    "the C++ library's own code": (None, so("_ZNSt6locale7classicEv"), "export.leaked warning _ZNSt6locale7classicEv"),
    "a library is named by its SONAME": (None, so(LLVM, soname="libLLVM.so"), ""),
    "or its DLL name": (None, pe(LLVM, dll_name="LLVM.dll"), ""),
    "any user of a header has its type information": (None, pe(TYPE_INFO), ""),
    "ARM64X's second table is not judged": (pe("F", ec_exports=pe("F").exports), pe("F", ec_exports=pe("F", LLVM).exports), f"export.added info {LLVM}"),
}

MODELS = {
    "a quarter went": (so(*API[:12], *OWN), so(*API[:12]), MODEL),
    "less, with another linker": (so(*API, *OWN, linker="GNU ld"), so(*API, linker="lld"), f"{MODEL}; export.model info linker"),
    "an archive has no model": (coff("cl_a", *OWN), coff("cl_a"), ""),
    "nor has an empty table": (numbered(f=5), pe(), ""),
    "platforms are not compared": (so("f", linker="lld"), pe("f", linker="Microsoft"), ""),
    "MSVC's exports are marked": (*chosen("a_f", "b_f", "c_f", linker="Microsoft"), MODEL),
    "its names show it too": (*chosen("?f@@YAXXZ", "a_f", "b_f", "c_f"), MODEL),
    "so do few families": (*chosen("a_f", "b_f"), MODEL),
    "variables and several families are auto-export": (*chosen("a_v", "b_v", "c_v", linker="GNU ld"), MODEL),
    "several families alone show nothing": (*chosen("a_f", "b_f", "c_f", linker="GNU ld"), ""),
}

LIMIT = {
    "what no linker exports": (None, replace(coff(), exports=(*coff(*NEAR[1:]).exports, *NEVER)), ""),
    "an ELF object": (None, so(*NEAR, type="object"), ""),
    "each machine has a DLL of its own": (None, [coff(*NEAR[1:]), coff("a", path="arm.a", machine="arm64")], ""),
}
# fmt: on


@rows(REMOVALS | CHANGES | LEAKS)
def test_exports(row):
    verify(row, "export.")


@rows(MODELS)
def test_the_model(row):
    verify(row, "export.model")


@rows(LIMIT)
def test_the_ordinal_limit(row):
    verify(row)
