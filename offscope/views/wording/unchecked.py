"""What a report did not look at. The summary, the last lines and the JSON say it from one list."""

import posixpath
from collections.abc import Sequence

from offscope.diff.report import Report
from offscope.diff.unchecked import Unchecked, UndefinedClasses, UntypedExports, unread_code
from offscope.model import Build, Depth
from offscope.model.types import Absence
from offscope.names.paths import short_file
from offscope.names.text import counted, joined, listed
from offscope.platforms.knowledge.libraries import Origin, origin_of

_KINDS = {"lto-ir": "LTO-IR", "spirv-shader": "Vulkan shaders", "opaque": "images of other kinds"}
_ABSENCES: dict[Absence, str] = {
    "stripped": "no debug information",
    "separate": "the debug file was not found; {how_to_add}",
    "pdb": "PDB files are not read",
    "split": "split DWARF is not read",
    "lines only": "built with -g1 or line tables only",
    "undescribed": "not in the debug information",
    "not linked": "only those of linked files are read",
    "piped": "read from a pipe",
    "other platform": "the two are for different platforms",
    "damaged": "the file is damaged",
    "not recorded": "the snapshot has none",
}
_RUNTIMES = {Origin.MSVC: "the Visual C++ runtime", Origin.MINGW: "MinGW's runtime"}


def sentence(item: Unchecked) -> str:
    match item.part:
        case "libraries":
            needed = f"{counted(item.count, 'needed library')} {'is' if item.count == 1 else 'are'}"
            return f"{needed} not among the inputs, so what is imported from there was not checked."
        case "types":
            text = types(item)
            return f"{text[0].upper()}{text[1:]}."
        case "host code":
            return "The instructions of host code were not looked at."
        case "kernels":
            return "Only the headers of device code were read, and not the kernels in it."
        case "kernel code":
            return f"The code of {counted(item.count, 'kernel')} was not compared."
        case "device code":
            return f"Device code in {counted(item.count, 'file')} is known only by its hash."


def types(item: Unchecked, how_to_add: str = "see --debug") -> str:
    """A clause, for the summary too."""
    if isinstance(item, UndefinedClasses):
        names = listed(item.names, 1)
        return f"not compared, for lack of a definition in the debug information: {names}"
    if not isinstance(item, UntypedExports):
        return f"no types to compare in {listed([posixpath.basename(p) for p in item.names], 1)}"
    reasons = [_ABSENCES[why] for why, _ in item.reasons]
    if len(reasons) > 1:
        reasons = [f"for {count:,}, {_ABSENCES[why]}" for why, count in item.reasons]
    why = f" ({'; '.join(reasons).format(how_to_add=how_to_add)})" if reasons else ""
    if not item.compared:
        return f"types were not compared{why}"
    compared = counted(item.compared, "export")
    return f"types were compared for {compared}, and not for {item.count:,}{why}"


def libraries(names: Sequence[str], width: int) -> str:
    """`not seen: libz.so.1, the Visual C++ runtime and 7 other libraries`."""
    runtimes = sorted({_RUNTIMES[origin_of(n)] for n in names if origin_of(n) in _RUNTIMES})
    own = dict.fromkeys(short_file(name) for name in names if origin_of(name) not in _RUNTIMES)
    every = [*own, *runtimes]
    for count in range(min(len(every), 6), 0, -1):
        said = every[:count]
        if rest := every[count:]:
            said.append(counted(len(rest), "other library"))
        text = f"not seen: {joined(said, len(said))}"
        if len(text) <= width:
            break
    return text


def unread(build: Build) -> list[str]:
    """The device code that offscope names, but does not read."""
    found = []
    for path, kind in unread_code(build):
        name = posixpath.basename(path)
        found.append(f"{_KINDS.get(kind, kind)} in {name}" if kind else name)
    return list(dict.fromkeys(found))


def closing_lines(report: Report) -> list[str]:
    parts, lines = {item.part for item in report.unchecked}, []
    if "device code" in parts:
        lines.append(
            f"Device code that is compared only by its hash: {listed(unread(report.new))}."
        )
    if "host code" in parts:
        text = f"Not checked: host code{_unchecked_types(report)}."
        lines.append(f"No device code was found. {text}" if _has_no_device_code(report) else text)
    return lines


def _unchecked_types(report: Report) -> str:
    tally = report.types
    if not (tally.compared or tally.modules):
        return ", types and struct layouts"
    if report.old and (count := tally.lacking.total()):
        return f", and the types of {counted(count, 'export')}"
    return ""


def _has_no_device_code(report: Report) -> bool:
    """A shallow read does not search a file's data for code."""
    if report.new.depth < Depth.KERNELS or unread_code(report.new):
        return False
    files = (file for build in report.builds for file in build.files)
    return not any(f.images or f.unread_code or f.kpack or not f.whole("images") for f in files)
