"""Targets that came, portable code that went, and the driver that a GPU needs."""

from collections.abc import Sequence

from offscope.diff.rule import Cause, Detail, Hit
from offscope.diff.rules.targets import (
    DriverRaised,
    FallbackLost,
    Gain,
    HostLinked,
    OnGpus,
    SymbolsWithoutImage,
    TargetAdded,
    Untargeted,
)
from offscope.diff.tables.row import TableName
from offscope.grouping import grouped
from offscope.names.text import counted, listed
from offscope.views.wording import folds, lines
from offscope.views.wording.files import short_names
from offscope.views.wording.gpus import named
from offscope.views.wording.look import Look, Phrase, clauses, detail_of
from offscope.views.wording.rules.target_removals import TARGETS


def _reasons(hits: Sequence[Hit], width: int) -> list[str]:
    names = short_names(hit.file for hit in hits)
    by_reason = grouped(hits, detail_of).items()
    return [f"{listed([names[hit.file] for hit in own], 1)}: {why}" for why, own in by_reason]


def phrase(cause: Cause) -> Phrase:
    match cause:
        case DriverRaised(vendor, branch, is_exact, why):
            least = branch if is_exact else f"{branch} or later"
            needs = f"now needs {vendor.driver_word} {least}"
            if why:
                return Phrase(Look(folds.only_detail, lines.with_values), before=f"{needs}: {why}")
            look = Look(_reasons, lines.with_values, names_files=True, line_each=True)
            return Phrase(look, before=needs)
        case FallbackLost(form):
            look = TARGETS._replace(fold=folds.few(), about=lines.usual)
            return Phrase(look, before=f"no {form} is left for future GPUs")
        case HostLinked():
            look = Look(folds.only_detail, lines.without_values)
            return Phrase(
                look, before="linked by the host linker, which dropped its SYCL device code"
            )
        case Untargeted(is_kernel):
            look, noun = (
                Look(folds.few(), lines.usual, TableName.KERNELS),
                "kernel" if is_kernel else "image",
            )
            return Phrase(look, noun, "with no sycl-target, which no runtime will load")
        case TargetAdded():
            return Phrase(TARGETS, "target", "added", apart="only on the right")
    raise AssertionError(cause)


def detail(found: Detail) -> str:
    match found:
        case OnGpus(gpus, why):
            return clauses(why, f"on {named(gpus, 3)}")
        case SymbolsWithoutImage():
            return "it has the section .tgtsym, and no image"
        case Gain(gpus, kernels, total) if kernels < total:
            return clauses(named(gpus), f"for only {kernels:,} of {counted(total, 'kernel')}")
        case Gain(gpus):
            return named(gpus)
    raise AssertionError(found)
