"""One `Image` from what its containers claim, what its payload says, and the parts inside that."""

from typing import Any

from msgspec.structs import asdict, replace

from offscope.model import Image, Kernel, Resources

_BLANK = asdict(Image())
VAGUE_TARGETS = (
    "",
    "nvptx64",
    "amdgcn",
    "llvm_nvptx64",
    "llvm_amdgcn",
    "unknown",
)  # they name no GPU
_UNITED = ("requires", "fp_mode", "defined", "undefined")


def _stated(image: Image) -> dict[str, Any]:
    return {key: value for key, value in asdict(image).items() if value != _BLANK[key]}


def inherited(inner: Image, outer: Image) -> Image:
    """The outermost container says where an image is and for which programming model."""
    if not outer.location and not outer.container:
        return inner
    return replace(
        Image(**_stated(outer) | _stated(inner)),
        location=", ".join(filter(None, (outer.location, inner.location))),
        model=outer.model or inner.model,
        properties=outer.properties | inner.properties,
        facts=outer.facts | inner.facts,
    )


def merged(claimed: Image, own: Image) -> Image:
    """What the container claims wins; the payload fills in the rest."""
    # The runtime goes by the container's requirements, and by an empty `sycl-target`.
    listed = "SYCL/device requirements" in claimed.properties
    target = claimed.target
    if (
        claimed.facts.get("sycl-target") != ""
        and own.target
        and (target in VAGUE_TARGETS or own.format == "ptx")
    ):
        target = own.target
    details = {kernel.name: kernel for kernel in own.kernels}
    functions = set(own.defined)
    kernels = []
    for kernel in claimed.kernels:
        if detail := details.get(kernel.name):
            kernel = replace(detail, requires=kernel.requires) if listed else detail
        elif kernel.name in functions:
            kernel = replace(kernel, facts={"device function": True})
        kernels.append(kernel)
    return replace(
        claimed,
        model=claimed.model or own.model,
        target=target,
        devices=own.devices,
        format=own.format,
        code=own.code,
        producer=own.producer,
        compile_options=claimed.compile_options or own.compile_options,
        requires=claimed.requires if listed else own.requires,
        fp_mode=own.fp_mode,
        defined=own.defined,
        undefined=own.undefined,
        kernels=tuple(kernels) or own.kernels,
        facts=own.facts | claimed.facts,
    )


def absorbed(whole: Image, part: Image) -> Image:
    """Add one device of an archive, or the IR inside a native binary, to its image."""
    kernels = {kernel.name: kernel for kernel in whole.kernels}
    for kernel in part.kernels:
        known = kernels.get(kernel.name)
        kernels[kernel.name] = _worst(known, kernel) if known else kernel
    fields = _stated(part) | _stated(whole)
    fields |= {key: tuple(sorted({*getattr(whole, key), *getattr(part, key)})) for key in _UNITED}
    # The digest of the IR inside a native binary says nothing of its machine code.
    fields |= {"kernels": tuple(kernels.values()), "facts": part.facts | whole.facts, "code": None}
    return Image(**fields)


def _worst(one: Kernel, other: Kernel) -> Kernel:
    resources = one.resources or other.resources
    if one.resources and other.resources:
        pairs = zip(asdict(one.resources).values(), asdict(other.resources).values(), strict=True)
        resources = Resources(
            *(max(a or 0, b or 0) if (a, b) != (None, None) else None for a, b in pairs)
        )
    return replace(
        one,
        resources=resources,
        requires=tuple(sorted({*one.requires, *other.requires})),
        fp_mode=tuple(sorted({*one.fp_mode, *other.fp_mode})),
        code=one.code or other.code,
        facts=other.facts | one.facts,
    )
