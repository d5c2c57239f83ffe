"""A kernel's parameters and launch limits in words."""

from collections.abc import Collection, Sequence

from offscope.names.parameters import is_untyped, size_of
from offscope.names.text import counted
from offscope.platforms.gpus.blocks import Limits


def parameter(notation: str) -> str:
    return counted(size_of(notation) or 0, "byte") if is_untyped(notation) else notation


def signature(parameters: Sequence[str], only: Collection[int] | None = None) -> str:
    """`(ptr, i32, f32)`. Runs of those that are not among `only` are counted instead."""
    texts, skipped = [], 0
    for at, notation in enumerate(parameters):
        if only is not None and at not in only:
            skipped += 1
            continue
        if skipped:
            texts.append(f"{skipped} as before")
        texts.append(parameter(notation))
        skipped = 0
    if skipped:
        texts.append(f"{skipped} as before")
    return f"({', '.join(texts)})"


def largest_block(limits: Limits, image_format: str) -> str:
    """Empty where only the device limits it."""
    if limits.largest is None:
        return ""
    text = counted(limits.largest, "thread")
    if limits.is_by_registers:
        return f"{text}, for want of registers"
    # The driver's compiler may take so many registers that it is less.
    return f"at most {text}" if image_format == "ptx" and not limits.bound else text
