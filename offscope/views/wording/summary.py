"""The first screen: a reviewer's questions in their order, a line each. Nothing here is escaped yet."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple

from offscope.answers import sizes
from offscope.answers.floors import floors
from offscope.answers.loading.failure import Certainty, Fault
from offscope.answers.running.libraries import libraries
from offscope.diff.gpus import GpuChange
from offscope.diff.report import Report
from offscope.diff.rule import Rank
from offscope.diff.tables.code import Grade
from offscope.diff.tables.row import Aspect, TableName, differing
from offscope.model import Build, Recorded
from offscope.names.groups import export_groups, fitted
from offscope.names.paths import is_vendored, short_file
from offscope.names.stable import stable
from offscope.names.text import counted, listed, signed_size, size_text
from offscope.platforms.gpus.launch import Machine
from offscope.platforms.knowledge.drivers import branch
from offscope.platforms.knowledge.gpus import Gpu, Vendor, all_gpus, named
from offscope.platforms.knowledge.platforms import Platform, described

LABEL = 10  # columns
_GPU_CHANGES: tuple[tuple[str, Callable[[GpuChange], bool]], ...] = (
    ("lost", lambda change: change.lost_all and not change.in_doubt),
    ("lost kernels", lambda change: bool(change.lost) and not change.lost_all),
    ("JIT or older code", lambda change: bool(change.fallen_back) and not change.lost),
    ("new", lambda change: change.is_new),
)


class SummaryLine(NamedTuple):
    label: str  # empty where it goes on from the line before
    text: str


def summary(report: Report, width: int = 90) -> list[SummaryLine]:
    """`width` is the room for a text. A question with nothing to say is left out."""
    if not all(build.readable for build in report.analysis.builds):
        return []
    lines = []
    for label, answer in (
        ("GPUs", _gpus),
        ("Loading", _loading),
        ("Exports", _exports),
        ("Kernels", _kernels),
        ("Logs", _logs),
        ("Size", _size),
        ("Quiet", _quiet),
    ):
        for number, text in enumerate(answer(report, width)):
            lines.append(SummaryLine("" if number else label, text))
    return lines


def _arrow(numbers: list[int]) -> str:
    """One number if it stayed the same."""
    return " -> ".join(f"{number:,}" for number in dict.fromkeys(numbers))


def _gpus(report: Report, width: int) -> Iterator[str]:
    analysis = report.analysis
    if not any(file.images for build in analysis.builds for file in build.files):
        return
    if changes := list(_gpu_changes(report, width)):
        yield from changes
    elif families := _gpu_families(analysis.new):
        paired = all(pair.both for pair in analysis.pairs if pair.old.images or pair.new.images)
        head = "as before: " if analysis.old and paired and not report.gaps else ""
        yield head + fitted(families, width - len(head))


def _gpu_changes(report: Report, width: int) -> Iterator[str]:
    analysis = report.analysis
    changes = [(pair, c) for pair, _ in analysis.device_tables() for c in pair.gpus]
    for label, test in _GPU_CHANGES:
        if found := [(pair, change) for pair, change in changes if test(change)]:
            files = list(dict.fromkeys(short_file(pair.path) for pair, _ in found))
            place = "" if analysis.new.single else f", in {listed(files, 1)}"
            yield _fitted_gpus(f"{label}: ", [c.gpu for _, c in found], place, width)
    for vendor in Vendor:
        if raised := [c.raised for _, c in changes if c.raised and c.gpu.vendor is vendor]:
            # Of the GPUs that need the highest driver, take the one that needed the lowest before.
            raised.sort(key=lambda floors: floors[0].version if floors[0] else ())
            was, now = max(raised, key=lambda floors: floors[1].version)
            before = f"{branch(was.version)} -> " if was else ""
            yield f"{vendor.driver_word} {before}{branch(now.version)}: {now.cause}"


def _gpu_families(build: Build) -> list[str]:
    """Those that the build's own libraries run on. Bare targets count only if none has a name."""
    shipped = [own for own in libraries(build) if not is_vendored(own.file.path)]
    gpus = [gpu for own in shipped for gpu in own.gpus() if own.answer(Machine(gpu)).with_code]
    families = list(dict.fromkeys(gpu.family or gpu.target for gpu in all_gpus() if gpu in gpus))
    return [name for name in families if name[0].isupper()] or families


