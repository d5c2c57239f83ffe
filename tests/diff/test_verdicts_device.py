"""Device code in a diff: targets, kernels, renames and what images say of themselves."""

from offscope.model import Section
from tests.support.records import gpu, image, kernel, so
from tests.support.verdicts import cut, rows, verify

TGTSYM = (Section(".tgtsym", 49),)
MISC, CONSTANTS = "SYCL/misc properties", "SYCL/specialization constants"
PARAMETERS, GLOBALS, NEEDS = (
    "SYCL/kernel param opt",
    "SYCL/device globals",
    "SYCL/device requirements",
)
O2, FP64 = {MISC: {"optLevel": 2}}, ("fp64",)
NEEDS_FP64, REPACKED = "kernel.requirement-added warning k", "image.repackaged info"
GAP = {"gaps": cut("kernels")}


def spirv(*kernels, **fields):
    return gpu(image("spir64", *kernels, **fields))


def intel(*devices, kernels="k", **fields):
    return image("spir64_gen", *kernels, devices=devices, **fields)


def both(target, **fields):
    return image(target, "k", "j", **fields)


def with_set(name, **items):
    return spirv(properties=O2 | {name: items})


def made_by(release, target="spir64"):
    return gpu(target, compilers=(f"Intel(R) oneAPI DPC++/C++ Compiler {release} (1)",))


def copies(second, **fields):
    first = image("spir64", kernel(spills=0), sha256="1", **fields)
    return gpu(first, image("spir64", kernel(spills=second), sha256="2", **fields))


def split(**fields):
    """Hopper runs `k` from a cubin in one fatbin, and from PTX in another."""
    return gpu(image("sm_90", unit=0), image("compute_90", unit=1), **fields)


def in_parts(sha256):
    return gpu("sm_90", image("sm_90", relocatable=True, sha256=sha256))


def instances(*scopes, base="k"):
    """`scope::base<T>` for three types."""
    name = "".join(f"{len(word)}{word}" for word in (*scopes, base))
    return [f"_ZTSN{name}I{code}EE" for code in "bci"]


def each(finding, names):
    return "; ".join(f"{finding} {name}" for name in names)


def no_rename(old, new, *kept):
    found = f"{each('kernel.removed warning', old)}; {each('kernel.added info', new)}"
    return spirv(*old, *kept), spirv(*new, *kept), found


def rename(old, new, *kept):
    return spirv(*old, *kept), spirv(*new, *kept), each("kernel.renamed info", old)


V6 = {"facts": {"code object version": 6}}
TILED = image("kind128_90", "t", unit=1), image("sm_90", "h", unit=2)
DECOYS = [f"_ZTSN1a1{base}I{code}EE" for base, code in zip("pqrstuvwx", "bbbccciii", strict=True)]
A_K = instances("a")

# fmt: off
TARGETS = {
    "some kernels are left to the JIT": (gpu("sm_90", "compute_90", image("sm_90a", "j")), gpu("compute_90", image("sm_90a", "j")), "target.removed warning sm_90"),
    "only Tile IR is left": (gpu("sm_90", "kind128_90"), gpu("kind128_90"), "target.removed warning sm_90"),
    "SPIR-V under another name": (gpu("spir64"), gpu("spirv64"), "target.removed info spir64; target.added info spirv64"),
    "code for a GPU that the tables lack": (gpu(intel("64.99.1.0"), "spir64"), gpu("spir64"), "target.removed warning spir64_gen"),
    "beside one that is certainly lost": (gpu(intel("pvc", "64.99.1.0"), "spir"), gpu("spir"), "target.removed breaking spir64_gen"),
    "each device answers for itself": (gpu(intel("pvc", "acm-g10", "acm-g11")), gpu(intel("acm-g10")), "target.removed breaking pvc; target.removed warning acm-g11"),
    "one that ran nothing from it": (gpu(intel("pvc", "dg2", kernels=[""]), "spir64"), gpu(intel("pvc", kernels=[""]), "spir64"), "target.removed info dg2"),
    "or nothing at all": (gpu(intel("pvc"), intel("dg2", kernels=[""])), gpu(intel("pvc"), intel("pvc", kernels=[""])), "target.removed info dg2"),
    "the new images name no devices": (gpu(intel("pvc")), gpu(intel()), ""),
    "the old ones named none": (gpu(intel()), gpu(intel("pvc")), ""),
    "a CPU's SPIR-V lacks a kernel": (gpu(both("spir64_x86_64"), "spir64", both("sm_90")), gpu("spir64", both("sm_90")), "target.removed breaking spir64_x86_64"),
    "generic code for one setting": (gpu("gfx9-generic"), gpu("gfx9-generic:xnack-"), "target.removed breaking gfx9-generic; target.added info gfx9-generic:xnack-"),
    "nobody has an sm_88": (gpu("sm_86", "sm_88", "sm_89"), gpu("sm_86", "sm_89"), "target.removed info sm_88"),
    "a new GPU had no lowest ROCm": (gpu("gfx90a"), gpu("gfx90a", image("gfx942", **V6)), "target.added info gfx942"),
    "ROCm is named by what is sure": (gpu("gfx90a"), gpu(image("gfx90a", **V6)), "driver.raised warning ROCm 6.3; image.property info code object version"),
    "an image of no target and no kernel": (None, gpu(image("", "", facts={"sycl-target": ""})), "target.empty warning 0"),
    "SYCL symbols with their image": (None, gpu(image("spir64", model="sycl"), sections=TGTSYM), ""),
    "with only CUDA's": (None, gpu(image("sm_90", model="cuda"), sections=TGTSYM), "target.empty warning libk.so"),
    "with a gap": (None, so(sections=TGTSYM, gaps=cut("images")), "gap new truncated"),
    "an empty list of symbols": (None, so(sections=(Section(".tgtsym", 1),)), ""),
}

