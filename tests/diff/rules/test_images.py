"""What images say of themselves."""

from tests.support.device_records import KERNEL_GAP, MISCELLANEOUS, OPTIMISED, REPACKED, sm90, spirv
from tests.support.records import gpu, image
from tests.support.verdicts import briefly, rows, verify

PARAMETERS = "SYCL/kernel param opt"
GLOBALS = "SYCL/device globals"
CONSTANTS = "SYCL/specialization constants"
REQUIREMENTS = "SYCL/device requirements"


def made_by(release, target="spir64"):
    return gpu(target, compilers=(f"Intel(R) oneAPI DPC++/C++ Compiler {release} (1)",))


def in_parts(sha256):
    return gpu("sm_90", image("sm_90", relocatable=True, sha256=sha256))


def with_set(name, **items):
    return spirv(properties=OPTIMISED | {name: items})


SEVERITIES = {
    "options": (sm90(), sm90(compile_options="-O0"), "image.options warning"),
    "options, spaced otherwise": (sm90(link_options="-a -b"), sm90(link_options=" -a  -b"), ""),
    "a bare image has no options": (
        sm90(compile_options="-O0"),
        sm90(container="file"),
        "image.repackaged info",
    ),
    "floating-point mode": (sm90(), sm90(fp_mode=("ContractionOff",)), "image.fp-mode warning"),
    "an undefined function": (sm90(), sm90(undefined=("helper",)), "image.unresolved warning"),
    "one that another image defines": (
        gpu("sm_90", image("sm_90", "j", defined=("helper",))),
        gpu(image("sm_90", undefined=("helper",)), image("sm_90", "j", defined=("helper",))),
        "",
    ),
    "a builtin": (sm90(), sm90(undefined=("__spirv_foo",)), "image.property info"),
    "no longer undefined": (sm90(undefined=("helper",)), sm90(), "image.property info"),
    "a defined symbol": (sm90(), sm90(defined=("helper",)), "image.property info"),
    "a capability": (sm90(), sm90(facts={"capabilities": ["Int8"]}), "image.property info"),
    "a property": (
        sm90(properties={"SYCL/misc properties": {"optLevel": 2}}),
        sm90(properties={"SYCL/misc properties": {"optLevel": 0}}),
        "image.property info",
    ),
    "regrouped": (sm90("k", "j"), gpu("sm_90", image("sm_90", "j")), "image.regrouped info"),
    "producer": (sm90(producer="12.8"), sm90(producer="13.0"), "image.producer info"),
    "code": (sm90(), sm90(sha256="1"), "image.code info; kernel.code info"),
    "compression": (sm90(), sm90(compression="lz4"), "image.repackaged info"),
}


@rows(SEVERITIES)
def test_severities(row):
    verify(row, words=briefly)


