"""The device link, as the build logs show it or the binaries suggest."""

import re
from collections import defaultdict
from collections.abc import Iterator

from offscope.diff.analysis import Analysis
from offscope.diff.gaps import only_from_wrapper
from offscope.diff.result import Change
from offscope.diff.rule import Cause, Hit, rule
from offscope.diff.rules.common import kernel_display, words
from offscope.diff.runs import MEANINGS, Run, option_changes, origin, scope_of
from offscope.model import Evidence
from offscope.names.paths import library_stem
from offscope.names.text import counted

_FLOATING_POINT = re.compile(r"fast|denorm|finite|math|fp-?\d|-fp-|mad|signed-zero|prec|ftz|round")
_WEAKEST: tuple[Evidence, ...] = ("inferred", "unknown", "derived")


def _evidence(*runs: Run) -> Evidence | None:
    present = {run.first.evidence for run in runs}
    return next((label for label in _WEAKEST if label in present), None)


def _both(analysis: Analysis) -> Iterator[tuple[Run, Run, str]]:
    return ((old, new, scope_of(old, new)) for old, new in analysis.runs if old and new)


def inferred_runs(analysis: Analysis) -> Iterator[tuple[Run, Run, str]]:
    """For binaries that do not have a log on both sides: the best that each side has."""
    logged = {library_stem(new.first.output) for _, new, _ in _both(analysis)}
    for pair in analysis.changed:
        if library_stem(pair.new.name) in logged or (logged and analysis.new.single):
            continue
        sides = []
        for side, file in enumerate((pair.old, pair.new)):
            best = {
                s.target: Run(file.path, (s,)) for s in file.option_sets if s.evidence == "inferred"
            }
            for run in filter(None, (runs[side] for runs in analysis.runs)):
                mine = analysis.new.single or library_stem(run.first.output) == library_stem(
                    file.name
                )
                if mine and run.first.kind == "sycl" and run.first.evidence != "unknown":
                    best[run.first.target] = run
            sides.append(best)
        for target in sorted(sides[0].keys() & sides[1].keys()):
            old, new = sides[0][target], sides[1][target]
            yield old, new, new.key


def _image_counts(analysis: Analysis) -> dict[tuple[str, str], str]:
    """`1 image -> 3`, by the binary's stem and the target. A lone binary answers to any output."""
    found = {}
    for pair, table in analysis.device_tables():
        for target in table.targets:
            old, new = len(table.old.images[target]), len(table.new.images[target])
            if old != new:
                stem = "" if analysis.new.single else library_stem(pair.new.name)
                found[stem, target] = f"{counted(old, 'image')} -> {new:,}"
    return found


@rule(
    "postlink.changed",
    "warning",
    "A sycl-post-link option changed",
    "These options decide how device code is split and what metadata ships. They follow from the "
    "user's flags, the target and the driver, so equal flags can give other options. Options of "
    "little weight are information, and a change that was only inferred never fails the gate.",
    "Set the flag that the report names, or pass the option with -Xdevice-post-link.",
)
def changed(analysis: Analysis) -> Iterator[Hit]:
    counts = _image_counts(analysis) if analysis.runs else {}
    for old, new, scope in (*_both(analysis), *inferred_runs(analysis)):
        evidence = _evidence(old, new)
        for name, was, now in option_changes(old, new):
            meaning = MEANINGS.get(name)
            notes = [
                f"-{name} {meaning.effect}" if meaning else "an option that offscope does not know"
            ]
            if name in ("split", "generate-device-image-default-spec-consts"):
                stem = "" if analysis.new.single else library_stem(new.first.output)
                notes.insert(0, counts.get((stem, new.first.target), ""))
            notes.append(origin(name, old.first, new.first) or "")
            notes.append(new.first.basis.get(name) or old.first.basis.get(name, ""))
            was_text, now_text = (
                "off" if v is None else "=false" if v is False else words(v) for v in (was, now)
            )
            minor = evidence == "inferred" or (meaning and meaning.minor)
            cause = Cause(
                before=f"{name} {was_text} -> {now_text}",
                severity="info" if minor else None,
                evidence=evidence,
            )
            yield Hit(
                cause, Change(new.log, name, was, now, scope, detail="; ".join(filter(None, notes)))
            )


