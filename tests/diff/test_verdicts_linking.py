"""Objects as consumers, link inputs and export lists, on builds made of records."""

import pytest
from msgspec.structs import replace

from offscope.diff.engine import analyse
from offscope.diff.needs import NoExportList, needs_of
from offscope.model import Export, Import
from tests.support.records import coff, function, pe, so
from tests.support.verdicts import built, rows, unreadable, verify


def obj(*imports, defines=(), path="d.o", **fields):
    imports = tuple(map(Import, imports))
    return coff(*defines, path=path, type="object", imports=imports, **fields)


def listed(*names):
    return coff(*names, path="k.def", type="export list")


def user(*imports, needed=("libk.so",), path="d.so"):
    imports = tuple(Import(item) if isinstance(item, str) else item for item in imports)
    return so(path=path, imports=imports, needed=needed)


def checked(library, consumers=(), inputs=()):
    given = [built(consumer) for consumer in consumers]
    return analyse(None, built(library), given, link_inputs=[built(file) for file in inputs])


K, X86 = pe("k_a", "clA", "_k_a", "pthread_k"), {"machine": "x86"}


@rows({
    "a 32-bit C name has an underscore": (pe("f", **X86), pe("g", **X86), "consumer.broken breaking f", {"consumer": obj("_f@4", **X86)}),
    "a 32-bit C++ name has none": (pe("?f", **X86), pe("g", **X86), "consumer.broken breaking ?f", {"consumer": obj("?f", **X86)}),
    "on 64 bits the underscore is part of the name": (pe("f"), pe("g"), "", {"consumer": obj("_f")}),
    "every name of a list is needed": (None, K, "consumer.broken breaking other", {"consumer": listed("k_a", "other")}),
    "a name of the library's family": (None, K, "consumer.broken warning k_b", {"consumer": obj("k_b")}),
    "a name of another family": (None, K, "", {"consumer": obj("z_b")}),
    "a prefix that is too short to tell": (None, K, "", {"consumer": obj("clB")}),
    "a reserved name": (None, K, "", {"consumer": obj("_k_b")}),
    "a name that the system has": (None, K, "", {"consumer": obj("pthread_create")}),
    "objects beside a module that was linked from them": (None, so("k_a"), "", {"consumer": [user("k_a"), obj("k_b")]}),
})  # fmt: skip
def test_what_an_object_needs(row):
    verify(row, "consumer.broken")


def test_what_nobody_supplies_is_expected_of_the_library_that_supplies_most():
    build = [pe("k_a", "k_b"), pe("x", "y", "z", path="x.dll")]
    analysis = checked(build, [obj("k_a", "k_c")]).analysis
    assert {item.library for item in analysis.consumer_pairs[0].new.imports} == {"k.dll"}


@pytest.mark.parametrize(
    ("inputs", "leaked"),
    [
        ([obj(defines=["k_a"]), coff("z_a", "z_b", path="libzed.a")], {"z_a", "z_b"}),
        ([obj(defines=["k_a"], export_requests=("z_a",)), coff("z_a", "z_b", path="libzed.a")], {"z_b"}),
        ([coff("k_a", path="objects.a"), coff("z_a", "z_b", path="libzed.a")], {"z_a", "z_b"}),
        ([obj(defines=["k_a"]), coff("z_a", "z_b", path="libk.a")], set()),
        ([obj(defines=["k_a"]), coff("k_b", "z_a", path="libzed.a")], {"k_b", "z_a"}),
        ([obj(defines=["k_a"]), coff("k_b", path="libpart.a")], set()),
    ],
    ids=["foreign", "marked", "CMake's archive", "named like the library", "half related", "related"],
)  # fmt: skip
def test_which_archives_leak(inputs, leaked):
    report = checked(pe("k_a", "k_b", "z_a", "z_b", path="libk.dll"), inputs=inputs)
    hits = (hit for r in report.rulings if r.rule.id == "export.leaked" for hit in r.hits)
    assert {hit.subject for hit in hits} == leaked


def test_a_damaged_link_input_is_one_gap():
    assert [gap.reason for gap in checked(K, inputs=[unreadable("k.a")]).gaps] == ["truncated"]


def test_an_archive_whose_members_are_not_known_counts_whole():
    archive = coff(*(f"f{n}" for n in range(65_536)), member_format="coff")
    report = checked(K, inputs=[obj(member_format="coff"), archive])
    assert [r.level for r in report.rulings if r.rule.id == "export.ordinal-limit"] == ["breaking"]


@pytest.mark.parametrize(("count", "level"), [(65_535, "warning"), (65_536, "breaking")])
def test_the_last_ordinal_may_be_used(count, level):
    [ruling] = checked(coff(*(f"f{n}" for n in range(count)))).rulings
    assert ruling.level == level


def names(*given, keep=(), **more):
    needs = needs_of(checked(*given, **more).analysis, keep)
    return [export.bare for export in needs.exports]


def test_an_elf_import_that_only_the_link_inputs_define_is_listed():
    inputs = [obj(defines=["hidden", "unused"])]
    assert names(so("f"), [user("f", "hidden", "printf")], inputs=inputs) == ["f", "hidden"]
    assert names(so("f"), [user("f"), user("hidden", needed=(), path="e.so")], inputs=inputs) == [
        "f"
    ]
    assert names(so("f"), [user("f")], inputs=inputs, keep=["un*"]) == ["f", "unused"]


def test_an_elf_import_that_another_library_supplies_is_not_listed():
    consumers = [user("f", "g", needed=("libk.so", "libg.so")), so("g", path="libg.so")]
    assert names(so("f"), consumers, inputs=[obj(defines=["g"])]) == ["f"]


def test_an_elf_import_that_is_missing_is_listed_and_raises_no_doubt():
    needs = needs_of(checked(so("f"), [user("f", "g")]).analysis)
    assert ([export.bare for export in needs.exports], needs.doubts) == (["f", "g"], [])


def test_an_ordinal_is_listed_if_any_consumer_imports_by_it():
    by_name, by_number = Import("f", "k.dll"), Import(None, "k.dll", ordinal=1)
    for imports, ordinal in (((by_number, by_name), 1), ((by_name, by_name), None)):
        consumers = [pe(path=f"d{n}.dll", imports=(item,)) for n, item in enumerate(imports)]
        [export] = needs_of(checked(pe("f"), consumers).analysis).exports
        assert export.ordinal == ordinal


def test_the_library_says_what_is_a_variable():
    library = pe(Export("v", kind="data", ordinal=1))
    analysis = checked(library, [obj("v")], inputs=[obj(defines=["v"])]).analysis
    assert [export.kind for export in needs_of(analysis).exports] == ["data"]


def test_in_a_folder_the_list_is_for_the_library_that_is_used():
    library, driver = so("f", "g"), user("f")
    build = [library, replace(library, path="libk.so.1", copy_of="libk.so"), coff("f"), driver]
    assert names(build, [driver]) == ["f"]
    assert names([library, so(function("h"), path="libh.so")], [driver]) == ["f"]
    with pytest.raises(NoExportList, match="give one library"):
        names([library, so("h", path="libh.so")], keep=["f"])


def test_it_says_what_the_list_leaves_out():
    assert needs_of(checked(so("f", "api", "_init"), [user("f")]).analysis).left_out == ["api"]
