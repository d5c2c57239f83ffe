"""Which GPUs are served."""

from collections.abc import Iterator, Sequence

from offscope.diff.analysis import Analysis
from offscope.diff.matching import grouped
from offscope.diff.rule import Cause, Hit, Look, Rank, rule
from offscope.diff.rules import folds, lines
from offscope.diff.running import coverage
from offscope.diff.tables.device import DeviceTable
from offscope.diff.tables.device_code import DeviceCode, TargetCode
from offscope.diff.tables.row import Aspect, TableName, differing
from offscope.model import Value
from offscope.names.targets import Form, parse_target
from offscope.names.text import counted, natural, size_text

_NOTHING_LEFT = "no code is left that runs there"


def _by_gist(hits: Sequence[Hit], width: int) -> list[str]:
    groups = grouped(sorted(hits, key=lambda hit: natural(hit.subject)), lambda hit: hit.gist)
    names = {gist: ", ".join(hit.subject for hit in members) for gist, members in groups.items()}
    return [f"{text}: {gist}" if gist else text for gist, text in names.items()]


def _with_totals(hit: Hit, width: int) -> str:
    totals, said = hit.old or hit.new, ""
    if isinstance(totals, dict):
        said = f"{counted(totals['kernels'], 'kernel')}, {size_text(totals['size'])}"
    return lines.without_values(hit, width, said)


_TARGETS = Look(_by_gist, _with_totals, TableName.TARGETS, Rank.LEADING)


def _totals(code: TargetCode) -> Value:
    return {"images": len(code.indexed), "kernels": len(code.kernels), "size": code.size}


def _served(table: DeviceTable, code: TargetCode) -> tuple[bool, str]:
    """Whether other code runs all of the target's surviving kernels on its GPUs, and which."""
    needed = {table.successor(key) for key in code.kernels} & table.new.names.keys()
    left, used = set(needed), []
    for way in coverage.servers(code.name, table.new.targets):
        has = {key for key in left if all(key in table.new.targets[name].kernels for name in way)}
        if has or not needed:
            for target in map(parse_target, way):
                compiled = target.portable or target.form is Form.PTX
                used.append(f"{target.name} (JIT)" if compiled else target.name)
            left -= has
            if not left:
                return True, f"still served by {', '.join(used)}"
    if used:
        return False, f"{', '.join(used)} serves it, but lacks {counted(len(left), 'kernel')}"
    return False, _NOTHING_LEFT


def _removal(served: bool) -> Cause:
    if served:
        return Cause("target", "removed, but still served by other code", severity="warning")
    return Cause("target", "removed, with no code left for those GPUs")


@rule(
    "target.removed",
    "breaking",
    "A GPU architecture was dropped",
    "The library loads as before, but every kernel launch on that GPU fails. It is a warning where "
    "compatible code, or PTX or SPIR-V for the JIT, still serves it.",
    "Build for it again, or announce the end of support and accept the removal.",
    _TARGETS,
)
def removed(analysis: Analysis) -> Iterator[Hit]:
    for pair, table in analysis.device_tables():
        if not pair.new.whole("images"):
            continue
        for name, row in table.targets.items():
            form = parse_target(name).form
            if row.new is None and form is not Form.NONE:
                served, why = _served(table, row.item)
                if served and (gpus := coverage.stranded(name, table.new.targets)):
                    served, why = False, f"it was all that ran on {', '.join(gpus)}"
                if form is Form.LTO and table.new.targets:
                    served, why = True, "only input to link-time optimisation"
                gist = "" if why is _NOTHING_LEFT else why
                yield Hit(
                    _removal(served),
                    pair.path,
                    name,
                    _totals(row.item),
                    None,
                    rows=(row,),
                    notes=(why,),
                    gist=gist,
                )
        for kept, found in differing(table.targets.values(), Aspect.DEVICE):
            if found.old:
                served, why = _served(table, kept.old)
                if not served and all("generic IR" in image.facts for image in kept.new.images):
                    served, why = True, "still served by the IR in the archive (JIT)"
                gist = "" if why is _NOTHING_LEFT else why
                yield Hit(
                    _removal(served),
                    pair.path,
                    found.key,
                    "device",
                    None,
                    rows=(kept,),
                    targets=(kept.new.name,),
                    notes=(why,),
                    gist=gist,
                )


