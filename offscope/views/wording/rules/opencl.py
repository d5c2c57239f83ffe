"""The .icd files through which OpenCL gets no driver."""

import posixpath
from collections.abc import Sequence

from offscope.answers.opencl import IcdFault
from offscope.diff.rule import Cause, Detail, Hit
from offscope.diff.rules.opencl import NamesLibrary, NoDriver
from offscope.views.wording import lines
from offscope.views.wording.look import Look, Phrase, detail_of

_FAULTS = {
    IcdFault.NOT_FOUND: (
        "that is not there",
        "Write the driver's present path into the .icd file, or remove the file with its driver.",
    ),
    IcdFault.DOES_NOT_LOAD: (
        "that does not load",
        "Install what the driver needs, or install the driver again.",
    ),
    IcdFault.NO_ENTRY_POINT: (
        "that is no OpenCL driver",
        "Name the library that exports clGetExtensionFunctionAddress in the .icd file.",
    ),
}


def _each(hits: Sequence[Hit], width: int) -> list[str]:
    def name(hit: Hit) -> str:
        return hit.file if hit.file.startswith("/") else posixpath.basename(hit.file)

    return [f"{name(hit)} names {hit.subject or 'nothing'}: {detail_of(hit)}" for hit in hits]


_ICDS = Look(_each, lines.without_values, names_files=True, line_each=True)


def phrase(cause: Cause) -> Phrase:
    assert isinstance(cause, NoDriver)
    what, remedy = _FAULTS[cause.fault]
    text = f"an .icd file names a library {what}, so OpenCL does not list its devices"
    return Phrase(_ICDS, before=text, remedy=remedy)


def detail(found: Detail) -> str:
    assert isinstance(found, NamesLibrary)
    match found.fault:
        case IcdFault.NOT_FOUND:
            return f"it is only at {found.evidence}" if found.evidence else "it is not found"
        case IcdFault.DOES_NOT_LOAD:
            return found.evidence
        case IcdFault.NO_ENTRY_POINT:
            return "it does not export clGetExtensionFunctionAddress"
