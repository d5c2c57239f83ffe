"""The public form of a report. Field names are the JSON field names."""

from typing import Literal

from msgspec import Struct

from offscope.model import Evidence, Part, Reason, Record, Value

Severity = Literal["breaking", "warning", "info"]
Gate = Literal["breaking", "warning", "info", "never"]
Outcome = Literal["passed", "failed", "incomplete"]
Confidence = Literal["likely", "possible"]
Blind = Literal["libraries", "types", "host code", "kernels", "kernel code", "device code"]

SEVERITIES: tuple[Severity, ...] = ("breaking", "warning", "info")
GATES: tuple[Gate, ...] = (*SEVERITIES, "never")


class Change(Record, frozen=True):
    """One difference. `old` is None for an addition and `new` for a removal."""

    file: str
    subject: str
    old: Value
    new: Value
    scope: str | None = None  # a link run, or targets joined by ", "
    display: str | None = None  # the readable subject, where it differs
    hint: str | None = None  # what it may have been renamed to
    confidence: Confidence | None = None
    count: int | None = None  # how many names or images it stands for
    detail: str | None = None
    package: str | None = None  # the file name of the package that it is in


class Finding(Record, frozen=True):
    """One cause, however many changes it made."""

    rule: str
    severity: Severity
    message: str
    changes: tuple[Change, ...]
    evidence: Evidence | None = None  # set where it was not seen directly
    remedy: str | None = None
    accepted: str | None = None  # the policy's reason


class Unread(Record, frozen=True):
    """A gap, and whose it is."""

    side: Literal["old", "new", "consumer", "link input", "with"]
    file: str
    part: Part
    reason: Reason
    detail: str


class NotChecked(Record, frozen=True):
    """Something that the outcome says nothing about. Unlike a gap, it leaves the report complete."""

    part: Blind
    detail: str
    names: tuple[str, ...] = ()  # the libraries or the files
    count: int | None = None


class FilePair(Record, frozen=True):
    old: str | None
    new: str | None
    paired_by: str | None = None  # given where the paths differ


class Summary(Record, frozen=True):
    """Numbers of findings."""

    breaking: int
    warning: int
    info: int
    accepted: int


class PackageStatus(Record, frozen=True):
    """One package of a set. `new` is None if it is gone, and `old` is empty if it has no past."""

    old: tuple[str, ...]  # those that it was compared with, or the one that is gone
    new: str | None
    outcome: Outcome
    summary: Summary  # of the findings that have a change in it


class ConsumerStatus(Record, frozen=True):
    """How many imports of one module the new build is known to supply, or to lack."""

    file: str
    resolved: int
    missing: int
    unknown: int


class Comparison(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What `offscope diff --json` prints. `old` is None for a check of one build."""

    schema: Literal["offscope.diff/1"]
    old: str | None
    new: str
    outcome: Outcome
    fail_on: Gate
    policy: str | None = None
    summary: Summary
    packages: tuple[PackageStatus, ...] = ()
    files: tuple[FilePair, ...]
    consumers: tuple[ConsumerStatus, ...] = ()
    findings: tuple[Finding, ...]
    gaps: tuple[Unread, ...]
    not_checked: tuple[NotChecked, ...] = ()
    notes: tuple[str, ...] = ()
