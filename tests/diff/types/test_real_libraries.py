"""PoCL as tests/corpus/pocl_debug.sh builds it, and libstdc++."""

import json
from pathlib import Path

import pytest

import offscope
from offscope.answers.types.layout import Layouts

pytestmark = pytest.mark.corpus
# From `sizeof` and `offsetof`, under each build's own compiler and flags.
LAYOUTS = json.loads((Path(__file__).parents[2] / "corpus/pocl_layouts.json").read_text())
RULES = ("export.signature", "type.changed", "consumer.mismatch")


@pytest.mark.parametrize("variant", LAYOUTS)
def test_pocl_has_the_sizes_and_offsets_that_its_compiler_gives(corpus, variant):
    [file] = offscope.load(corpus(f"pocl-debug/{variant}/libpocl.so")).files
    layouts, found = Layouts(file.types), {}
    for key in LAYOUTS[variant]:
        name, _, member = key.partition(".")
        [struct] = map(layouts.composite, layouts.by_name[name])
        offsets = {field.name: field.offset // 8 for field in layouts.fields(struct)}
        found[key] = offsets[member] if member else struct.size
    assert found == LAYOUTS[variant]


@pytest.mark.parametrize(("drivers", "status"), [("7.0-gcc", 1), ("7.1-gcc", 0), ("7.1-clang", 0)])
def test_only_the_drivers_that_crash_libpocl_fail(run, corpus, drivers, status):
    library, given = corpus("pocl-debug/7.1-gcc/libpocl.so"), corpus(f"pocl-debug/{drivers}/pocl")
    result = run("check", "--json", library, "--consumer", given, "--fail-on", "warning")
    assert (result.status, result.rules) == (status, {"consumer.mismatch"} if status else set())


def test_the_member_that_moved_nine_structs_is_one_finding(diff, corpus):
    old, new = (corpus(f"pocl-debug/{version}-gcc") for version in ("7.0", "7.1"))
    result = diff(old / "libpocl.so", new / "libpocl.so", "--consumer", old / "pocl")
    messages = [
        f["message"] for f in result.findings("type.changed") if f["severity"] == "breaking"
    ]
    assert messages[0] == "9 structs changed: disp_data added after dispatch"
    assert len(messages) == 2


def test_libstdcxx_has_one_break_which_its_headers_show(diff, corpus):
    """Release 13 gave the debug mode's `_Error_formatter` two members for a backtrace."""
    old = corpus("libstdcxx-12.4/lib/libstdc++.so.6.0.30")
    findings = diff(old, corpus("libstdcxx-15.2/lib/libstdc++.so.6.0.34")).findings(*RULES)
    serious = [c["subject"] for f in findings if f["severity"] != "info" for c in f["changes"]]
    assert serious == ["__gnu_debug::_Error_formatter"]
