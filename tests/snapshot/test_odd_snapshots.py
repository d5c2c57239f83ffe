"""Snapshots that another program saved again, or that hold what no parser writes."""

import json

import pytest

from offscope.model import Kernel, Section
from tests.support.builders import SAMPLES, spirv
from tests.support.records import gpu, image, saved, so

OPENMP = SAMPLES / "openmp/base.so"
HASHED = "__omp_offloading_fe00_5100bc_"


@pytest.mark.parametrize("escaped", ["<>", "/+_", "<>&'"])
def test_any_json_escape_means_the_same(run, diff, write, escaped):
    text = run("snapshot", OPENMP, "-o", "-").out
    assert "<<" in text
    for sign in escaped:
        text = text.replace(sign, "\\/" if sign == "/" else f"\\u{ord(sign):04X}")
    assert json.loads(text) == json.loads(run("snapshot", OPENMP, "-o", "-").out)
    result = diff(write("again.json", text), OPENMP)
    assert (result.status, result.rules) == (0, set())


def test_an_escaped_backslash_stays_one(inspect, write):
    name = r"f\u003c\/"
    assert inspect(write("k.json", saved(so(name))))["exports"][0]["name"] == name


def test_a_long_kernel_name_survives_a_snapshot(run, diff, write):
    module = write("long.spv", spirv(f"{HASHED}{'k' * 5000}_l7"))
    text = run("snapshot", module, "-o", "-").out
    assert max(map(len, json.loads(text)["hashes"].values())) > 5000
    result = diff(write("long.json", text), module)
    assert (result.status, result.rules) == (0, set())


def test_a_table_of_hashes_cannot_fill_the_memory(run, write):
    document = json.loads(saved(so("<<a>>" * 5000)))
    document |= {"schema": "offscope.inspect/2", "hashes": {"a": "x" * 100_000}}
    result = run("check", write("k.json", json.dumps(document)))
    assert (result.status, "would add 500,000,000 characters" in result.err) == (2, True)


@pytest.mark.parametrize(
    ("file", "said"),
    [
        (so("f", size=10**400), "`$.files[0].size`"),
        (so("f", sections=(Section(".text", -1),)), "`$.files[0].sections[0].size`"),
        (gpu(image("sm_90", "k", size=10**400)), "`$.files[0].images[0].size`"),
        (gpu(image("sm_90", Kernel("k", resources={"registers": -1}))), ".resources.registers`"),
        (so("f", path=""), "an empty path - at `$.files[0].path`"),
    ],
    ids=["huge", "negative", "of an image", "registers", "path"],
)
def test_an_impossible_value_is_a_gap(run, write, file, said):
    result = run("diff", write("a.json", saved(so("f"))), write("b.json", saved(file)))
    assert (result.status, said in result.err) == (2, True)


def test_a_module_of_an_unknown_format_is_a_gap(run, write):
    document = json.loads(saved(so("f")))
    document["files"][0]["format"] = "xcoff"
    result = run("check", write("k.json", json.dumps(document)))
    assert (result.status, '"xcoff"' in result.err) == (2, True)


@pytest.mark.parametrize("form", ["text", "json", "markdown", "html", "sarif", "junit"])
def test_a_kernel_with_an_empty_name_can_be_removed(run, write, form):
    old, new = write("a.spv", spirv("", "k")), write("b.spv", spirv("k"))
    result = run("diff", old, new, "--format", form, "--fail-on", "warning")
    assert (result.status, "kernel.removed" in result.out) == (1, True)
