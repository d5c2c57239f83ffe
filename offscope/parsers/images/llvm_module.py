"""What an LLVM module says of itself, whether it was bitcode or text."""

from collections import Counter
from typing import NamedTuple

from offscope.model import Image, Kernel, Value
from offscope.names.targets import target_name

# `unsafe-fp-math` and `approx-func-fp-math` are left out: newer compilers stopped writing them.
_FP_FLAGS = ("no-infs-fp-math", "no-nans-fp-math", "no-signed-zeros-fp-math", "less-precise-fpmad")
_FP_VALUES = ("denormal-fp-math", "denormal-fp-math-f32")


class Symbol(NamedTuple):
    name: str
    defined: bool
    external: bool
    kernel: bool
    attributes: dict[str, str]


def _fp_mode(attributes: dict[str, str]) -> tuple[str, ...]:
    words = [key for key in _FP_FLAGS if attributes.get(key) == "true"]
    words += [
        f"{k}={attributes[k]}"
        for k in _FP_VALUES
        if attributes.get(k, "ieee") not in ("ieee", "ieee,ieee")
    ]
    return tuple(sorted(words))


def describe(
    triple: str, symbols: list[Symbol], producer: str | None, facts: dict[str, Value]
) -> Image:
    symbols = [s for s in symbols if s.name and not s.name.startswith("llvm.")]
    kernels = [
        Kernel(s.name, fp_mode=_fp_mode(s.attributes)) for s in symbols if s.kernel and s.defined
    ]
    # Thousands of functions share a few attribute sets.
    sets = {id(s.attributes): s.attributes for s in symbols if s.defined}.values()
    cpus = Counter(s.attributes.get("target-cpu") for s in symbols if s.defined)
    cpu = next((name for name, _ in cpus.most_common() if name), "")
    return Image(
        model="opencl",
        target=target_name(triple, cpu) or "unknown",
        producer=producer,
        # A library has no kernels to carry its mode.
        fp_mode=() if kernels else tuple(sorted({word for a in sets for word in _fp_mode(a)})),
        defined=tuple(
            sorted({s.name for s in symbols if s.defined and s.external and not s.kernel})
        ),
        undefined=tuple(sorted({s.name for s in symbols if not s.defined})),
        kernels=tuple(kernels),
        facts={"triple": triple} | ({"target-cpu": cpu} if cpu else {}) | facts,
    )
