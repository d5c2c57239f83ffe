"""Exports that came or changed."""

from msgspec.structs import replace

from offscope.model import Export, Import
from tests.support.host_records import INLINE_COPY, MODEL_CHANGED, VENDORED, mach_o, numbered
from tests.support.records import coff, function, pe, program, so, variable
from tests.support.verdicts import briefly, cut, rows, verify

PLAIN_FUNCTION = function("f")


def universal(export, *machines):
    return mach_o(replace(export, machines=machines), machine="arm64, arm64e, x86_64")


def ten(last):
    """One of their ordinals is out of name order."""
    return numbered(b=1, a=2, c=3, d=4, e=5, f=6, g=7, h=8, i=9, j=last)


SEVERITIES = {
    "given a version": (so("f"), so(function("f", "V1")), "export.changed info"),
    "given only the oldest version": (
        so("f"),
        so(function("f", "V1", default=False)),
        "export.changed info",
    ),
    "given only a later version": (
        so("f"),
        so(function("f", "V2", default=False), versions=("V1", "V2")),
        "export.changed breaking",
    ),
    "no longer the default": (
        so(function("f", "V1")),
        so(function("f", "V1", default=False)),
        "export.changed info",
    ),
    "an unused version node went": (so("f", versions=("V1",)), so("f"), "export.changed info"),
    "function to data": (so("f"), so(variable("f", 4)), "export.changed breaking"),
    "function to ifunc": (so("f"), so(function("f", kind="ifunc")), "export.changed info"),
    "a symbol got a type": (so(function("f", kind="other")), so("f"), "export.changed info"),
    "function to data in a DLL": (
        pe("f"),
        pe(Export("f", kind="data", ordinal=1)),
        "export.changed warning",
    ),
    "a variable grew": (so(variable("v", 4)), so(variable("v", 8)), "export.changed warning"),
    "a variable shrank": (so(variable("v", 8)), so(variable("v", 4)), "export.changed breaking"),
    "a thread's variable shrank": (
        so(function("v", kind="tls", size=8)),
        so(function("v", kind="tls", size=4)),
        "export.changed breaking",
    ),
    "an inline variable shrank": (
        so(variable("_ZTV1k", 8, binding="weak")),
        so(variable("_ZTV1k", 4, binding="weak")),
        "export.changed warning",
    ),
    "a copied variable grew": (
        so(variable("v", 4)),
        so(variable("v", 8)),
        "export.changed breaking",
        {"consumer": program(Import("v", copy_size=4))},
    ),
    "a variable that is not copied grew": (
        so(variable("v", 4)),
        so(variable("v", 8)),
        "export.changed warning",
        {"consumer": program("v")},
    ),
    "binding": (so("f"), so(function("f", binding="weak")), "export.changed info"),
    "protected": (so("f"), so(function("f", visibility="protected")), "export.changed info"),
    "hidden, in an object": (
        so("f", type="object"),
        so(function("f", visibility="hidden"), type="object"),
        "export.changed warning",
    ),
    "forwarded": (
        pe("f"),
        pe(Export("f", ordinal=1, forwarder="kernel32.Sleep")),
        "export.changed warning",
    ),
    "no longer forwarded": (
        pe(Export("f", ordinal=1, forwarder="kernel32.Sleep")),
        pe("f"),
        "export.changed info",
    ),
    "a chosen ordinal moved": (numbered(f=5), numbered(f=6), "export.changed breaking"),
    "ordinals shifted": (pe("g"), pe("f", "g"), "export.added info; export.ordinals-shifted info"),
    "dllexport went": (coff("f", export_requests=("f",)), coff("f"), "export.changed warning"),
    "dllexport came": (coff("f"), coff("f", export_requests=("f",)), "export.changed info"),
    "the second table of an ARM64X DLL": (
        pe("f", ec_exports=pe("f", "g").exports),
        pe("f", ec_exports=pe("f").exports),
        "export.removed breaking",
    ),
    "across platforms, by bare names": (
        so(function("f", "V1"), variable("v", 4)),
        pe("f", "v"),
        "",
    ),
    "given a later version, as the default": (
        so("f"),
        so(function("f", "V2"), versions=("V1", "V2")),
        "export.changed info",
    ),
    "dllexport, with a gap on the new side": (
        coff("f", export_requests=("f",)),
        coff("f", gaps=cut("exports")),
        "gap",
    ),
    "dllexport, with a gap on the old side": (
        coff("f", gaps=cut("exports")),
        coff("f", export_requests=("f",)),
        "gap",
    ),
    "version nodes across platforms": (so("f", versions=("V1",)), pe("f"), ""),
}


