"""Changes in words: one in full, or many folded into a line. Nothing here is escaped yet."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from os.path import commonprefix

from msgspec.structs import asdict

from offscope.diff.engine import Comparison
from offscope.diff.result import Change, Finding
from offscope.diff.rules.common import words
from offscope.model import Image, Kernel
from offscope.names.cxx import group, shortened, template, unwrapped
from offscope.names.demangle import readable, readable_kernel
from offscope.names.paths import without_tags
from offscope.names.text import counted, listed, natural, size_text

_PRESENCE = (
    "export.removed",
    "export.removed-weak",
    "export.added",
    "export.leaked",
    "export.generated",
)
_BY_TEMPLATE = (
    "kernel.removed",
    "kernel.added",
    "kernel.renamed",
    "kernel.target-lost",
    "kernel.requirement-added",
    "kernel.requirement-removed",
)
_IN_MESSAGE = (
    "file.identity",
    "export.version-moved",
    "export.model",
    "export.ordinal-limit",
    "postlink.changed",
    "postlink.flag-ignored",
    "image.regrouped",
    "image.options",
)
_VERSION = re.compile(r"@[A-Za-z_][\w.+-]*$")
_FEW = 4  # changes that are listed one by one
_FIGURES = {"registers": "regs", "shared": "shared", "scratch": "scratch", "spills": "spills"}


def level_of(finding: Finding) -> str:
    return finding.severity if finding.accepted is None else "accepted"


def name_of(change: Change) -> str:
    return change.display or change.subject


def short_name(change: Change, width: int) -> str:
    """Where names are folded, a symbol version that most of them share is only noise."""
    name = name_of(change)
    if len(name) > width or change.display:
        name = _VERSION.sub("", name) if change.subject[:1] != "?" else name
    return shortened(name, width)


def short_file(path: str) -> str:
    return without_tags(path.rpartition("/")[2])


def _values(change: Change) -> str:
    old, new = change.old, change.new
    if isinstance(old, dict) and isinstance(new, dict):
        keys = [key for key in {**old, **new} if old.get(key) != new.get(key)]
        return ", ".join(
            f"{key} {_number(old.get(key))} -> {_number(new.get(key))}" for key in keys
        )
    return f"{_number(old)} -> {_number(new)}"


def _number(value: object) -> str:
    return f"{value:,}" if type(value) is int else words(value)


def change_text(rule: str, change: Change, width: int = 1 << 16) -> str:
    """One change in full. `width` is the most that a name may take."""
    name = name_of(change) if width >= 1 << 16 else short_name(change, width)
    notes = []
    if rule == "kernel.renamed":
        return f"{name} -> {shortened(readable_kernel(change.new), width)}"
    if rule == "dependency.changed":
        return (
            f"{change.old} -> {change.new}"
            if change.old and change.new
            else f"{'+' if change.new else '-'}{name}"
        )
    if rule == "compiler.changed":
        return f"{name}   {_values(change)}"
    if rule.startswith("target.") and isinstance(totals := change.old or change.new, dict):
        notes.append(f"{counted(totals['kernels'], 'kernel')}, {size_text(totals['size'])}")
    elif None not in (change.old, change.new) and rule not in ("file.changed", "image.code"):
        notes.append(_values(change) + " bytes" * (change.detail == "bytes"))
    elif rule in ("image.property", "image.fp-mode", "postlink.changed") or "requirement" in rule:
        notes.append(_values(change))
    if change.scope and change.scope != change.subject:
        notes.append(
            f"[{listed(change.scope.split(', '), 4) if width < 1 << 16 else change.scope}]"
        )
    if change.count:
        notes.append(f"x{change.count:,}")
    if change.detail and change.detail != "bytes":
        notes.append(change.detail)
    if change.hint:
        notes.append(f"({change.confidence}: {_hint(rule, change, width)})")
    return "   ".join([name, *notes])


def fitted(items: Sequence[str], width: int, counts: Sequence[int] | None = None) -> str:
    """As many as fit, and then how many more there are."""
    weights = counts or [1] * len(items)
    left, shown, used = sum(weights), 0, 0
    for item, weight in zip(items, weights, strict=True):
        rest = len(f", {left - weight:,} more") if left > weight else 0
        if shown and used + len(item) + rest > width:
            break
        shown, used, left = shown + 1, used + len(item) + 2, left - weight
    return ", ".join([*items[:shown], *([f"{left:,} more"] if left else [])])


def _counted_groups(groups: Counter[str], width: int, times: str = "") -> str:
    ranked = sorted(groups.items(), key=lambda item: (item[0] == "wrappers", -item[1], item[0]))
    items = [
        counted(count, "wrapper")
        if name == "wrappers"
        else f"{name} {times}{count:,}"
        if count > 1
        else name
        for name, count in ranked[:64]
    ]
    counts = [count for _, count in ranked]
    return fitted(
        items, width, [*counts[:63], sum(counts[63:])][: len(items)] if len(counts) > 64 else counts
    )


def export_groups(names: Sequence[str], width: int) -> str:
    """`pocl_cpu_* 15, pocl_raw_ptr_set_* 10, 66 more`."""
    members = defaultdict(list)
    for name in names:
        members[group(name)].append(name)
    groups: Counter[str] = Counter()
    for key, found in members.items():
        if len(found) == 1:
            groups[shortened(readable(found[0]), width // 2)] += 1
        elif key.endswith("_*") and 2 * len(found) > len(names):  # one prefix says too little
            families = defaultdict(list)
            for name in found:
                families[name[len(key) - 1 :].partition("_")[0]].append(name)
            for family in families.values():
                groups[f"{commonprefix(family)}*" if len(family) > 1 else family[0]] += len(family)
        else:
            groups[key] += len(found)
    return _counted_groups(groups, width)


def kernel_groups(names: Iterable[str], width: int) -> str:
    """By template, of readable names. Wrappers are counted apart."""
    groups = Counter(
        "wrappers" if unwrapped(name) != name else template(name) for name in set(names)
    )
    return _counted_groups(groups, width, "x")


def _consumer_lines(finding: Finding, width: int) -> Iterator[str]:
    by_file = defaultdict(list)
    for change in finding.changes:
        by_file[change.file].append(change)
    names = {path: short_file(path) for path in by_file}
    column = max(map(len, names.values()))
    for path, changes in sorted(by_file.items(), key=lambda item: -len(item[1])):
        head = f"{names[path]:{column}}  {len(changes):>2} missing  "
        room = max(width - len(head), 24)
        reasons = set(map(_why, changes))
        why = reasons.pop() if len(reasons) == 1 else ""
        why = "" if why.startswith(("no longer exported", "not exported by")) else why
        text = fitted(
            [short_name(c, max(room - len(why) - 2, 20)) for c in changes[:64]]
            + [""] * (len(changes) - 64),
            room - len(why) - 2,
        )
        yield head + text + (f": {why}" if why else "")


def heading(finding: Finding, comparison: Comparison) -> str:
    message = finding.message
    if finding.rule == "consumer.broken" and "would not load" in message:
        broken = len({change.file for change in finding.changes})
        total = counted(max(len(comparison.consumers), broken), "consumer")
        message = f"Would not load: {broken} of {total}, {message.partition(':')[0]}"
    elif (
        finding.rule.startswith("export.") and (files := len({c.file for c in finding.changes})) > 1
    ):
        message += f" ({files} files)"
    if finding.evidence:
        message += f" ({'a guess' if finding.evidence == 'unknown' else finding.evidence})"
    return message


def folded(finding: Finding, width: int, several_files: bool) -> list[str]:
    """A finding's changes in a few lines, the most telling first."""
    rule = finding.rule
    if rule == "consumer.broken":
        return list(_consumer_lines(finding, width))
    files = sorted({short_file(change.file) for change in finding.changes})
    place = ""
    placed = rule.startswith(("file.", "policy.stale", "postlink.", "link."))
    if several_files and (not placed or rule == "file.identity"):
        place = files[0] if len(files) == 1 else counted(len(files), "file")
    changes = list({(c.subject, c.scope, repr(c.new)): c for c in finding.changes}.values())
    lines = _lines(finding, changes, width - (len(place) + 2 if place else 0))
    if place:
        lines[:1] = [f"{place}: {lines[0]}" if lines else f"in {fitted(files, width - 3)}"]
    return lines


