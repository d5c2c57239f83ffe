"""A comparison as a whole in words: its title, verdict, totals and gaps. Nothing here is escaped yet."""

from collections import Counter
from collections.abc import Iterable
from operator import sub

from offscope.diff.analysis import Analysis
from offscope.diff.engine import Comparison
from offscope.diff.result import Unread
from offscope.model import Build, File
from offscope.names.paths import without_tags
from offscope.names.text import counted, listed, natural, size_text


def label(build: Build) -> str:
    return build.path.replace("\\", "/").rstrip("/").rpartition("/")[2] or build.path


def title(analysis: Analysis) -> str:
    """The shortest ends of the two paths that tell them apart."""
    if not analysis.old:
        parts = analysis.new.path.replace("\\", "/").rstrip("/").split("/")
        return "/".join(parts[-2:]) if parts[-1] in ("lib", "lib64", "bin") else label(analysis.new)
    old, new = (
        b.path.replace("\\", "/").rstrip("/").split("/") for b in (analysis.old, analysis.new)
    )
    depth = next((n for n in range(1, max(len(old), len(new)) + 1) if old[-n:] != new[-n:]), 1)
    ends = (side[-depth:] for side in (old, new))
    names = ["/".join(end if len(end) < 3 else [end[0], "...", end[-1]]) for end in ends]
    return " -> ".join(
        map(without_tags, names) if sum(map(len, names)) > 70 and depth > 1 else names
    )


def tally(comparison: Comparison) -> str:
    counts = comparison.summary
    found = [f"{counts.breaking} breaking"] * bool(counts.breaking)
    found += [counted(counts.warning, "warning")] * bool(counts.warning)
    found += [f"{counts.info} info"] * bool(counts.info)
    found += [f"{counts.accepted} accepted"] * bool(counts.accepted)
    return ", ".join([counted(len(comparison.gaps), "gap")] * bool(comparison.gaps) + found)


def verdict(comparison: Comparison) -> str:
    nothing = "no change found" if comparison.old is not None else "no problem found"
    return f"{comparison.outcome.upper()}: {tally(comparison) or nothing}"


def targets_text(files: Iterable[File], most: int = 6) -> str:
    targets = {image.target or "(empty)" for file in files for image in file.images}
    return listed(sorted(targets, key=natural), most)


def overview(comparison: Comparison, analysis: Analysis) -> list[str]:
    """The totals: a line each for files, exports, device code and logs, where there are any."""
    builds = [build for build in (analysis.old, analysis.new) if build]
    if not all(
        any(file.whole("file") and file.format != "package" for file in b.files) for b in builds
    ):
        return []

    def arrow(numbers: Iterable[int]) -> str:
        return " -> ".join(f"{number:,}" for number in numbers)

    lines = []
    if not all(build.single for build in builds):
        binaries = arrow(sum(not file.opaque for file in build.files) for build in builds)
        lines.append(
            f"files {arrow(len(build.files) for build in builds)}   binaries and logs {binaries}"
        )
    if all(any(file.facts.type for file in build.files) for build in builds):
        moves: Counter[str] = Counter()
        for _, table in analysis.export_tables():
            moves.update(removed=len(table.removed), added=len(table.added))
        changes = (c for f in comparison.findings if f.rule == "export.changed" for c in f.changes)
        moves.update("resized" if change.detail == "bytes" else "changed" for change in changes)
        totals = arrow(sum(len(file.exports) for file in build.files) for build in builds)
        said = [f"exports {totals}", *(f"{n:,} {what}" for what, n in moves.items() if n)]
        if _soname_kept(comparison, analysis):
            said.append("and the SONAME is unchanged")
        lines.append("   ".join(said))
    if any(file.images for build in builds for file in build.files):
        bare = [
            sum(i.container == "file" for f in build.files for i in f.images) for build in builds
        ]
        counts = [sum(len(file.images) for file in build.files) for build in builds]
        totals = arrow(counts)
        if 0 < max(bare) < min(counts):
            totals = f"{arrow(map(sub, counts, bare))}, and {arrow(bare)} as files"
        sizes = " -> ".join(
            size_text(sum(i.size for f in b.files for i in f.images)) for b in builds
        )
        targets = [
            {image.target for file in build.files for image in file.images} for build in builds
        ]
        where = f"targets {arrow(map(len, targets))}"
        if targets[0] == targets[-1]:
            where = targets_text(analysis.new.files, 3) + " on both sides" * (len(builds) > 1)
        lines.append(f"images {totals}   {sizes} unpacked   {where}")
    if analysis.runs:
        sides = (0, 1) if analysis.old else (1,)
        lines.append(
            f"device links in the logs {arrow(sum(bool(r[s]) for r in analysis.runs) for s in sides)}"
        )
    if any(file.compilers for build in builds for file in build.files):
        lines.append(f"compilers {arrow(sum(len(f.compilers) for f in b.files) for b in builds)}")
    return lines


def _soname_kept(comparison: Comparison, analysis: Analysis) -> bool:
    rules = ("export.removed", "export.version-moved")
    broken = {
        c.file
        for f in comparison.findings
        if f.rule in rules and f.fails("breaking")
        for c in f.changes
    }
    pairs = [pair for pair in analysis.changed if pair.path in broken]
    return bool(pairs) and all(
        p.old.facts.soname and p.old.facts.soname == p.new.facts.soname for p in pairs
    )


def limits(comparison: Comparison, analysis: Analysis) -> list[str]:
    """What the verdict rests on and leaves out."""
    files = [file for build in (analysis.old, analysis.new) if build for file in build.files]
    lines = []
    if consumers := comparison.consumers:
        loading = sum(not consumer.missing for consumer in consumers)
        if loading == len(consumers):
            resolved, unknown = (
                sum(c.resolved for c in consumers),
                sum(c.unknown for c in consumers),
            )
            imports = f"{counted(resolved, 'import')} resolved, {unknown:,} unknown (from outside the build)"
            lines.append(f"{counted(loading, 'consumer')} checked: {imports}.")
    if comparison.policy:
        lines.append(f"Policy: {comparison.policy}, failing on {comparison.fail_on}.")
    if any(file.facts.type for file in files):
        none = not any(file.images or not file.whole("images") for file in files)
        lines.append(
            "Device code: none.   " * none + "Not checked: host code, types and struct layouts."
        )
    return lines


def gap_text(gap: Unread, analysis: Analysis) -> str:
    build = {"old": analysis.old, "new": analysis.new}.get(gap.side)
    return f"{where(build, gap.file) if build else gap.file}: {gap.detail}"


def where(build: Build, path: str) -> str:
    """A file of a build, as the user would look for it."""
    if any(log.path == path for log in build.logs):
        return path
    if path == label(build) or (build.single and path == "<stdin>"):
        return build.path if build.path != "-" else path
    return f"{build.path}: {path}"