DRIVERS = {
    "the same branch": (gpu(image("compute_75", facts={"PTX version": "7.0"})), gpu(image("compute_75", facts={"PTX version": "7.0"}), needed=("libcudart.so.11.0",)), ""),
    "no driver helps a GPU that lost its code": (gpu("sm_90"), gpu(image("sm_90", unit=0, model="cuda", undefined=("f",), compression="zstd")), ""),
}

KERNELS = {
    "lost for one of Intel's targets": (gpu(intel("pvc", kernels="kj"), both("sm_90")), gpu(intel("pvc"), both("sm_90")), "kernel.target-lost breaking j"),
    "lost for a CPU": (gpu(both("spir64_x86_64"), both("sm_90")), gpu("spir64_x86_64", both("sm_90")), "kernel.target-lost warning j"),
    "lost, whatever Tile IR does for another": (gpu(both("sm_80", unit=0), both("sm_90", unit=0), *TILED), gpu(both("sm_80", unit=0), *TILED), "kernel.target-lost breaking k; kernel.target-lost breaking j"),
    "lost, with a gap in the old kernels": (gpu(both("sm_75"), both("sm_90"), **GAP), gpu("sm_75", both("sm_90")), "kernel.target-lost warning j; gap old truncated"),
    "a gap in the new ones may hide it": (gpu(both("sm_75"), both("sm_90")), gpu("sm_75", both("sm_90"), **GAP), "gap new truncated"),
    "one copy was always PTX": (split(), split(size=1), ""),
    "added for another vendor": (gpu("sm_90", "gfx90a"), gpu("sm_90", both("gfx90a")), "kernel.added info j"),
    "added to two fatbins, of which one serves": (gpu(image("sm_80", unit=0), image("sm_90", unit=0)), gpu(both("sm_80", unit=0), both("sm_90", unit=0), image("sm_90", "j", unit=1)), "kernel.added info j"),
    "added, but not for a GPU that runs only half": (gpu("sm_75", both("sm_90")), gpu("sm_75", image("sm_90", "k", "j", "i")), "kernel.added info i"),
    "nor for one that was dropped": (gpu("sm_75", "sm_90"), gpu(both("sm_90")), "kernel.added info j; target.removed breaking sm_75"),
    "the second copy spills": (copies(0), copies(9), "kernel.resources warning k"),
    "in an object too": (copies(0, relocatable=True), copies(9, relocatable=True), "kernel.resources warning k"),
    "the first copy went": (copies(9), spirv(kernel(spills=9), sha256="2"), "image.regrouped info spir64"),
    "only the old side has figures": (spirv(kernel(spills=9)), spirv(), ""),
    "only the new side": (spirv(), spirv(kernel(spills=9)), ""),
    "bitcode on both sides": (spirv(format="bitcode"), spirv(format="bitcode", requires=FP64), NEEDS_FP64),
    "two formats after the link": (spirv(format="spirv"), spirv(requires=FP64), f"{NEEDS_FP64}; {REPACKED} format"),
    "bitcode that has been linked": (spirv(format="bitcode", properties=O2), spirv(requires=FP64, properties=O2), f"{NEEDS_FP64}; {REPACKED} format"),
}

RENAMES = {
    "one word": rename(A_K, instances("a", base="scale")),
    "not if the word is still in use": no_rename(A_K, instances("a", base="scale"), "_ZTSN1a1kIdEE"),
    "a namespace, though it is": rename(A_K, instances("b"), "_ZTSN1a1kIdEE"),
    "an inner namespace": rename(instances("x", "a"), instances("x", "b")),
    "two namespaces": rename(instances("x", "a"), instances("y", "b")),
    "a namespace came": rename(A_K, instances("x", "a")),
    "two substitutions": rename(A_K + instances("x", base="j"), instances("b") + instances("y", base="j")),
    "a type in the arguments": rename([f"_ZTS1kI3Foo{t}E" for t in "bci"], [f"_ZTS1kI3Bar{t}E" for t in "bci"]),
    "a gap may hide the old names": (spirv(*A_K), gpu(image("spir64", *instances("b")), **GAP), f"{each('kernel.added info', instances('b'))}; gap new truncated"),
    "or the new ones": (gpu(image("spir64", *A_K), **GAP), spirv(*instances("b")), f"{each('kernel.removed warning', A_K)}; gap old truncated"),
}