def _lines(finding: Finding, changes: list[Change], width: int) -> list[str]:
    rule, first = finding.rule, changes[0]
    names = [short_name(change, width // min(len(changes), 2)) for change in changes[:64]] + [
        ""
    ] * (len(changes) - 64)
    if rule.startswith("postlink.") and rule in _IN_MESSAGE:
        notes = first.detail.split("; ") if first.detail else []
        lead = f": {notes.pop(0)}" if notes and notes[0][0].isdigit() else ""
        return [fitted([c.scope or "" for c in changes], width - len(lead)) + lead, *notes]
    if rule == "image.producer" and first.count:
        return list(dict.fromkeys(_values(change) for change in changes))
    if rule in _IN_MESSAGE or (
        rule.startswith("image.") and (first.count or first.subject == "compiler")
    ):
        return [first.detail] if first.detail else []
    if rule in ("target.removed", "target.added"):
        reasons = defaultdict(list)
        for change in sorted(changes, key=lambda change: natural(change.subject)):
            reasons[change.detail].append(change.subject)
        return [
            ", ".join(targets) + (f": {why}" if why and "no code" not in why else "")
            for why, targets in reasons.items()
        ]
    if rule == "dependency.changed":
        return (
            [fitted([change_text(rule, change) for change in changes], width)]
            if first.subject != "platform"
            else []
        )
    if rule.startswith("file."):
        return [fitted([short_file(change.subject) for change in changes], width)]
    hinted = sorted((c for c in changes if c.hint), key=lambda c: c.confidence != "likely")
    if rule in _PRESENCE or rule == "export.ordinals-shifted":
        lines = [
            fitted(names, width)
            if len(changes) <= 12
            else export_groups([c.subject for c in changes], width)
        ]
    elif rule in _BY_TEMPLATE:
        lines = [
            fitted(names, width)
            if len(changes) <= 2
            else kernel_groups(map(name_of, changes), width)
        ]
        if rule == "kernel.renamed" and len(changes) == 1:
            return [change_text(rule, first, width // 2)]
        if rule == "kernel.added" and (partial := [c.detail for c in changes if c.detail]):
            lines.append(
                f"{len(partial):,} of them {partial[0] if len(set(partial)) == 1 else 'for only some targets'}"
            )
    elif len(changes) <= _FEW or rule.startswith("compiler.link"):
        return [change_text(rule, change, width // 2) for change in changes]
    elif rule == "kernel.resources":
        worst = max(changes, key=lambda c: max((c.new[k] + 8) / (c.old[k] + 8) for k in c.new))
        return [
            kernel_groups(map(name_of, changes), width),
            f"most: {change_text(rule, worst, width // 3)}",
        ]
    elif rule.startswith("image.") and first.display:
        return [kernel_groups(map(name_of, changes), width)]
    else:
        return [fitted(names, width)]
    if len(hinted) > _FEW:
        whys = Counter(re.sub(r"^(new|lost) param.*", "signature changed", _why(c)) for c in hinted)
        kinds = [
            f"{why.partition(' explains')[0]} ({count:,})" for why, count in whys.most_common()
        ]
        return [*lines, f"hints: {fitted(kinds, width - 7, [n for _, n in whys.most_common()])}"]
    return lines + list(dict.fromkeys(_hint_line(rule, change, width) for change in hinted))


def _why(change: Change) -> str:
    return (change.detail or "").rpartition("; ")[2]


def _hint(rule: str, change: Change, width: int) -> str:
    read = readable_kernel if rule.startswith("kernel.") else readable
    return shortened(read(change.hint or ""), width)


def _hint_line(rule: str, change: Change, width: int) -> str:
    why, room = _why(change), (width - 16) // 2
    hint = _hint(rule, change, room)
    if why.startswith(("new param", "lost param")) or hint == short_name(change, room):
        return f"{short_name(change, max(width - len(why) - 12, 24))}: {why} ({change.confidence})"
    return f"{short_name(change, room)} -> {hint} ({change.confidence})"


def kernel_text(kernel: Kernel, image: Image) -> str:
    """Its figures and requirements."""
    figures = asdict(kernel.resources) if kernel.resources else {}
    notes = [
        f"{_FIGURES[key]} {value:,}" for key, value in figures.items() if value and key in _FIGURES
    ]
    return ", ".join([*notes, *image.requires, *kernel.requires])
