"""What a report calls GPUs, and how it says what happens on one."""

from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from offscope.answers.running.survey import GpuAnswer, joint_verdict
from offscope.grouping import grouped
from offscope.names.text import counted, listed, natural
from offscope.platforms.gpus.launch import Verdict
from offscope.platforms.knowledge.gpus import Gpu, all_gpus

_FAMILIES_IN_FULL = 4
_SOME_PARTS = "some parts, which may hold no kernel, have no code for it"
# Each verdict's word, and its colour.
WORDS = {
    Verdict.NATIVE: ("native", "passed"),
    Verdict.JIT: ("JIT", "info"),
    Verdict.PARTLY: ("partly", "warning"),
    Verdict.FAILS: ("no", "failed"),
    Verdict.UNKNOWN: ("unknown", "gap"),
}


def named(gpus: Iterable[Gpu], most: int = 5) -> str:
    """`Maxwell (GTX 750, M60), Pascal (P100)`. `most` limits the products of each family."""
    parts = []
    families = grouped(_without_idle_settings(gpus), lambda gpu: gpu.family)
    for family, members in families.items():
        names = [name for gpu in members for name in gpu.examples]
        products = listed(names, most) if len(families) <= _FAMILIES_IN_FULL else names[0]
        parts.append(products if family in ("", products) else f"{family} ({products})")
    return ", ".join(parts)


def named_within(gpus: list[Gpu], width: int) -> str:
    """With as many products as fit, up to three."""
    texts = [named(gpus, most) for most in (3, 2, 1)]
    return next((text for text in texts if len(text) <= width), texts[-1])


def _without_idle_settings(gpus: Iterable[Gpu]) -> Iterator[Gpu]:
    """An AMD GPU that is there in all its settings is named once."""
    for own in grouped(dict.fromkeys(gpus), lambda gpu: gpu.target).values():
        is_in_all = len(own) == 2 ** len(own[0].features)
        yield from [replace(own[0], features=())] if is_in_all else own


def in_short(gpus: Iterable[Gpu]) -> list[str]:
    """A family stands only for all its GPUs. Of a part of one, the products are named."""
    found = []
    for family, own in grouped(_without_idle_settings(gpus), lambda gpu: gpu.family).items():
        # One that comes with a processor of its own is in no machine of the others.
        whole = {g for g in all_gpus() if g.family == family and g.products and not g.host}
        found += [family] if family and whole <= set(own) else [gpu.examples[0] for gpu in own]
    return found


def shown_joint_verdict(answers: Sequence[GpuAnswer]) -> Verdict:
    """It runs in part only if something is known not to run."""
    verdict, each = joint_verdict(answers), set(map(shown_verdict, answers))
    is_unsure = verdict is Verdict.PARTLY and each.isdisjoint((Verdict.PARTLY, Verdict.FAILS))
    return Verdict.UNKNOWN if is_unsure else verdict


def shown_verdict(answer: GpuAnswer) -> Verdict:
    """Where no kernel is known, as from headers alone, the parts without code may hold none."""
    is_unsure = answer.verdict is Verdict.PARTLY and not answer.counts[0]
    return Verdict.UNKNOWN if is_unsure else answer.verdict


def other_settings(answer: GpuAnswer) -> list[str]:
    """The code for a failing GPU that needs another setting, such as `gfx90a:xnack+`."""
    if not (answer.verdict is Verdict.FAILS and answer.refusal and answer.refusal.no_code):
        return []
    start = f"{answer.launch.machine.gpu.target}:"
    return sorted({i.target for i in answer.file.images if i.target.startswith(start)})


def why(answer: GpuAnswer) -> str:
    if answer.refusal:
        return answer.refusal.why
    if answer.verdict is Verdict.NATIVE:
        return f"runs the {listed(answer.targets)} code"
    used = answer.launch.runs_from
    compiled = [chosen.target for chosen in used if not chosen.fit.native]
    some = " for some kernels" if len(compiled) < len(used) else ""
    return f"the driver compiles {listed(sorted(compiled, key=natural))}{some} at first use"


def _trouble(answer: GpuAnswer) -> str:
    launch = answer.launch
    if launch.refused or launch.unsupported:
        return "cannot run"
    return "is a stub" if len(launch.missing) == 1 else "are stubs"


def _setting(targets: list[str]) -> str:
    features = {feature[:-1].upper() for target in targets for feature in target.split(":")[1:]}
    return " or ".join(sorted(features))


def short_why(answer: GpuAnswer) -> str:
    """The reason without the GPU's name, which a table has in the same row."""
    kernels, missing = answer.counts
    if answer.verdict is Verdict.PARTLY and not kernels:  # Only the images' headers were read.
        return f"{listed(answer.targets)}; {_SOME_PARTS}"
    if answer.verdict is Verdict.PARTLY:
        return f"{listed(answer.targets)}; {missing:,} of {counted(kernels, 'kernel')} {_trouble(answer)}"
    if targets := other_settings(answer):
        return f"only for another {_setting(targets)} setting: {listed(targets, 1)}"
    if answer.refusal:
        return "no code" if answer.refusal.no_code else why(answer)
    return listed(answer.targets)


def explanation(answer: GpuAnswer) -> Iterator[str]:
    (kernels, missing), refusal, floor = answer.counts, answer.refusal, answer.launch.floor
    reason = why(answer)
    if answer.verdict is Verdict.PARTLY and not kernels:
        yield f"It has {listed(answer.targets)} code, but {_SOME_PARTS}."
    elif answer.verdict is Verdict.PARTLY:
        causes = {*answer.launch.refused, *answer.launch.stubs}
        most = "; the commonest cause" if len(causes) > 1 else ""
        yield f"{missing:,} of {counted(kernels, 'kernel')} {_trouble(answer)}{most}: {reason}."
    elif refusal or answer.verdict is Verdict.JIT:
        yield f"{reason[0].upper()}{reason[1:]}."
    else:
        yield f"It {reason}."
    if targets := other_settings(answer):
        yield f"Its code for this GPU is for another {_setting(targets)} setting."
    if floor and answer.launch.with_code:
        noun = answer.launch.machine.gpu.vendor.driver_word
        least = f"{noun} {answer.lowest_driver} or later" if floor.sure else f"a recent {noun}"
        yield f"It needs {least}: {floor.cause}."
    if refusal and refusal.error:
        label = "Error, if one is launched" if answer.verdict is Verdict.PARTLY else "Error"
        yield f"{label}: {refusal.error}" + (f" ({answer.message})" if answer.message else "")
    if refusal and refusal.remedy:
        yield f"Fix: {refusal.remedy}"
