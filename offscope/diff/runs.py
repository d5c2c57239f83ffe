"""The sycl-post-link runs of two builds, aligned, and what their options mean."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from offscope.diff.device import match
from offscope.model import File, OptionSet, Value
from offscope.names.paths import library_stem, without_version


class Meaning(NamedTuple):
    effect: str  # of the option when it is on
    flags: str = ""  # the start of the user flags that set it
    minor: bool = False
    by_target: bool = False  # the wrapper or driver works it out from the triple


MEANINGS = {
    "split": Meaning("decides how many images there are, and so JIT time and size", "-fsycl-device-code-split"),
    "spec-const": Meaning("native constants are SPIR-V's own; emulated ones are read from a buffer", by_target=True),
    "emit-only-kernels-as-entry-points": Meaning(
        "drops SYCL_EXTERNAL functions that no kernel calls",
        "-fno-sycl-remove-unused -fsycl-remove-unused -fsycl-allow-device-image", by_target=True),
    "allow-device-image-dependencies": Meaning(
        "lets images import from each other, and silences undefined-function warnings",
        "-fsycl-allow-device-image -fno-sycl-allow-device-image"),
    "properties": Meaning("writes the property sets that the runtime reads"),
    "symbols": Meaning("writes the list of kernels in each image", "-foffload-lto"),
    "emit-param-info": Meaning("tells the runtime which kernel arguments were removed", by_target=True),
    "device-globals": Meaning("makes device_global variables work"),
    "emit-exported-symbols": Meaning("lists the functions that an image offers to others"),
    "emit-imported-symbols": Meaning("lists the functions that an image needs from others"),
    "emit-program-metadata": Meaning("records work-group sizes and the names of globals", by_target=True),
    "generate-device-image-default-spec-consts": Meaning(
        "adds a copy of each image with the constants' defaults folded in", "-fsycl-add-default-spec"),
    "split-esimd": Meaning(
        "gives ESIMD kernels images of their own", "-fno-sycl-device-code-split-esimd", by_target=True),
    "lower-esimd": Meaning("lowers ESIMD code; other kernels are not affected"),
    "lower-esimd-force-stateless-mem": Meaning(
        "makes ESIMD accessors stateless", "-fno-sycl-esimd-force -fsycl-esimd-force"),
    "O": Meaning("sets the level of the ESIMD passes, not of the kernels", "-O /O -g", minor=True),
    "emit-kernel-names": Meaning("adds the kernels' names to the property sets", "-fsyclbin", minor=True),
    "device-lib-dir": Meaning("lets the bfloat16 libraries be embedded as images", minor=True, by_target=True),
    "ir-output-only": Meaning("writes one bitcode file and no table of images"),
}  # fmt: skip


class Run(NamedTuple):
    """One key of one build. Without `-fsycl-rdc` there can be several sets for it."""

    log: str
    sets: tuple[OptionSet, ...]

    @property
    def first(self) -> OptionSet:
        return self.sets[0]

    @property
    def key(self) -> str:
        found = self.first
        return "/".join(filter(None, (found.output, found.kind, found.target, found.arch)))

    @property
    def options(self) -> dict[str, Value]:
        """Where the sets disagree, the list of their values."""
        merged = {}
        for name in sorted({name for found in self.sets for name in found.options}):
            values = sorted({found.options.get(name) for found in self.sets}, key=str)
            merged[name] = values[0] if len(values) == 1 else values
        return merged


def runs_of(files: list[File]) -> list[Run]:
    grouped: dict[tuple[object, ...], list[tuple[str, OptionSet]]] = defaultdict(list)
    for file in files:
        for found in file.option_sets:
            if found.evidence != "inferred":
                grouped[found.output, found.kind, found.target, found.arch].append(
                    (file.path, found)
                )
    return [Run(items[0][0], tuple(found for _, found in items)) for items in grouped.values()]


def pair_runs(old: list[Run], new: list[Run]) -> list[tuple[Run | None, Run | None]]:
    def but_output(run: Run) -> tuple[object, ...]:
        return run.first.kind, run.first.target, run.first.arch

    pairs, old, new = match(
        old,
        new,
        lambda run: run.key,
        lambda run: (without_version(run.first.output), but_output(run)),
        lambda run: (library_stem(run.first.output), but_output(run)),
    )
    # A run whose arch or target the log does not name pairs with its only match.
    for fields in (("kind", "target"), ("kind",)):
        groups: dict[object, tuple[list[Run], list[Run]]] = defaultdict(lambda: ([], []))
        for side, runs in enumerate((old, new)):
            for run in runs:
                groups[library_stem(run.first.output), *(getattr(run.first, f) for f in fields)][
                    side
                ].append(run)
        for olds, news in groups.values():
            if len(olds) == len(news) == 1 and any(_vague(r, len(fields) > 1) for r in olds + news):
                pairs.append((olds[0], news[0]))
        taken = {id(run) for pair in pairs for run in pair}
        old, new = ([run for run in runs if id(run) not in taken] for runs in (old, new))
    # Lines picked out of a log name no output at all.
    if len(old) == len(new) == 1 and not pairs and any(_vague(run, False) for run in old + new):
        return [(old[0], new[0])]
    return [*pairs, *((run, None) for run in old), *((None, run) for run in new)]


def _vague(run: Run, arch: bool) -> bool:
    return run.first.arch is None if arch else run.first.target == "unknown"


def scope_of(old: Run | None, new: Run | None) -> str:
    """The key of whichever says more."""
    runs = [run for run in (new, old) if run]
    return max(runs, key=lambda run: (run.first.target != "unknown", bool(run.first.arch))).key


def option_changes(old: Run, new: Run) -> Iterator[tuple[str, Value, Value]]:
    """(option, old value, new value). Off is None."""
    before, after = old.options, new.options
    if not before or not after:
        return
    partial = "inferred" in (old.first.evidence, new.first.evidence)
    for name in sorted(before.keys() & after.keys() if partial else before.keys() | after.keys()):
        was, now = before.get(name), after.get(name)
        if partial:
            was, now = was or None, now or None
        if partial and "not kernel" in (was, now) and "kernel" not in (was, now):
            continue
        if was != now and not (
            name == "O" and all(level in ("2", "s", "z") for level in (was, now))
        ):
            yield name, was, now


def origin(option: str, old: OptionSet, new: OptionSet) -> str | None:
    """What the logs show to have caused a change."""
    meaning = MEANINGS.get(option, Meaning(""))
    if old.flags is not None and new.flags is not None:
        starts = tuple(meaning.flags.split())
        for flags, others, verb in (
            (new.flags, old.flags, "adding"),
            (old.flags, new.flags, "dropping"),
        ):
            for flag in flags:
                direct = flag.startswith("-Xdevice-post-link") and f"-{option}" in flag
                if flag not in others and (direct or flag.startswith(starts)):
                    return f"caused by {verb} {flag}"
        if ignored := [flag for flag in new.ignored_flags if flag.startswith(starts)]:
            return f"caused by the new driver, which ignores {ignored[0]}"
    if old.compiler and new.compiler and old.compiler != new.compiler:
        return f"the compiler changed, {old.compiler} -> {new.compiler}"
    if old.driver and new.driver and old.driver != new.driver:
        rule = f", which has its own rule for {new.target}" if meaning.by_target else ""
        return f"the link moved to the {new.driver} offload driver{rule}"
    return None
