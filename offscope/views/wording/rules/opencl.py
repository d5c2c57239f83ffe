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
    match cause:
        case NoDriver(fault):
            what, remedy = _FAULTS[fault]
            text = f"an .icd file names a library {what}, so OpenCL does not list its devices"
            return Phrase(_ICDS, before=text, remedy=remedy)
    raise AssertionError(cause)


def detail(found: Detail) -> str:
    match found:
        case NamesLibrary(IcdFault.NOT_FOUND, elsewhere):
            return f"it is only at {elsewhere}" if elsewhere else "it is not found"
        case NamesLibrary(IcdFault.DOES_NOT_LOAD, error):
            return error
        case NamesLibrary(IcdFault.NO_ENTRY_POINT):
            return "it does not export clGetExtensionFunctionAddress"
    raise AssertionError(found)
