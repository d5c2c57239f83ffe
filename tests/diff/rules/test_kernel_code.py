"""How a kernel's code is graded, and which stubs count."""

from offscope.model import Body, Kernel
from tests.support.records import coded, gpu, image
from tests.support.verdicts import briefly, comparison, level, rows, verify


def listed_only(sha256, form="code", **facts):
    return gpu(image("spir64", Kernel("k", facts=facts), format=form, sha256=sha256))


def graded(finding, change):
    return f"{level(finding)} {finding.message.partition(' kernel ')[2]}"


SEVERITIES = {
    "different opcodes": (coded(), coded("1"), "kernel.code info; image.code info"),
    "only the data": (coded(data="0"), coded(data="1"), "kernel.code info; image.code info"),
    "data that it may read": (
        coded(nearby="0"),
        coded(nearby="1"),
        "kernel.code info; image.code info",
    ),
    "the table that it reads moved to the front": (coded(), coded(nearby="1"), "image.code info"),
    "no code may change": (
        coded(),
        coded("1"),
        "kernel.code breaking; image.code info",
        {"policy": {"severity": {"kernel.code": "breaking"}}},
    ),
    "code that cannot be decoded is never the same": (
        gpu("sm_90"),
        gpu(image("sm_90", sha256="1")),
        "kernel.code info; image.code info",
    ),
    "now empty": (
        coded(uses=("tensor",)),
        coded("1", "empty"),
        "kernel.stub warning; kernel.code info; image.code info",
    ),
    "empty, and now a trap": (
        coded("0", "empty"),
        coded("1", "trap"),
        "kernel.stub warning; kernel.code info; image.code info",
    ),
    "a trap, and now empty": (
        coded("0", "trap"),
        coded("1", "empty"),
        "kernel.stub info; kernel.code info; image.code info",
    ),
    "a stub gained a body": (
        coded("0", "trap"),
        coded("1", uses=("fp64",)),
        "kernel.stub info; kernel.code info; image.code info",
    ),
    "a stub as before": (
        coded("0", "trap"),
        coded("1", "trap"),
        "kernel.code info; image.code info",
    ),
    "classes that cannot be told": (
        coded(uses=("tensor",)),
        coded("1", uses=None),
        "kernel.code info; image.code info",
    ),
    "an unknown opcode may be the new tensor one": (
        coded(uses=("tensor",)),
        coded("1", unknown=("7f7",)),
        "kernel.code info; image.code info",
    ),
    "tensor came": (
        coded(),
        coded("1", uses=("tensor",)),
        "kernel.instructions info; kernel.code info; image.code info",
    ),
    "tensor went": (
        coded(uses=("tensor",)),
        coded("1"),
        "kernel.instructions warning; kernel.code info; image.code info",
    ),
    "wide came": (
        coded(),
        coded("1", uses=("wide",)),
        "kernel.instructions info; kernel.code info; image.code info",
    ),
    "wide went": (
        coded(uses=("wide",)),
        coded("1"),
        "kernel.instructions warning; kernel.code info; image.code info",
    ),
    "fp64 came": (
        coded(),
        coded("1", uses=("fp64",)),
        "kernel.instructions warning; kernel.code info; image.code info",
    ),
    "fp64 went": (
        coded(uses=("fp64",)),
        coded("1"),
        "kernel.instructions info; kernel.code info; image.code info",
    ),
    "local came": (
        coded(),
        coded("1", uses=("local",)),
        "kernel.instructions warning; kernel.code info; image.code info",
    ),
    "local went": (
        coded(uses=("local",)),
        coded("1"),
        "kernel.instructions info; kernel.code info; image.code info",
    ),
    "barrier came": (
        coded(),
        coded("1", uses=("barrier",)),
        "kernel.instructions warning; kernel.code info; image.code info",
    ),
    "barrier went": (
        coded(uses=("barrier",)),
        coded("1"),
        "kernel.instructions warning; kernel.code info; image.code info",
    ),
    "atomic came": (
        coded(),
        coded("1", uses=("atomic",)),
        "kernel.instructions warning; kernel.code info; image.code info",
    ),
    "atomic went": (
        coded(uses=("atomic",)),
        coded("1"),
        "kernel.instructions warning; kernel.code info; image.code info",
    ),
}


@rows(SEVERITIES)
def test_severities(row):
    verify(row, words=briefly)


GRADES = {
    "equal data nearby": (coded(nearby="a"), coded(nearby="a", unknown=("1",)), ""),
    "other data nearby": (
        coded(nearby="a"),
        coded(nearby="b"),
        "info is the same, but constant data may have changed",
    ),
    "other data, and some that cannot be followed": (
        coded(nearby="a", data="1"),
        coded(nearby="a", data="2"),
        "info is the same, but constant data may have changed",
    ),
    "scheduling and data": (
        coded(unscheduled="u", opcodes="o", data="1"),
        coded("1", unscheduled="u", opcodes="o", data="2"),
        "info changed: same opcodes, different operands",
    ),
    "opcodes that are not known": (coded(), coded("1"), "info changed: different opcodes"),
    "exactly a tenth": (coded(), coded("1", length=110), "info changed: longer by a tenth or more"),
    "property sets are no code": (
        listed_only("a", "properties"),
        listed_only("b", "properties"),
        "",
    ),
    "nor is a device function's entry": (
        listed_only("a", **{"device function": True}),
        listed_only("b", **{"device function": True}),
        "",
    ),
}


@rows(GRADES)
def test_grades(row):
    verify(row, "kernel.code", words=graded)


CLASSES_AND_STUBS = {
    "the old classes are not known": (coded(uses=None), coded("1", uses=("fp64",)), ""),
    "a new opcode excuses only a lost tensor path": (
        coded(uses=("barrier", "tensor")),
        coded("1", unknown=("123",)),
        "kernel.instructions warning k",
    ),
    "an empty kernel that now prints": (
        coded(stub="empty"),
        coded("1", "print"),
        "kernel.stub info k",
    ),
}


@rows(CLASSES_AND_STUBS)
def test_classes_and_stubs(row):
    verify(row, "kernel.instructions", "kernel.stub")


def test_a_stub_names_the_gpus_that_run_it():
    def library(stub):
        kernels = {
            target: Kernel("k", stub=own, body=Body(digest=str(own), length=9))
            for target, own in (("sm_75", stub), ("sm_90", None))
        }
        return gpu(*(image(target, k, sha256=repr(k)) for target, k in kernels.items()))

    found = comparison(library(None), library("trap")).findings
    [finding] = [finding for finding in found if finding.severity == "warning"]
    assert ("Turing" in finding.message, "Hopper" in finding.message) == (True, False)
    assert (finding.changes[0].old, finding.changes[0].new) == ("code", "trap")
