"""A report in words: its title, verdict, limits and gaps. Nothing here is escaped yet."""

import ntpath
from collections.abc import Sequence
from pathlib import PureWindowsPath

from offscope.diff.report import Report
from offscope.diff.result import Unread
from offscope.diff.rule import Hit, Ruling
from offscope.diff.tables.row import TableName
from offscope.model import Build
from offscope.names.groups import fitted
from offscope.names.paths import is_compiled, is_device_file, short_file, without_tags
from offscope.names.text import counted, listed
from offscope.platforms.gpus.side_files import gpu_of

_UNREAD = {"lto-ir": "LTO-IR", "spirv-shader": "Vulkan shaders", "opaque": "images of other kinds"}


def title(report: Report) -> str:
    """The shortest ends of the two paths that tell them apart."""
    # A Windows path may be written with either kind of slash.
    paths = [PureWindowsPath(build.path).parts or (".",) for build in report.analysis.builds]
    if len(paths) == 1:
        depth = 2 if paths[0][-1] in ("lib", "lib64", "bin") else 1
        return "/".join(paths[0][-depth:])
    old, new = paths
    depth = next((n for n in range(1, max(len(old), len(new)) + 1) if old[-n:] != new[-n:]), 1)
    ends = (path[-depth:] for path in paths)
    names = ["/".join(end if len(end) < 3 else [end[0], "...", end[-1]]) for end in ends]
    if sum(map(len, names)) > 70:
        names = [without_tags(name) for name in names]
    return " -> ".join(names)


def verdict(report: Report) -> str:
    summary = report.summary
    counts = (
        (len(report.gaps), counted(len(report.gaps), "gap")),
        (summary.breaking, f"{summary.breaking} breaking"),
        (summary.warning, counted(summary.warning, "warning")),
        (summary.info, f"{summary.info} info"),
        (summary.accepted, f"{summary.accepted} accepted"),
    )
    tally = ", ".join(text for count, text in counts if count)
    return f"{report.outcome.upper()}: {tally or nothing_found(report)}"


def nothing_found(report: Report) -> str:
    """Two builds are said to be unchanged only if their binaries are equal byte for byte."""
    pairs = report.analysis.pairs
    if not report.analysis.old:
        return "no problem found"
    if any(pair.old.differs_from(pair.new) for pair in pairs):
        return "differs only in parts that are not compared"
    binaries = (f for pair in pairs for f in (pair.old, pair.new) if f.facts.type or f.images)
    if not all(file.digest for file in binaries):
        return "no change in what a snapshot records"
    return "no change found"


def folded(ruling: Ruling, hits: Sequence[Hit], width: int, several_files: bool) -> list[str]:
    """Some or all of a finding's changes in a few lines, the most telling first."""
    look = ruling.look
    if look.line_each and look.names_files:
        return look.fold(hits, width)
    distinct = list({(hit.subject, hit.scopes, repr(hit.new)): hit for hit in hits}.values())
    if look.names_files or not several_files:
        return look.fold(distinct, width)
    files = sorted({short_file(hit.file) for hit in hits})
    place = files[0] if len(files) == 1 else counted(len(files), "file")
    lines = look.fold(distinct, width - len(place) - 2)
    return [f"{place}: {lines[0]}", *lines[1:]] if lines else [f"in {fitted(files, width - 3)}"]


def needs_file_name(ruling: Ruling, hit: Hit, report: Report) -> bool:
    """Whether a change that is listed in full must say which file it is in."""
    in_consumer = ruling.look.table is TableName.IMPORTS
    return (in_consumer or not report.analysis.single) and hit.subject != hit.file


def unread_code(build: Build) -> list[str]:
    """The device code that offscope names, but does not read. What a program loads comes first."""
    inside, files = [], []
    for file in build.files:
        kinds = {_UNREAD[image.format] for image in file.images if image.format in _UNREAD}
        inside += [f"{kind} in {file.name}" for kind in sorted({*kinds, *file.unread_code})]
        if file.opaque and (is_device_file(file.name) or gpu_of(file)):
            files.append(file.name)
    compiled = sorted(set(filter(is_compiled, files)))
    return [*compiled, *dict.fromkeys(inside), *sorted(set(files) - set(compiled))]


def limits(report: Report) -> list[str]:
    """What the verdict rests on and leaves out."""
    analysis = report.analysis
    files = [file for build in (*analysis.builds, analysis.new_as_read) for file in build.files]
    lines = []
    if analysis.policy.path:
        lines.append(f"Policy: {analysis.policy.label}, failing on {analysis.policy.fail_on}.")
    if hashed := unread_code(analysis.new_as_read):
        lines.append(f"Device code that is compared only by its hash: {listed(hashed)}.")
    if any(file.facts.type for file in files):
        unchecked = "Not checked: host code, types and struct layouts."
        none = not hashed and not any(
            f.images or f.unread_code or f.kpack or not f.whole("images") for f in files
        )
        lines.append(f"Device code: none.   {unchecked}" if none else unchecked)
    return lines


def gap_text(gap: Unread, report: Report) -> str:
    build = {"old": report.analysis.old, "new": report.analysis.new}.get(gap.side)
    return f"{where(build, gap.file) if build else gap.file}: {gap.detail}"


def gap_texts(report: Report) -> list[str]:
    """Gaps that read the same are said once."""
    return list(dict.fromkeys(gap_text(gap, report) for gap in report.gaps))


def where(build: Build, path: str) -> str:
    """A file of a build, as the user would look for it."""
    if any(log.path == path for log in build.logs):
        return path
    name = ntpath.basename(build.path.rstrip("/\\")) or build.path
    if path == name or (build.single and path == "<stdin>"):
        return build.path if build.path != "-" else path
    return f"{build.path}: {path}"