@rule(
    "target.fallback-lost",
    "warning",
    "No PTX or SPIR-V is left",
    "Native code runs only on the GPUs that it was built for. Without a portable form, the next "
    "generation cannot run the library at all.",
    "Add PTX for the newest architecture (code=compute_XY), or the spir64 target.",
    _TARGETS._replace(fold=folds.few(), line=lines.usual),
)
def fallback_lost(analysis: Analysis) -> Iterator[Hit]:
    for pair, table in analysis.device_tables():
        if not pair.new.whole("images") or not table.new.targets:
            continue
        # PTX is no fallback for SPIR-V's GPUs, nor the other way round.
        left = {target.form for target in map(parse_target, table.new.targets) if target.portable}
        for target in map(parse_target, table.old.targets):
            if target.portable and target.form not in left:
                form = "PTX" if target.form is Form.PTX else "SPIR-V"
                cause = Cause(before=f"no {form} is left for future GPUs")
                yield Hit(
                    cause, pair.path, target.name, form, None, rows=(table.targets[target.name],)
                )


def _untargeted(side: DeviceCode) -> dict[str, str]:
    """Kernels by name, or else images by hash, each with its noun."""
    code = side.targets.get("") or TargetCode("")
    images = [image for image in code.images if image.facts.get("sycl-target") == ""]
    kernels = {kernel.name: "kernel" for image in images for kernel in image.kernels}
    return kernels or {image.sha256[:12]: "image" for image in images}


@rule(
    "target.empty",
    "warning",
    "An image has no `sycl-target`",
    "The runtime does not fall back on the triple, so no adapter is expected to load the image.",
    "Set sycl-target for every entry of the container.",
    Look(folds.few(), lines.usual, TableName.KERNELS, Rank.LEADING),
    alone=True,
)
def empty(analysis: Analysis) -> Iterator[Hit]:
    for pair in analysis.pairs:
        if any(not image.target for image in pair.new.images):
            table = pair.device
            before = _untargeted(table.old)
            for name, noun in _untargeted(table.new).items():
                if name not in before:
                    cause = Cause(noun, "with no sycl-target, which no runtime will load")
                    was = ", ".join(table.old.targets_of(name)) or None
                    rows = table.rows_of(name, [""])
                    yield Hit(cause, pair.path, name, was, "", lines.kernel_display(name), rows)


@rule(
    "target.added",
    "info",
    "A GPU architecture was added",
    "The library serves more GPUs, and is larger. The report says if only some kernels have it.",
    "Nothing needs doing.",
    _TARGETS,
)
def added(analysis: Analysis) -> Iterator[Hit]:
    cause = Cause("target", "added")
    for pair, table in analysis.device_tables():
        if not pair.old.whole("images"):
            continue
        for name, row in table.targets.items():
            if row.old is None and parse_target(name).form is not Form.NONE:
                has, total = len(row.item.kernels), len(table.new.names)
                gist = f"for only {has:,} of {counted(total, 'kernel')}" if has < total else ""
                yield Hit(
                    cause,
                    pair.path,
                    name,
                    None,
                    _totals(row.item),
                    rows=(row,),
                    notes=(gist,),
                    gist=gist,
                )
        for kept, found in differing(table.targets.values(), Aspect.DEVICE):
            if found.new:
                yield Hit(
                    cause,
                    pair.path,
                    found.key,
                    None,
                    "device",
                    rows=(kept,),
                    targets=(kept.new.name,),
                )
