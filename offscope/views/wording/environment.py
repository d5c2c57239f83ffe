"""An environment in words: what it is, the machine that it was held against, and its packages."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from offscope.diff.environments import InstalledPair, by_package
from offscope.diff.report import Report
from offscope.diff.result import SEVERITIES
from offscope.diff.rule import Ruling
from offscope.diff.rules.environment import DoesNotLoad
from offscope.grouping import grouped
from offscope.model import Depth
from offscope.names.paths import without_version
from offscope.names.text import counted, listed
from offscope.platforms.gpus.launch import Verdict
from offscope.views.wording import unchecked
from offscope.views.wording.groups import fitted
from offscope.views.wording.summary.room import Room

_LEVELS = (*SEVERITIES, "accepted", "")


class PackageRow(NamedTuple):
    pair: InstalledPair | None  # None stands for the files that no package owns
    findings: list[Ruling]  # with only its changes, the worst first
    misfits: list[Ruling]  # the findings of other packages that do not fit this one

    @property
    def level(self) -> str:
        return min((ruling.level for ruling in self.findings), key=_LEVELS.index, default="")


def extent(report: Report) -> str:
    environment = report.new.environment
    assert environment
    said = [f"Python {environment.python}"] if environment.python else []
    said.append(counted(len(environment.packages), "package"))
    if not report.old:
        said.append(counted(sum(file.is_module for file in report.new.files), "native module"))
    return ", ".join(said)


def has_moved(pair: InstalledPair | None, report: Report) -> bool:
    return bool(report.old and pair and (pair.has_other_version or not (pair.old and pair.new)))


def rows(report: Report, rulings: list[Ruling]) -> list[PackageRow]:
    """Every package with those of the findings that are its own, the worst first."""
    assert report.environment
    findings = by_package(rulings)
    misfits = grouped(rulings, _provider)
    found = [
        PackageRow(pair, findings.get(pair.name, []), misfits.get(pair.name, []))
        for pair in report.environment.pairs
    ]
    if "" in findings:
        found.append(PackageRow(None, findings[""], []))

    def weight(row: PackageRow) -> tuple[int, bool, bool, bool]:
        has_files = bool(row.pair and row.pair.either.files)
        return (
            _LEVELS.index(row.level),
            not row.misfits,
            not has_moved(row.pair, report),
            not has_files,
        )

    return sorted(found, key=weight)


def _provider(ruling: Ruling) -> str:
    cause = ruling.cause
    provider = cause.diagnosis.provider if isinstance(cause, DoesNotLoad) else None
    return provider.name if provider else ""


def name(row: PackageRow) -> str:
    return row.pair.name if row.pair else "files of no package"


def versions(row: PackageRow, report: Report) -> str:
    if not row.pair:
        return ""
    old, new = (own and own.package.version for own in row.pair)
    if not row.pair.new:
        return f"{old}, gone"
    if report.old and not row.pair.old:
        return f"{new}, new"
    return f"{old} -> {new}" if row.pair.has_other_version else new or ""


def tally(row: PackageRow) -> str:
    if row.misfits and not row.findings:
        return f"named in {counted(len(row.misfits), 'finding')}"
    counts = grouped(row.findings, lambda ruling: ruling.level)
    return ", ".join(
        counted(len(own), level) if level == "warning" else f"{len(own)} {level}"
        for level, own in counts.items()
    )


def machine(report: Report, room: Room) -> Iterator[str]:
    host = report.new.environment and report.new.environment.host
    if not host:
        return
    said = [host.system, *(gpu.name for gpu in host.gpus)]
    said += dict.fromkeys(f"driver {gpu.driver}" for gpu in host.gpus if gpu.driver)
    yield from room.packed([", ".join(said), *filter(None, [host.why_no_gpu])])


def gpus_here(report: Report, room: Room) -> Iterator[str]:
    answers = [own for own in report.installations[0].new.packages_here if own.package]
    for gpu, own in grouped(answers, lambda answer: answer.best.name).items():
        names = {
            verdict: [answer.package.name for answer in alike if answer.package]
            for verdict, alike in grouped(own, lambda answer: answer.verdict).items()
        }
        served = len(own) - len(names.get(Verdict.FAILS, ())) - len(names.get(Verdict.UNKNOWN, ()))
        total = f"{counted(len(own), 'package')} with GPU code"
        said = [f"{served} of {total} {'has' if served == 1 else 'have'} code for the {gpu}"]
        if served == len(own) > 1:
            said = [f"all {total} have code for the {gpu}"]
        if Verdict.JIT in names:
            said.append(f"the driver must first compile that of {listed(names[Verdict.JIT], 2)}")
        if Verdict.UNKNOWN in names:
            said.append(f"cannot tell for {listed(names[Verdict.UNKNOWN], 2)}")
        yield from room.packed(said)


def loading(report: Report, room: Room) -> list[str]:
    changes = report.installations[0].loading
    failing = {failure.module for failure in changes.failures if failure.is_certain}
    doubtful = {failure.module for failure in changes.failures} - failing
    lasting = {failure.module for failure in changes.lasting if failure.is_certain}
    newly, said = "newly " if report.old else "", []
    if failing:
        load = "no longer" if report.old else "not"
        said.append(f"{counted(len(failing), 'module')} would {load} load")
    elif any(
        ruling.rule.about_environment and ruling.level == "breaking" for ruling in report.rulings
    ):
        said.append(f"no import is {newly}missing, but see below")
    elif not report.gaps:
        said.append(f"no {'new ' if report.old else ''}conflict found between the packages")
    if doubtful:
        said.append(f"{counted(len(doubtful), 'module')} {newly}may not load")
    if lasting:
        said.append(f"{counted(len(lasting), 'module')} failed before too, and `check` says why")
    return room.packed([*said, *_unseen(report, room)])


def _unseen(report: Report, room: Room) -> Iterator[str]:
    """Where the system was searched, a library that it lacks is a finding instead."""
    told = {failure.subject for changes in report.installations for failure in changes.new.failures}
    for item in report.unchecked:
        if item.part == "libraries":
            names = dict.fromkeys(without_version(name) for name in item.names if name not in told)
            if names:
                yield unchecked.libraries(list(names), room.width)


def packages(report: Report, room: Room) -> Iterator[str]:
    if not (report.environment and report.environment.is_compared):
        return
    pairs = report.environment.pairs
    counts = {
        "changed version": sum(pair.has_other_version for pair in pairs),
        "added": sum(not pair.old for pair in pairs),
        "removed": sum(not pair.new for pair in pairs),
    }
    said = [f"{count:,} {what}" for what, count in counts.items() if count]
    yield fitted(said, room.width) if said else "none was added or removed, or changed version"
    rules = [ruling.rule for ruling in report.rulings if ruling.level == "breaking"]
    if rules and not any(rule.about_environment or rule.about_policy for rule in rules):
        yield "the breaking changes are inside packages, and none is known to stop an import here"


def limits(report: Report) -> list[str]:
    has_types = any(file.types and not file.types.absent for file in report.new.files)
    types = "most types" if has_types else "types"
    lines = [f"Not checked: Python code, the libraries that are opened while it runs, and {types}."]
    if report.old and report.new.depth < Depth.KERNELS:
        lines.append("A snapshot of an environment has no kernels and no plain files to compare.")
    return lines
