"""What a comparison could not cover. A gap decides the exit status; a note does not."""

from collections.abc import Iterator
from typing import Literal

from offscope.diff.analysis import Analysis, Pair
from offscope.diff.linkage import is_module
from offscope.diff.result import Unread
from offscope.diff.runs import Run
from offscope.model import Build, File

_NEWER = "was written by an offscope that could not read all of it. Take a new snapshot."


def gaps_and_notes(analysis: Analysis) -> tuple[list[Unread], list[str]]:
    gaps: list[Unread] = []
    notes: list[str] = []
    sides: list[tuple[Literal["old", "new", "consumer"], Build]] = [("new", analysis.new)]
    if analysis.old:
        sides.insert(0, ("old", analysis.old))
    sides += [("consumer", build) for build in analysis.consumer_builds]
    for side, build in sides:
        outdated = side != "consumer" and _outdated(build, analysis)
        for file in (*build.files, *build.logs):
            label = build.path if side == "consumer" and build.single else file.path
            for gap in file.gaps:
                if outdated and gap.reason in ("unsupported", "unrecognised"):
                    notes.append(f"{file.path}: {build.path} {_NEWER}")
                elif side != "consumer" or gap.part in ("file", "members", "sections", "imports"):
                    gaps.append(Unread(side, label, gap.part, gap.reason, gap.detail))
            if side != "consumer":
                notes += [f"{file.path}: {note}" for note in file.notes]
        if side == "consumer" and not any(is_module(f) or f.gaps for f in build.files):
            why = "it holds no library or program whose imports could be checked"
            gaps.append(Unread(side, build.path, "imports", "unrecognised", why))
    for pair in analysis.pairs:
        if pair.both and analysis.old:
            found = list(_mismatch(pair))
            if any(_outdated(build, analysis) for build in (analysis.old, analysis.new)):
                notes += [f"{pair.path}: the snapshot {_NEWER}" for _ in found]
            else:
                gaps += found
            if (
                pair.old.images
                and pair.new.images
                and bool(pair.old.facts.type) != bool(pair.new.facts.type)
            ):
                notes.append(
                    f"{pair.path}: only device code was compared; one side has no host code"
                )
    if analysis.old:
        gaps += _unproven_runs(analysis, notes)
    return gaps, notes


def _outdated(build: Build, analysis: Analysis) -> bool:
    others = (other for other in (analysis.old, analysis.new) if other)
    return bool(build.formats) and any(set(build.formats) < set(o.formats) for o in others)


def _contents(file: File) -> set[str]:
    found = {"code"} if file.facts.type or file.format not in ("log", "compiler-list") else set()
    found |= {"options"} if file.format == "log" or file.option_sets else set()
    return set() if file.opaque else found | {file.format}


def _mismatch(pair: Pair) -> Iterator[Unread]:
    """Two files of one name that have nothing to compare."""
    old, new = pair.old, pair.new
    if not old.whole("file") or not new.whole("file") or (old.opaque and new.opaque):
        return
    # A log with no device link in it is compared by hash, and stands for no runs.
    if {old.format, new.format} == {"log", "other"}:
        return
    hostless = [file for file in (old, new) if not file.facts.type]
    no_device_code = (
        len(hostless) == 1
        and not (old.images and new.images)
        and "log" not in (old.format, new.format)
    )
    if no_device_code or not _contents(old) & _contents(new):
        side: Literal["old", "new"] = (
            "old" if old.opaque or (not old.facts.type and new.facts.type) else "new"
        )
        why = f"the old file is {_described(old)} and the new one {_described(new)}: nothing to compare"
        yield Unread(side, (old if side == "old" else new).path, "file", "unrecognised", why)


def _described(file: File) -> str:
    return {"other": "not a binary", "special": "not a regular file"}.get(
        file.format, f"`{file.format}`"
    )


def only_from_wrapper(run: Run, others: list[Run]) -> bool:
    """Whether the other log cannot show that it lacks `run`: a wrapper line may hide targets."""
    same = [other for other in others if other.first.output == run.first.output]
    return (
        run.first.evidence == "seen"
        and bool(same)
        and all(o.first.evidence == "derived" for o in same)
    )


def _unproven_runs(analysis: Analysis, notes: list[str]) -> Iterator[Unread]:
    old_logs, new_logs = analysis.logs
    if bool(old_logs) != bool(new_logs):
        side = "old" if old_logs else "new"
        notes.append(
            f"Only the {side} build has a build log, so only what the binaries prove was compared."
        )
        return
    lone = [(old, new) for old, new in analysis.runs if not (old and new)]
    if not any(s.evidence == "derived" for log in (*old_logs, *new_logs) for s in log.option_sets):
        return
    olds, news = ([run for pair in analysis.runs if (run := pair[side])] for side in (0, 1))
    for old, new in lone:
        run, others = (old, news) if old else (new, olds)
        if run and only_from_wrapper(run, others):
            why = (
                f"it shows only the wrapper's line, so whether {run.key} was linked is unknown. "
                "To capture a usable log, add -v to the link flags and keep stderr"
            )
            yield Unread("new" if old else "old", others[0].log, "options", "unknown", why)