def _fitted_gpus(head: str, gpus: list[Gpu], tail: str, width: int) -> str:
    """With as many products as fit, and else with the families alone."""
    order = [gpu.target for gpu in all_gpus()]
    gpus = sorted(gpus, key=lambda gpu: order.index(gpu.target))
    for text in (head + named(gpus, most) + end for end in (tail, "") for most in (5, 3)):
        if len(text) <= width:
            return text
    return head + fitted(list(dict.fromkeys(g.family or g.target for g in gpus)), width - len(head))


def _loading(report: Report, width: int) -> Iterator[str]:
    yield from _packed_lines([*_modules(report), *_platforms(report)], width)


def _modules(report: Report) -> Iterator[str]:
    analysis = report.analysis
    modules = [m for m in analysis.loading.layout.modules if m.given or not analysis.new.single]
    failures = [failure for failure in analysis.failures if failure.fault is not Fault.BORROWED]
    sure = (f for f in failures if f.subject not in analysis.unlinked.guessed)
    failing = {f.module for f in sure if f.judgement.certainty is Certainty.CERTAIN}
    doubtful = {failure.module for failure in failures} - failing
    total = counted(max(len(modules), len(failing | doubtful)), "module")
    if failing or doubtful:
        counts = (len(failing), "would not"), (len(doubtful), "may not")
        objects = all(m.file.path in analysis.unlinked.paths for m in failing | doubtful)
        step = "link" if objects else "load"
        (count, verb), *rest = [(count, verb) for count, verb in counts if count]
        yield f"{count:,} of {total} {verb} {step}" + "".join(f", and {n:,} {v}" for n, v in rest)
    elif modules and not report.gaps:
        if not analysis.old:
            yield f"nothing found that stops {total} from loading"
        elif report.blocks_loading:
            yield f"the imports of {total} are supplied as before"
        else:
            few = {1: "the module loads", 2: "both modules load"}
            yield few.get(len(modules), f"all {total} load") + " as before"


def _platforms(report: Report) -> Iterator[str]:
    analysis = report.analysis
    before = floors(analysis.old_loading) if analysis.old_loading else {}
    for scale, needs in floors(analysis.loading).items():
        now = needs[0].level
        was = before[scale][0].level if scale in before else None
        if was and was != now and scale in set(Platform):
            yield f"{described(now)}, from {was.version}"
        elif scale in (Platform.GLIBC, Platform.MACOS):
            yield described(now) + (", as before" if was else "")


def _packed_lines(clauses: list[str], width: int) -> list[str]:
    lines: list[str] = []
    for clause in clauses:
        if lines and len(lines[-1]) + len(clause) + 2 <= width:
            lines[-1] += f"; {clause}"
        else:
            lines.append(clause)
    return lines


def _exports(report: Report, width: int) -> Iterator[str]:
    analysis = report.analysis
    totals = [sum(len(file.exports) for file in build.files) for build in analysis.builds]
    if not any(totals):
        return
    moves: Counter[str] = Counter()
    lost, files = set(), set()
    for ruling in report.rulings:
        if ruling.look.table is not TableName.EXPORTS or ruling.look.quiet or not analysis.old:
            continue
        for hit in ruling.hits:
            if hit.count:
                moves["in another version"] += hit.count
            elif hit.new is None and hit.rows and hit.rows[0].mark == "-":
                moves["removed"] += 1
                if ruling.level == "breaking":
                    lost.add(hit.subject)
                    files.add(hit.file)
            elif hit.rows and hit.rows[0].mark == "+":
                moves["added"] += 1
            elif ruling.look.rank is not Rank.ROUTINE:
                moves["resized" if any(differing(hit.rows, Aspect.SIZE)) else "changed"] += 1
    order = ("removed", "added", "resized", "changed", "in another version")
    text = ", ".join(f"{moves[what]:,} {what}" for what in order if moves[what])
    if analysis.old and not text and not report.gaps:
        text = "no interface changed"
    pairs = [analysis.by_path[path] for path in sorted(files)]
    if pairs and all(
        p.old.facts.soname and p.old.facts.soname == p.new.facts.soname for p in pairs
    ):
        text += f", under the same {'SONAME' if pairs[0].new.format == 'elf' else 'name'}"
    yield f"{_arrow(totals)}: {text}" if text else _arrow(totals)
    if len(files) > 1:
        head = f"{counted(len(lost), 'name')} left {len(files)} public libraries: "
        yield head + export_groups(sorted(lost), width - len(head))


