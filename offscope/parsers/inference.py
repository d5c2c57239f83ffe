"""What a binary's images prove of the sycl-post-link options that made them.

No binary stores the options. Most evidence runs one way, so an option that is not listed is not
known; only `False` means off.
"""

from collections import defaultdict

from offscope.model import File, Image, OptionSet, Value

_PROVEN_BY = {
    "SYCL/program metadata": ("emit-program-metadata",),
    "SYCL/device globals": ("device-globals",),
    "SYCL/exported symbols": ("emit-exported-symbols",),
    "SYCL/imported symbols": ("emit-imported-symbols", "allow-device-image-dependencies"),
}
_PROVEN_BOTH_WAYS = {
    "SYCL/kernel param opt": "emit-param-info",
    "SYCL/kernel names": "emit-kernel-names",
}
_ONLY_KERNELS = "emit-only-kernels-as-entry-points"


def infer(file: File) -> list[OptionSet]:
    by_target = defaultdict(list)
    for image in file.images:
        # Without property sets, nothing shows that the tool ran at all.
        if (
            image.model == "sycl"
            and image.properties
            and "SYCL/devicelib metadata" not in image.properties
        ):
            by_target[image.target].append(image)
    found = []
    for target, images in sorted(by_target.items()):
        proofs = _proofs(images)
        found.append(
            OptionSet(
                tool="sycl-post-link",
                output=file.name,
                kind="sycl",
                target=target,
                evidence="inferred",
                options={option: value for option, (value, _) in sorted(proofs.items())},
                basis={option: why for option, (_, why) in sorted(proofs.items())},
            )
        )
    return found


def _proofs(images: list[Image]) -> dict[str, tuple[Value, str]]:
    sets = {name for image in images for name in image.properties}
    kernels = [kernel for image in images for kernel in image.kernels]
    proofs: dict[str, tuple[Value, str]] = {"properties": (True, "the images have property sets")}
    for name in sets & _PROVEN_BY.keys():
        proofs |= dict.fromkeys(_PROVEN_BY[name], (True, f"{name} is present"))
    if kernels:
        proofs["symbols"] = True, "the images name their kernels"
        for name, option in _PROVEN_BOTH_WAYS.items():
            proofs[option] = name in sets, f"{name} is {'present' if name in sets else 'absent'}"
    if any("device function" in kernel.facts for kernel in kernels):
        proofs[_ONLY_KERNELS] = False, "an entry is not a kernel"
    elif any(image.properties.get("SYCL/exported symbols") for image in images):
        proofs[_ONLY_KERNELS] = False, "functions are exported"
    if any(
        "specConstsReplacedWithDefault" in i.properties.get("SYCL/misc properties", ())
        for i in images
    ):
        proofs["generate-device-image-default-spec-consts"] = (
            True,
            "an image has defaults folded in",
        )
    users = [
        i
        for i in images
        if i.format == "spirv" and i.properties.get("SYCL/specialization constants")
    ]
    if users:
        native = any("specialization constants" in image.facts for image in users)
        why = f"the SPIR-V has {'a' if native else 'no'} SpecId"
        proofs["spec-const"] = "native" if native else "emulation", why
    # One kernel per image is only consistent with `kernel`, and the other modes look alike.
    if any(len(image.kernels) > 1 for image in images):
        proofs["split"] = "not kernel", "an image holds several kernels"
    return proofs
