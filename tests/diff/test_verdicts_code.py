"""How a kernel's code is graded, and which stubs count, on builds made of records."""

import pytest

from offscope.model import Body, Kernel, Resources
from offscope.platforms.gpus.stubs import stubs_in
from tests.support.records import coded, gpu, image
from tests.support.verdicts import report, rows, verify


def graded(ruling, hit):
    return f"{ruling.level} {ruling.cause.after}"


def listed_only(sha256, form="code", **facts):
    return gpu(image("spir64", Kernel("k", facts=facts), format=form, sha256=sha256))


@rows({
    "equal data nearby": (coded(nearby="a"), coded(nearby="a", unknown=("1",)), ""),
    "other data nearby": (coded(nearby="a"), coded(nearby="b"), "info is the same, but constant data may have changed"),
    "other data, and some that cannot be followed": (coded(nearby="a", data="1"), coded(nearby="a", data="2"), "info is the same, but constant data may have changed"),
    "scheduling and data": (coded(unscheduled="u", opcodes="o", data="1"), coded("1", unscheduled="u", opcodes="o", data="2"), "info changed: operands only"),
    "opcodes that are not known": (coded(), coded("1"), "info changed: other instructions"),
    "exactly a tenth": (coded(), coded("1", length=110), "info changed: longer by a tenth or more"),
    "property sets are no code": (listed_only("a", "properties"), listed_only("b", "properties"), ""),
    "nor is a device function's entry": (listed_only("a", **{"device function": True}), listed_only("b", **{"device function": True}), ""),
})  # fmt: skip
def test_grades(row):
    verify(row, "kernel.code", words=graded)


@rows({
    "the old classes are not known": (coded(uses=None), coded("1", uses=("fp64",)), ""),
    "a new opcode excuses only a lost tensor path": (coded(uses=("barrier", "tensor")), coded("1", unknown=("123",)), "warning"),
    "an empty kernel that now prints": (coded(stub="empty"), coded("1", "print"), "info"),
})  # fmt: skip
def test_classes_and_stubs(row):
    old, new, expected = row
    found = (
        r for r in report(old, new).rulings if r.rule.id in ("kernel.instructions", "kernel.stub")
    )
    assert [ruling.level for ruling in found] == expected.split()


def test_a_stub_names_the_gpus_that_run_it():
    def library(stub):
        kernels = {target: Kernel("k", stub=own, body=Body(digest=str(own), length=9)) for target, own in (("sm_75", stub), ("sm_90", None))}  # fmt: skip
        return gpu(*(image(target, k, sha256=repr(k)) for target, k in kernels.items()))

    [ruling] = [r for r in report(library(None), library("trap")).rulings if r.level == "warning"]
    assert ("Turing" in ruling.message, "Hopper" in ruling.message) == (True, False)
    assert (ruling.hits[0].old, ruling.hits[0].new) == ("code", "trap")


@pytest.mark.parametrize(
    ("name", "stub", "elsewhere", "counts"),
    [
        ("k", "empty", "empty", True),
        ("EmptyKernel", "empty", None, False),
        ("k", "print", "print", False),
        ("k", "print", None, True),
    ],
)
def test_a_stub_may_be_meant(name, stub, elsewhere, counts):
    images = image("sm_75", Kernel(name, stub=stub)), image("sm_90", Kernel(name, stub=elsewhere))
    assert (name in stubs_in(images)["sm_75"]) == counts


def test_equal_code_proves_a_rename_whatever_a_stub_takes():
    def library(name, registers):
        real = Kernel(name, Resources(registers=32), body=Body(digest="1", length=9))
        stub = Kernel(name, Resources(registers=registers), stub="empty", body=Body(digest="0", length=1))  # fmt: skip
        return gpu(image("sm_90", real, sha256=name), image("sm_75", stub, sha256=name))

    rules = {ruling.rule.id for ruling in report(library("a", 2), library("b", 4)).rulings}
    assert ("kernel.renamed" in rules, "kernel.removed" in rules) == (True, False)


@rows({
    "one type for another is no rename": (gpu(image("sm_90", *(f"_Z1{c}IfEvv" for c in "abc"))), gpu(image("sm_90", *(f"_Z1{c}IdEvv" for c in "abc"), sha256="1")), "; ".join(f"kernel.removed warning _Z1{c}IfEvv" for c in "abc")),
})  # fmt: skip
def test_renames(row):
    verify(row, "kernel.removed", "kernel.renamed")