def _lone_runs(analysis: Analysis, side: int) -> Iterator[Run]:
    """Those of one side, where the other side's logs are good enough to show their absence."""
    logs = analysis.logs[1 - side]
    build = (analysis.new, analysis.old)[side]
    # A log with no device link in it is an ordinary file, paired with this side's log.
    emptied = any(
        p.both and {p.old.format, p.new.format} == {"log", "other"} for p in analysis.pairs
    )
    if (
        not build
        or not (logs or emptied)
        or not all(log.whole("options") for log in (*logs, *build.logs))
    ):
        return
    others = defaultdict(list)
    for pair in analysis.runs:
        if other := pair[1 - side]:
            others[other.first.output].append(other)
    for pair in analysis.runs:
        run = pair[side]
        if (
            run
            and not pair[1 - side]
            and run.first.evidence != "unknown"
            and not only_from_wrapper(run, others[run.first.output])
        ):
            yield run


@rule(
    "postlink.run-removed",
    "warning",
    "A device link is gone from the log",
    "That output has no device code for the target any more, or the log is of an incremental build "
    "that did not link it.",
    "Restore the target in -fsycl-targets, or compare logs of clean builds.",
)
def run_removed(analysis: Analysis) -> Iterator[Hit]:
    for run in _lone_runs(analysis, 0):
        cause = Cause("device link", "removed", evidence=_evidence(run))
        yield Hit(cause, Change(run.log, run.key, run.options, None, run.key))


@rule(
    "postlink.flag-ignored",
    "warning",
    "The new offload driver ignored a flag",
    "With --offload-new-driver, some flags never reach sycl-post-link, and nothing says so. This "
    "needs the driver's own command line in the log, as `ninja -v` and `make VERBOSE=1` print it.",
    "Pass the option itself with -Xdevice-post-link, or go back to the default driver.",
    alone=True,
)
def flag_ignored(analysis: Analysis) -> Iterator[Hit]:
    for old, new in analysis.runs:
        for flag in new.first.ignored_flags if new else ():
            if new and not (old and flag in old.first.ignored_flags):
                cause = Cause(before=f"the new driver ignored {flag}", evidence=_evidence(new))
                yield Hit(cause, Change(new.log, flag, "given", "ignored", new.key))


@rule(
    "link.libraries",
    "warning",
    "The builtin libraries of the device link changed",
    "A kernel that calls a function of a dropped library is left with an undefined import. A "
    "library that was added is information.",
    "Check -fsycl-device-lib and -fno-sycl-device-lib, and the compiler's release notes.",
)
def libraries(analysis: Analysis) -> Iterator[Hit]:
    for old, new, scope in _both(analysis):
        if (
            old.first.libraries is None
            or new.first.libraries is None
            or old.first.libraries == new.first.libraries
        ):
            continue
        before, after = set(old.first.libraries), set(new.first.libraries)
        for name in sorted(before ^ after):
            # The wrapper's line lists only some of them, and for all its targets together.
            if _evidence(old, new) and (not name.startswith("libsycl-") or "bfloat16" in name):
                continue
            lost = name in before
            cause = Cause(
                "builtin library",
                "no longer linked in" if lost else "now linked in",
                severity=None if lost else "info",
                evidence=_evidence(old, new),
            )
            yield Hit(
                cause,
                Change(
                    new.log, name, "linked" if lost else None, None if lost else "linked", scope
                ),
            )


@rule(
    "postlink.run-added",
    "info",
    "A device link is new in the log",
    "That output has device code for one more target.",
    "Nothing needs doing.",
)
def run_added(analysis: Analysis) -> Iterator[Hit]:
    for run in _lone_runs(analysis, 1):
        cause = Cause("device link", "added", evidence=_evidence(run))
        yield Hit(cause, Change(run.log, run.key, None, run.options, run.key))


def fp_options(analysis: Analysis) -> Iterator[Hit]:
    """For `image.fp-mode`."""
    for old, new, scope in _both(analysis):
        for field in ("compile_options", "link_options"):
            given = [getattr(run.first, field) for run in (old, new)]
            if None not in given and given[0] != given[1]:
                was, now = (
                    [w.lstrip("=") for w in text.split() if _FLOATING_POINT.search(w)]
                    for text in given
                )
                if was != now:
                    what = f"floating-point {field.replace('_', ' ')} {words(was)} -> {words(now)}"
                    yield Hit(
                        Cause(before=what),
                        Change(new.log, field, " ".join(was) or None, " ".join(now) or None, scope),
                    )


def undefined_functions(analysis: Analysis) -> Iterator[Hit]:
    """For `image.unresolved`. A warning in a link that is new counts too."""
    if not analysis.logs[0]:
        return
    for old, new in analysis.runs:
        known = {name for found in old.sets for name in found.undefined} if old else set()
        for name in (
            sorted({n for found in new.sets for n in found.undefined} - known) if new else ()
        ):
            change = Change(
                new.log if new else "",
                name,
                None,
                "undefined",
                scope_of(old, new),
                kernel_display(name),
            )
            yield Hit(Cause("device function", "undefined at the link"), change)
