"""A report's title, verdict and gaps, and what the verdict leaves out."""

from pathlib import PureWindowsPath

from offscope.diff.report import Report
from offscope.diff.result import Unread
from offscope.names.paths import package_root, without_tags
from offscope.names.text import counted
from offscope.views.wording import unchecked
from offscope.views.wording.files import where


def title(report: Report, arrow: str = "->") -> str:
    if report.are_unrelated:
        return left_and_right(side_names(report))
    separator = ": " if report.environment else ", "
    return separator.join(filter(None, (f" {arrow} ".join(side_names(report)), extent(report))))


def left_and_right(names: list[str]) -> str:
    return "{} (left) and {} (right)".format(*names)


def side_words(report: Report) -> tuple[str, str]:
    return ("left", "right") if report.are_unrelated else ("old", "new")


def _has_packages(report: Report) -> bool:
    return bool(report.packages or package_root(report.new.path.replace("\\", "/")))


def extent(report: Report) -> str:
    """How many packages it is about, or which one."""
    if report.environment:
        from offscope.views.wording import environment

        return environment.extent(report) if report.new.readable else ""
    if not _has_packages(report):
        return ""
    from offscope.views.wording import release

    return release.extent(report)


def side_names(report: Report) -> list[str]:
    """A project and its versions, or else the shortest ends of the two paths that tell them apart."""
    if _has_packages(report):
        from offscope.views.wording import release

        if versions := release.side_names(report):
            return versions
    # A Windows path may be written with either kind of slash.
    paths = [PureWindowsPath(build.path).parts or (".",) for build in report.builds]
    if len(paths) == 1:
        depth = 2 if paths[0][-1] in ("lib", "lib64", "bin") else 1
        return ["/".join(paths[0][-depth:])]
    old, new = paths
    depth = next((n for n in range(1, max(len(old), len(new)) + 1) if old[-n:] != new[-n:]), 1)
    ends = (path[-depth:] for path in paths)
    names = ["/".join(end if len(end) < 3 else [end[0], "...", end[-1]]) for end in ends]
    if sum(map(len, names)) > 70:
        names = [without_tags(name) for name in names]
    return names


def outcome(report: Report) -> str:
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
    pairs = report.pairs
    if not report.old:
        is_empty = all(file.opaque for file in report.new.files) and not report.new.logs
        return "no native code was found to check" if is_empty else "no problem found"
    if any(pair.old.differs_from(pair.new) for pair in pairs):
        return "differs only in parts that are not compared"
    binaries = (f for pair in pairs for f in (pair.old, pair.new) if f.facts.type or f.images)
    if not all(file.digest for file in binaries):
        return "no change in what a snapshot records"
    return "no change found"


def limits(report: Report) -> list[str]:
    """What the verdict rests on and leaves out."""
    lines = []
    if report.policy.path:
        lines.append(f"Policy: {report.policy.label}, failing on {report.policy.fail_on}.")
    if report.environment:
        from offscope.views.wording import environment

        return lines + environment.limits(report)
    return lines + unchecked.closing_lines(report)


def gap_text(gap: Unread, report: Report) -> str:
    build = {"old": report.old, "new": report.new}.get(gap.side)
    return f"{where(build, gap.file) if build else gap.file}: {gap.detail}"


def gap_texts(report: Report) -> list[str]:
    """Gaps that read the same are said once."""
    return list(dict.fromkeys(gap_text(gap, report) for gap in report.gaps))
