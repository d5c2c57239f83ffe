"""When a kernel that went and one that came are the same kernel."""

from offscope.model import Body, Kernel, Resources
from tests.support.device_records import KERNEL_GAP, spirv
from tests.support.records import gpu, image
from tests.support.verdicts import comparison, rows, verify

DECOYS = [f"_ZTSN1a1{base}I{code}EE" for base, code in zip("pqrstuvwx", "bbbccciii", strict=True)]


def each(finding, names):
    return "; ".join(f"{finding} {name}" for name in names)


def rename(old, new, *kept):
    return spirv(*old, *kept), spirv(*new, *kept), each("kernel.renamed info", old)


def instances(*scopes, base="k"):
    """`scope::base<T>` for three types."""
    name = "".join(f"{len(word)}{word}" for word in (*scopes, base))
    return [f"_ZTSN{name}I{code}EE" for code in "bci"]


def no_rename(old, new, *kept):
    found = f"{each('kernel.removed warning', old)}; {each('kernel.added info', new)}"
    return spirv(*old, *kept), spirv(*new, *kept), found


OLD_INSTANCES = instances("a")

RENAMES = {
    "one word": rename(OLD_INSTANCES, instances("a", base="scale")),
    "not if the word is still in use": no_rename(
        OLD_INSTANCES, instances("a", base="scale"), "_ZTSN1a1kIdEE"
    ),
    "a namespace, though it is": rename(OLD_INSTANCES, instances("b"), "_ZTSN1a1kIdEE"),
    "an inner namespace": rename(instances("x", "a"), instances("x", "b")),
    "two namespaces": rename(instances("x", "a"), instances("y", "b")),
    "a namespace came": rename(OLD_INSTANCES, instances("x", "a")),
    "two substitutions": rename(
        OLD_INSTANCES + instances("x", base="j"), instances("b") + instances("y", base="j")
    ),
    "a type in the arguments": rename(
        [f"_ZTS1kI3Foo{t}E" for t in "bci"], [f"_ZTS1kI3Bar{t}E" for t in "bci"]
    ),
    "a gap may hide the old names": (
        spirv(*OLD_INSTANCES),
        gpu(image("spir64", *instances("b")), **KERNEL_GAP),
        f"{each('kernel.added info', instances('b'))}; gap new truncated",
    ),
    "or the new ones": (
        gpu(image("spir64", *OLD_INSTANCES), **KERNEL_GAP),
        spirv(*instances("b")),
        f"{each('kernel.removed warning', OLD_INSTANCES)}; gap old truncated",
    ),
}


@rows(RENAMES)
def test_renames(row):
    verify(row)


AMONG_NEW_KERNELS = {
    "of its old namespace": (
        spirv(*OLD_INSTANCES),
        spirv(*instances("elsewhere"), *DECOYS),
        each("kernel.renamed info", OLD_INSTANCES),
    ),
    "of other shapes": (
        spirv(*OLD_INSTANCES),
        spirv(*instances("a", base="scale"), *(f"A{n}" for n in range(300))),
        each("kernel.renamed info", OLD_INSTANCES),
    ),
}


@rows(AMONG_NEW_KERNELS)
def test_among_new_kernels(row):
    verify(row, "kernel.renamed", "kernel.removed")


OTHER_TYPES = {
    "one type for another is no rename": (
        gpu(image("sm_90", *(f"_Z1{c}IfEvv" for c in "abc"))),
        gpu(image("sm_90", *(f"_Z1{c}IdEvv" for c in "abc"), sha256="1")),
        "; ".join(f"kernel.removed warning _Z1{c}IfEvv" for c in "abc"),
    ),
}


@rows(OTHER_TYPES)
def test_other_types(row):
    verify(row, "kernel.removed", "kernel.renamed")


def test_equal_code_proves_a_rename_whatever_a_stub_takes():
    def library(name, registers):
        real = Kernel(name, Resources(registers=32), body=Body(digest="1", length=9))
        stub = Kernel(
            name, Resources(registers=registers), stub="empty", body=Body(digest="0", length=1)
        )
        return gpu(image("sm_90", real, sha256=name), image("sm_75", stub, sha256=name))

    rules = {finding.rule for finding in comparison(library("a", 2), library("b", 4)).findings}
    assert ("kernel.renamed" in rules, "kernel.removed" in rules) == (True, False)