def _kernels(report: Report, width: int) -> Iterator[str]:
    analysis = report.analysis
    sides = [[image for file in build.files for image in file.images] for build in analysis.builds]
    if not any(sides):
        return
    kernels = [_distinct({k.name for image in images for k in image.kernels}) for images in sides]
    counts = [len(images) for images in sides]
    moves: Counter[str] = Counter()
    for _, table in analysis.device_tables():
        moves.update(removed=len(table.removed), added=len(table.added), renamed=len(table.renamed))
    text = f"{_arrow(kernels)}, in {_arrow(counts)} {'images' if max(counts) > 1 else 'image'}"
    if changes := ", ".join(f"{count:,} {what}" for what, count in moves.items() if count):
        text += f": {changes}"
    yield from _packed_lines([text, *_code(report)], width)


def _distinct(kernels: set[str]) -> int:
    """Names that differ only in what a compiler makes up count as one."""
    return len(set(map(stable, kernels)))


def _code(report: Report) -> Iterator[str]:
    """What happened to the code of the kernels that both builds have."""
    analysis = report.analysis
    if not analysis.old or not analysis.recorded(Recorded.CODE):
        return
    kept: set[str] = set()
    changed: set[str] = set()
    doubtful: set[str] = set()
    stubs: set[str] = set()
    for pair in analysis.pairs:
        if pair.both and not pair.changed and pair.new.whole("kernels"):
            kept.update(kernel.name for image in pair.new.images for kernel in image.kernels)
    for _, table in analysis.device_tables():
        kept.update(row.new.kernel.name for row in table.kernels if row.old and row.new)
        for row, found in differing(table.kernels, Aspect.CODE):
            unsure = found.key in (Grade.NOT_COMPARED, Grade.MAYBE_DATA)
            (doubtful if unsure else changed).add(row.new.kernel.name)
        stubs.update(
            row.new.kernel.name for row, d in differing(table.kernels, Aspect.STUB) if not d.old
        )
    total = _distinct(kept)
    if changed:
        yield f"{_distinct(changed):,} of {total:,} changed code"
    if stubs:
        yield f"{len(stubs):,} became {'a stub' if len(stubs) == 1 else 'stubs'}"
    if unsure_of := _distinct(doubtful - changed):
        yield f"{unsure_of:,} more may have" if changed else f"{unsure_of:,} may have changed code"
    if total and not (changed or doubtful or report.gaps):
        subject = "the kernel has" if total == 1 else f"all {total:,} kernels have"
        yield f"{subject} the same code"


def _logs(report: Report, width: int) -> Iterator[str]:
    analysis = report.analysis
    if links := analysis.logged_links:
        counts = [sum(bool(link.old) for link in links), sum(bool(link.new) for link in links)]
        yield f"device links: {_arrow(counts[-len(analysis.builds) :])}"
    if any(file.compilers for build in analysis.builds for file in build.files):
        yield f"compilers: {_arrow([sum(len(f.compilers) for f in b.files) for b in analysis.builds])}"


def _size(report: Report, width: int) -> Iterator[str]:
    old, new = report.analysis.old, report.analysis.new
    if not new.packed or not new.size or not new.whole:
        return
    if not old or not old.packed or not old.size or not old.whole:
        yield _largest_uses(new, width)
        return
    before, after = size_text(old.size), size_text(new.size)
    # A change of under a hundredth has no cause worth naming.
    if 100 * abs(new.size - old.size) < old.size:
        yield f"{after} packed" if before == after else f"{before} -> {after} packed"
        return
    head = f"{before} -> {after} packed: "
    found = sizes.causes(sizes.growth(old, new, report.analysis.new_paths))
    # What went against the change does not explain it, so it must not come first.
    grew = new.size > old.size
    lead = next(cause for cause in found if (cause[1] > 0) == grew)
    found.sort(key=lambda cause: cause is not lead)
    large = [
        f"{name} {signed_size(size)}"
        for name, size in found[:4]
        if 20 * abs(size) >= abs(found[0][1])
    ]
    while len(large) > 1 and len(head + ", ".join(large)) > width:
        large.pop()
    yield head + ", ".join(large)


def _largest_uses(build: Build, width: int) -> str:
    head = f"{size_text(build.size or 0)} packed: "
    uses = sizes.causes(list(sizes.breakdown(build).items()))
    largest = [f"{name} {size_text(size)}" for name, size in uses[:8]]
    return head + fitted(largest, width - len(head), len(uses))


def _quiet(report: Report, width: int) -> Iterator[str]:
    hits = (hit for ruling in report.rulings if ruling.is_quiet for hit in ruling.hits)
    if count := sum(hit.count or 1 for hit in hits):
        yield f"{counted(count, 'inline, compiler-made or incidental name')} came, went or changed (--all lists them)"
