"""Leaked exports, and the limit on a DLL's ordinals."""

import pytest
from msgspec.structs import replace

from tests.support.host_records import LIBRARY, LLVM_NAME, MANY_NAMES, TYPE_INFO, object_file
from tests.support.records import (
    coff,
    function,
    pe,
    so,
)
from tests.support.verdicts import briefly, comparison, rows, unreadable, verify

WARNING_COUNT = 52_428
NEVER_EXPORTED = (
    function("a", visibility="hidden"),
    function("b", kind="absolute"),
    function("__imp_c"),
)
NAMES_AT_WARNING = [f"f{number:05}" for number in range(52_428)]

SEVERITIES = {
    "a leak": (so("f"), so("f", LLVM_NAME), "export.leaked warning"),
    "a leak, checked alone": (None, so("f", LLVM_NAME), "export.leaked warning"),
    "a leak that was there": (so(LLVM_NAME), so(LLVM_NAME, "f"), "export.added info"),
    "a leak in a new file": (
        [so()],
        [so(), so(LLVM_NAME, path="libn.so")],
        "export.leaked warning; file.added info",
    ),
    "a library's own names are no leak": (None, so(LLVM_NAME, path="libLLVM.so"), ""),
    "a program leaks nothing": (None, so(LLVM_NAME, type="executable"), ""),
    "near the ordinal limit": (
        None,
        pe(*MANY_NAMES[:WARNING_COUNT]),
        "export.ordinal-limit warning",
    ),
    "just under it": (None, pe(*MANY_NAMES[: WARNING_COUNT - 1]), ""),
    "no nearer than before": (
        pe(*MANY_NAMES[:WARNING_COUNT]),
        pe(*MANY_NAMES[:WARNING_COUNT], size=1),
        "",
    ),
    "archives at the limit": (None, coff(*MANY_NAMES[:-1]), "export.ordinal-limit warning"),
    "archives over the limit": (None, coff(*MANY_NAMES), "export.ordinal-limit breaking"),
    "archives with marked exports": (None, coff(*MANY_NAMES, export_requests=("f00001",)), ""),
    "ordinals are PE's": (
        None,
        so(*(function(name, ordinal=n) for n, name in enumerate(MANY_NAMES[:WARNING_COUNT], 1))),
        "",
    ),
    "archives just at the warning": (
        None,
        coff(*MANY_NAMES[:WARNING_COUNT]),
        "export.ordinal-limit warning",
    ),
    "archives no nearer than before": (
        coff(*MANY_NAMES[:WARNING_COUNT]),
        coff(*MANY_NAMES[:WARNING_COUNT], size=1),
        "",
    ),
    "archives further from it": (
        coff(*MANY_NAMES[: WARNING_COUNT + 1]),
        coff(*MANY_NAMES[:WARNING_COUNT]),
        "export.removed breaking",
    ),
}


@rows(SEVERITIES)
def test_severities(row):
    verify(row, words=briefly)


LEAKS = {
    "it is named with its version": (
        None,
        so(function(LLVM_NAME, "V1")),
        f"export.leaked warning {LLVM_NAME}@V1",
    ),
    "an overload for the library's own type": (None, so("_ZNKSt4hashIN3own1TEEclES1_"), ""),
    "the C++ library's own code": (
        None,
        so("_ZNSt6locale7classicEv"),
        "export.leaked warning _ZNSt6locale7classicEv",
    ),
    "a library is named by its SONAME": (None, so(LLVM_NAME, soname="libLLVM.so"), ""),
    "or its DLL name": (None, pe(LLVM_NAME, dll_name="LLVM.dll"), ""),
    "any user of a header has its type information": (None, pe(TYPE_INFO), ""),
    "ARM64X's second table is not judged": (
        pe("F", ec_exports=pe("F").exports),
        pe("F", ec_exports=pe("F", LLVM_NAME).exports),
        f"export.added info {LLVM_NAME}",
    ),
}


@rows(LEAKS)
def test_leaks(row):
    verify(row, "export.")


ORDINAL_LIMIT = {
    "what no linker exports": (
        None,
        replace(coff(), exports=(*coff(*NAMES_AT_WARNING[1:]).exports, *NEVER_EXPORTED)),
        "",
    ),
    "an ELF object": (None, so(*NAMES_AT_WARNING, type="object"), ""),
    "each machine has a DLL of its own": (
        None,
        [coff(*NAMES_AT_WARNING[1:]), coff("a", path="arm.a", machine="arm64")],
        "",
    ),
}


@rows(ORDINAL_LIMIT)
def test_ordinal_limit(row):
    verify(row)


@pytest.mark.parametrize(
    ("inputs", "leaked"),
    [
        ([object_file(defines=["k_a"]), coff("z_a", "z_b", path="libzed.a")], {"z_a", "z_b"}),
        (
            [
                object_file(defines=["k_a"], export_requests=("z_a",)),
                coff("z_a", "z_b", path="libzed.a"),
            ],
            {"z_b"},
        ),
        ([coff("k_a", path="objects.a"), coff("z_a", "z_b", path="libzed.a")], {"z_a", "z_b"}),
        ([object_file(defines=["k_a"]), coff("z_a", "z_b", path="libk.a")], set()),
        ([object_file(defines=["k_a"]), coff("k_b", "z_a", path="libzed.a")], {"k_b", "z_a"}),
        ([object_file(defines=["k_a"]), coff("k_b", path="libpart.a")], set()),
    ],
    ids=[
        "foreign",
        "marked",
        "CMake's archive",
        "named like the library",
        "half related",
        "related",
    ],
)
def test_which_archives_leak(inputs, leaked):
    library = pe("k_a", "k_b", "z_a", "z_b", path="libk.dll")
    expected = "; ".join(f"export.leaked warning {name}" for name in leaked)
    verify((None, library, expected, {"link_inputs": inputs}), "export.leaked")


def test_a_damaged_link_input_is_one_gap():
    gaps = comparison(None, LIBRARY, link_inputs=[unreadable("k.a")]).gaps
    assert [gap.reason for gap in gaps] == ["truncated"]


def test_an_archive_whose_members_are_not_known_counts_whole():
    archive = coff(*(f"f{n}" for n in range(65_536)), member_format="coff")
    found = comparison(
        None, LIBRARY, link_inputs=[object_file(member_format="coff"), archive]
    ).findings
    assert [f.severity for f in found if f.rule == "export.ordinal-limit"] == ["breaking"]


@pytest.mark.parametrize(("count", "severity"), [(65_535, "warning"), (65_536, "breaking")])
def test_the_last_ordinal_may_be_used(count, severity):
    [finding] = comparison(None, coff(*(f"f{n}" for n in range(count)))).findings
    assert finding.severity == severity