@rows(SEVERITIES)
def test_severities(row):
    verify(row, words=briefly)


CHANGES = {
    "an inline copy came": (so(), so(INLINE_COPY), f"export.added info {INLINE_COPY.name}"),
    "HIP's marker has another hash": (
        so("__hip_cuid_a1"),
        so("__hip_cuid_b2"),
        "export.generated info __hip_cuid_a1; export.generated info __hip_cuid_b2",
    ),
    "a variable's binding": (
        so(variable("v", 4)),
        so(variable("v", 4, binding="weak")),
        "export.changed info v",
    ),
    "a versioned variable grew": (
        so(variable("v", 4, version="V1")),
        so(variable("v", 8, version="V1")),
        "export.changed warning v@V1",
    ),
    "a function's binding and size": (
        so(function("f", size=9)),
        so(function("f", size=1, binding="weak")),
        "export.changed info f",
    ),
    "no longer protected": (
        so(function("f", visibility="protected")),
        so("f"),
        "export.changed info f",
    ),
    "a vendored inline variable": (
        [so(variable("_ZTV1k", 4, binding="weak"), path=VENDORED)],
        [so(variable("_ZTV1k", 8, binding="weak"), path=VENDORED)],
        "export.changed info _ZTV1k",
    ),
    "a compiler-made variable": (
        so(variable("fatbinData", 8)),
        so(variable("fatbinData", 4)),
        "export.changed info fatbinData",
    ),
    "a vendored variable that is copied": (
        [so(variable("v", 4), path=VENDORED)],
        [so(variable("v", 8), path=VENDORED)],
        "export.changed breaking v",
        {"consumer": program(Import("v", copy_size=4), needed=("libz.so.1",))},
    ),
    "lost for one architecture": (
        universal(PLAIN_FUNCTION),
        universal(PLAIN_FUNCTION, "arm64"),
        "export.changed breaking f",
    ),
    "an inline copy was": (
        universal(INLINE_COPY),
        universal(INLINE_COPY, "arm64"),
        f"export.changed warning {INLINE_COPY.name}",
    ),
    "gained for one": (
        universal(PLAIN_FUNCTION, "arm64"),
        universal(PLAIN_FUNCTION, "arm64", "arm64e"),
        "",
    ),
    "gained for all": (universal(PLAIN_FUNCTION, "arm64"), universal(PLAIN_FUNCTION), ""),
    "ordinals with a gap were chosen": (
        numbered(f=1, g=5),
        numbered(f=1, g=6),
        "export.changed breaking g",
    ),
    "so were those that do not start at 1": (
        numbered(f=0, g=1),
        numbered(f=0, g=2),
        "export.changed breaking g",
    ),
    "one in ten out of order was not": (
        ten(10),
        ten(11),
        f"export.ordinals-shifted info j; {MODEL_CHANGED}",
    ),
}


@rows(CHANGES)
def test_changes(row):
    verify(row, "export.")


KINDS = {
    "a variable became a function of the same size": (
        so(variable("v", 8)),
        so(function("v", size=8)),
        "export.changed breaking v",
    ),
    "a variable became thread-local": (
        so(variable("v", 8)),
        so(function("v", kind="tls", size=8)),
        "export.changed breaking v",
    ),
    "a DLL's kinds are only guessed": (
        pe(Export("v", kind="data", ordinal=1)),
        pe("v"),
        "export.changed warning v",
    ),
}


@rows(KINDS)
def test_kinds(row):
    verify(row, "export.")
