"""What sycl-post-link's options mean, from its source and from runs of oneAPI 2022.2 to 2025.3."""

from typing import NamedTuple


class Meaning(NamedTuple):
    effect: str  # of the option when it is on
    flags: str = ""  # the start of the user flags that set it
    minor: bool = False
    by_target: bool = False  # the wrapper or driver works it out from the triple
    user_flag: str = ""  # the one to tell a user about, in full


MEANINGS = {
    "split": Meaning("decides how many images there are, and so JIT time and size", "-fsycl-device-code-split",
        user_flag="-fsycl-device-code-split"),
    "spec-const": Meaning("decides whether constants are SPIR-V's own or are read from a buffer", by_target=True),
    "emit-only-kernels-as-entry-points": Meaning(
        "drops SYCL_EXTERNAL functions that no kernel calls",
        "-fno-sycl-remove-unused -fsycl-remove-unused -fsycl-allow-device-image", by_target=True,
        user_flag="-f[no-]sycl-remove-unused-external-funcs"),
    "allow-device-image-dependencies": Meaning(
        "lets images import from each other, and silences undefined-function warnings",
        "-fsycl-allow-device-image -fno-sycl-allow-device-image",
        user_flag="-f[no-]sycl-allow-device-image-dependencies"),
    "properties": Meaning("writes the property sets that the runtime reads"),
    "symbols": Meaning("writes the list of kernels in each image", "-foffload-lto"),
    "emit-param-info": Meaning("tells the runtime which kernel arguments were removed", by_target=True),
    "device-globals": Meaning("makes device_global variables work"),
    "emit-exported-symbols": Meaning("lists the functions that an image offers to others"),
    "emit-imported-symbols": Meaning("lists the functions that an image needs from others"),
    "emit-program-metadata": Meaning("records work-group sizes and the names of globals", by_target=True),
    "generate-device-image-default-spec-consts": Meaning(
        "adds a copy of each image with the constants' defaults folded in", "-fsycl-add-default-spec",
        user_flag="-fsycl-add-default-spec-consts-image"),
    "split-esimd": Meaning(
        "gives ESIMD kernels images of their own", "-fno-sycl-device-code-split-esimd", by_target=True,
        user_flag="-f[no-]sycl-device-code-split-esimd"),
    "lower-esimd": Meaning("lowers ESIMD code; other kernels are not affected"),
    "lower-esimd-force-stateless-mem": Meaning(
        "makes ESIMD accessors stateless", "-fno-sycl-esimd-force -fsycl-esimd-force",
        user_flag="-f[no-]sycl-esimd-force-stateless-mem"),
    "O": Meaning("sets the level of the ESIMD passes, not of the kernels", "-O /O -g", minor=True, user_flag="-O"),
    "emit-kernel-names": Meaning("adds the kernels' names to the property sets", "-fsyclbin", minor=True),
    "device-lib-dir": Meaning("lets the bfloat16 libraries be embedded as images", minor=True, by_target=True),
    "ir-output-only": Meaning("writes one bitcode file and no table of images"),
}  # fmt: skip