AMONG_NEW_KERNELS = {
    "of its old namespace": (spirv(*A_K), spirv(*instances("elsewhere"), *DECOYS), each("kernel.renamed info", A_K)),
    "of other shapes": (spirv(*A_K), spirv(*instances("a", base="scale"), *(f"A{n}" for n in range(300))), each("kernel.renamed info", A_K)),
}

IMAGES = {
    "another DPC++": (made_by("2025.1"), made_by("2025.3"), "image.producer info compiler"),
    "with no target in common": (made_by("2025.1"), made_by("2025.3", "spirv64"), "target.removed info spir64; target.added info spirv64"),
    "the old file does not name its own": (spirv(), made_by("2025.3"), ""),
    "another host compiler": (gpu("spir64", compilers=("GCC 12",)), gpu("spir64", compilers=("GCC 13",)), ""),
    "the old image names no producer": (spirv(), spirv(producer="b"), ""),
    "two formats say other things": (spirv(format="spirv", producer="a", undefined=("f",)), spirv(producer="b", fp_mode=("ContractionOff",), undefined=("g",)), f"{REPACKED} format"),
    "code without kernels": (spirv("", sha256="1"), spirv("", sha256="2"), "image.code info code"),
    "a relocatable part": (in_parts("1"), in_parts("2"), "image.code info code"),
    "options of two bare images": (spirv(container="file"), spirv(container="file", compile_options="-O0"), "image.options warning compile_options"),
    "of two containers": (spirv(), spirv(container="bundle", compile_options="-O0"), f"image.options warning compile_options; {REPACKED} container"),
    "the first properties": (spirv(), spirv(properties=O2), "image.property info optLevel"),
    "properties in two containers": (spirv(properties=O2), spirv(container="bundle", properties={MISC: {"optLevel": 0}}), f"image.property info optLevel; {REPACKED} container"),
    "a bare image has none": (spirv(properties=O2 | {PARAMETERS: {"k": "1"}, GLOBALS: {"v": 4}}), spirv(container="file"), f"{REPACKED} container"),
    "nor had it": (spirv(container="file"), spirv(properties=O2 | {PARAMETERS: {"k": "1"}, GLOBALS: {"v": 4}}), f"{REPACKED} container"),
    "a kernel's arguments": (with_set(PARAMETERS, k="0"), with_set(PARAMETERS, k="1"), "image.property info k"),
    "a kernel that went takes its entry along": (spirv("k", "j", properties={PARAMETERS: {"j": "1"}}), spirv(properties={PARAMETERS: {}}), "kernel.removed warning j"),
    "a device global": (with_set(GLOBALS, v=4), with_set(GLOBALS, v=8), "image.property info v"),
    "a constant that was not decoded": (with_set(CONSTANTS, c="00"), with_set(CONSTANTS, c="01"), "image.property info c"),
    "the defaults of such constants": (with_set(f"{CONSTANTS} default values", all="00"), with_set(f"{CONSTANTS} default values", all="01"), f"image.property info {CONSTANTS} default values: all"),
    "the properties speak for the code's constants": (spirv(properties=O2, facts={"specialization constants": 1}), spirv(facts={"specialization constants": 2}), "image.property info optLevel"),
    "on either side": (spirv(facts={"specialization constants": 1}), spirv(properties=O2), "image.property info optLevel"),
    "the list of kernels is said elsewhere": (spirv(properties=O2), with_set("SYCL/kernel names", k=1), ""),
    "so are aspects": (spirv(properties=O2), with_set(NEEDS, aspects=["fp64"]), ""),
    "an empty mask is none": (spirv(properties=O2), with_set("SYCL/devicelib req mask", DeviceLibReqMask=0), ""),
    "a fact came": (spirv(), spirv(facts={"address size": 64}), "image.property info address size"),
    "with another container": (spirv(), spirv(container="bundle", facts={"address size": 64}), f"{REPACKED} container"),
    "an OpenCL builtin": (spirv(), spirv(undefined=("_Z13get_global_idj",)), "image.property info _Z13get_global_idj"),
    "a gap may hide a definition": (spirv(), gpu(image("spir64", undefined=("f",)), **GAP), "gap new truncated"),
    "or how kernels are grouped": (spirv("k", "j"), gpu("spir64", image("spir64", "j"), **GAP), "gap new truncated"),
    "what a part lacks, the link has resolved": (in_parts("0"), gpu("sm_90", image("sm_90", relocatable=True, undefined=("f",))), ""),
    "unless there was no link": (spirv(relocatable=True), spirv(relocatable=True, undefined=("f",)), "image.unresolved warning f"),
}
# fmt: on


@rows(TARGETS | KERNELS | RENAMES | IMAGES)
def test_device_code(row):
    verify(row)


@rows(AMONG_NEW_KERNELS)
def test_a_rename_among_new_kernels(row):
    verify(row, "kernel.renamed", "kernel.removed")


@rows(DRIVERS)
def test_drivers(row):
    verify(row, "driver.raised")