IMAGES = {
    "another DPC++": (made_by("2025.1"), made_by("2025.3"), "image.producer info compiler"),
    "with no target in common": (
        made_by("2025.1"),
        made_by("2025.3", "spirv64"),
        "target.removed info spir64; target.added info spirv64",
    ),
    "the old file does not name its own": (spirv(), made_by("2025.3"), ""),
    "another host compiler": (
        gpu("spir64", compilers=("GCC 12",)),
        gpu("spir64", compilers=("GCC 13",)),
        "",
    ),
    "the old image names no producer": (spirv(), spirv(producer="b"), ""),
    "two formats say other things": (
        spirv(format="spirv", producer="a", undefined=("f",)),
        spirv(producer="b", fp_mode=("ContractionOff",), undefined=("g",)),
        f"{REPACKED} format",
    ),
    "code without kernels": (spirv("", sha256="1"), spirv("", sha256="2"), "image.code info code"),
    "a relocatable part": (in_parts("1"), in_parts("2"), "image.code info code"),
    "options of two bare images": (
        spirv(container="file"),
        spirv(container="file", compile_options="-O0"),
        "image.options warning compile_options",
    ),
    "of two containers": (
        spirv(),
        spirv(container="bundle", compile_options="-O0"),
        f"image.options warning compile_options; {REPACKED} container",
    ),
    "the first properties": (spirv(), spirv(properties=OPTIMISED), "image.property info optLevel"),
    "properties in two containers": (
        spirv(properties=OPTIMISED),
        spirv(container="bundle", properties={MISCELLANEOUS: {"optLevel": 0}}),
        f"image.property info optLevel; {REPACKED} container",
    ),
    "a bare image has none": (
        spirv(properties=OPTIMISED | {PARAMETERS: {"k": "1"}, GLOBALS: {"v": 4}}),
        spirv(container="file"),
        f"{REPACKED} container",
    ),
    "nor had it": (
        spirv(container="file"),
        spirv(properties=OPTIMISED | {PARAMETERS: {"k": "1"}, GLOBALS: {"v": 4}}),
        f"{REPACKED} container",
    ),
    "a kernel's arguments": (
        with_set(PARAMETERS, k="0"),
        with_set(PARAMETERS, k="1"),
        "image.property info k",
    ),
    "a kernel that went takes its entry along": (
        spirv("k", "j", properties={PARAMETERS: {"j": "1"}}),
        spirv(properties={PARAMETERS: {}}),
        "kernel.removed warning j",
    ),
    "a device global": (with_set(GLOBALS, v=4), with_set(GLOBALS, v=8), "image.property info v"),
    "a constant that was not decoded": (
        with_set(CONSTANTS, c="00"),
        with_set(CONSTANTS, c="01"),
        "image.property info c",
    ),
    "the defaults of such constants": (
        with_set(f"{CONSTANTS} default values", all="00"),
        with_set(f"{CONSTANTS} default values", all="01"),
        f"image.property info {CONSTANTS} default values: all",
    ),
    "the properties speak for the code's constants": (
        spirv(properties=OPTIMISED, facts={"specialization constants": 1}),
        spirv(facts={"specialization constants": 2}),
        "image.property info optLevel",
    ),
    "on either side": (
        spirv(facts={"specialization constants": 1}),
        spirv(properties=OPTIMISED),
        "image.property info optLevel",
    ),
    "the list of kernels is said elsewhere": (
        spirv(properties=OPTIMISED),
        with_set("SYCL/kernel names", k=1),
        "",
    ),
    "so are aspects": (spirv(properties=OPTIMISED), with_set(REQUIREMENTS, aspects=["fp64"]), ""),
    "an empty mask is none": (
        spirv(properties=OPTIMISED),
        with_set("SYCL/devicelib req mask", DeviceLibReqMask=0),
        "",
    ),
    "a fact came": (spirv(), spirv(facts={"address size": 64}), "image.property info address size"),
    "with another container": (
        spirv(),
        spirv(container="bundle", facts={"address size": 64}),
        f"{REPACKED} container",
    ),
    "an OpenCL builtin": (
        spirv(),
        spirv(undefined=("_Z13get_global_idj",)),
        "image.property info _Z13get_global_idj",
    ),
    "a gap may hide a definition": (
        spirv(),
        gpu(image("spir64", undefined=("f",)), **KERNEL_GAP),
        "gap new truncated",
    ),
    "or how kernels are grouped": (
        spirv("k", "j"),
        gpu("spir64", image("spir64", "j"), **KERNEL_GAP),
        "gap new truncated",
    ),
    "what a part lacks, the link has resolved": (
        in_parts("0"),
        gpu("sm_90", image("sm_90", relocatable=True, undefined=("f",))),
        "",
    ),
    "unless there was no link": (
        spirv(relocatable=True),
        spirv(relocatable=True, undefined=("f",)),
        "image.unresolved warning f",
    ),
}


@rows(IMAGES)
def test_images(row):
    verify(row)
