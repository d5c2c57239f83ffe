"""A traced log to option sets, each labelled with its evidence."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from ntpath import basename
from typing import Literal

from msgspec.structs import replace

from offscope.model import OptionSet, Reason, Value
from offscope.names.text import listed
from offscope.names.versions import Version
from offscope.parsers.text.log import arguments, derivation
from offscope.parsers.text.log.commands import library_name
from offscope.parsers.text.log.records import Log, Run, WrapperLine

_TOOL = "sycl-post-link"
_ARCH_TARGETS = {"intel_gpu_": "spir64_gen", "nvidia_gpu_": "nvptx64", "amd_gpu_": "amdgcn"}
# User flags that the new driver may drop, and how the effective set shows that it did.
_IGNORED: dict[str, tuple[str, bool]] = {
    "-fsycl-device-code-split=off": ("split", True),
    "-fno-sycl-remove-unused-external-funcs": ("emit-only-kernels-as-entry-points", True),
    "-fno-sycl-device-code-split-esimd": ("split-esimd", True),
    "-fsycl-add-default-spec-consts-image": ("generate-device-image-default-spec-consts", False),
}

Problems = dict[tuple[Reason, str], list[str]]  # the outputs that each affects


def option_sets(log: Log) -> tuple[list[OptionSet], list[str], list[tuple[Reason, str]]]:
    """The sets, notes on them, and why any of them is unknown."""
    problems: Problems = defaultdict(list)
    notes: dict[str, list[str]] = defaultdict(list)
    sets = [_seen(run, log, problems) for run in log.runs]
    for output, why in log.unread_messages.items():
        problems["unknown", why].append(output)
    shown = {basename(s.output) for s in sets}
    for line in log.wrappers:
        name = basename(line.output)
        if derivation.values(line, "no-use-sycl-post-link-tool"):
            notes["sycl-post-link did not run: the wrapper split the code itself"].append(name)
        elif name not in shown and name not in log.linked:
            sets += _derived(line, problems)
            notes["derived from the wrapper's line; the objects may hold more targets"].append(name)
    shown |= log.linked | {basename(line.output) for line in log.wrappers}
    for output, flags in log.flags.items():
        if output not in shown:
            sets += _from_flags(output, flags)
            problems["unknown", "the log shows only the driver's flags"].append(output)

    # Folders differ between builds, so they are kept only where they tell outputs apart.
    clashes = Counter(basename(path) for path in {s.output for s in sets})
    merged: dict[tuple[object, ...], OptionSet] = {}
    for found in sets:
        name = basename(found.output)
        found = replace(found, output=found.output if clashes[name] > 1 else name)
        if flags := log.flags.get(name, ()):
            found = replace(found, flags=flags, ignored_flags=tuple(_ignored(found, flags)))
        key = (found.output, found.kind, found.target, found.arch or "", repr(found.options))
        if known := merged.get(key):
            undefined = tuple(sorted({*known.undefined, *found.undefined}))
            found = replace(known, runs=known.runs + 1, undefined=undefined)
        merged[key] = found
    stated = {found.compiler for found in merged.values() if found.split_none}
    for found in merged.values():
        if found.split_in_doubt and found.compiler not in stated:
            note = f"no -split was passed, and whether that means auto or none in release {found.compiler} is unknown"
            notes[note].append(found.output)
    return (
        [merged[key] for key in sorted(merged, key=str)],
        [f"{_names(outputs)}: {note}" for note, outputs in notes.items()],
        [
            (reason, f"the options for {_names(outputs)} are unknown: {why}")
            for (reason, why), outputs in problems.items()
        ],
    )


def _names(outputs: list[str]) -> str:
    return listed(sorted(set(map(basename, outputs))))


def _seen(run: Run, log: Log, problems: Problems) -> OptionSet:
    options, only, outputs, inputs, responses, split_none = run.arguments
    output = run.output or run.table or "unknown"
    problem: tuple[Reason, str] | None = None
    if responses:
        problem = "unknown", f"the response file {responses[0]} is not in the log"
    elif not inputs or (
        log.plumbing and not (outputs and inputs[-1].endswith((".bc", ".txt", ".ll")))
    ):
        problem = "truncated", "the tool's line is cut short, wrapped or mixed with another"
    elif log.plumbing and not run.output:
        problems["truncated", "the log ends before the link does"].append(output)
    if problem:
        problems[problem].append(output)
    # Before 2025 the tool always wrote property sets, and had no option for it.
    before_2025 = (
        Version(run.version) < (2025,) if run.version else "emit-imported-symbols" not in options
    )
    if before_2025 and "ir-output-only" not in options and "properties" not in options:
        options = dict(sorted((options | {"properties": True}).items()))
    target, arch = run.target, run.arch
    for prefix, family in _ARCH_TARGETS.items():
        if only and only.startswith(prefix) and "," not in only:
            target, arch = target or family, arch or only.removeprefix(prefix)
    return OptionSet(
        tool=_TOOL,
        output=output,
        kind=run.kind or ("openmp" if "ompoffload-link-entries" in options else "sycl"),
        target=target or "unknown",
        arch=arch,
        evidence="unknown" if problem else "seen",
        options={} if problem else dict(options),
        split_none=split_none,
        filter=only,
        compiler=run.version,
        driver=_driver(run.driver),
        libraries=run.libraries,
        compile_options=run.compile_options,
        link_options=run.link_options,
        undefined=tuple(sorted(set(run.undefined))),
    )


def _derived(line: WrapperLine, problems: Problems) -> Iterator[OptionSet]:
    given = derivation.values(line, "sycl-device-libraries")
    libraries = tuple(sorted({library_name(name) for v in given for name in v.split(",") if name}))
    targets = derivation.targets(line)
    why = None
    if not targets:
        why = "the wrapper's line names no target"
        # A guess, and labelled unknown: these libraries go with the default target.
        targets = ["spir64" if "libsycl-crt" in libraries else "unknown"]
    if response := next((word for word in line.words if word.startswith("@")), None):
        why = f"the response file {response} is not in the log"
    era = ".".join((line.version or "").split(".")[:2])
    for target in targets:
        argv = derivation.derive(line, era, target)
        parsed = arguments.parse(argv or ())
        doubt = why
        if argv is None and era not in derivation.ERAS:
            release = f"release {era}" if era else "a release that the log does not name"
            doubt = (
                f"the log shows only the wrapper's line, and the rules of {release} are not known"
            )
        elif argv is None or parsed.response_files:
            doubt = why or f"the log shows only the wrapper's line, which does not settle {target}"
        if doubt:
            problems["unknown", doubt].append(line.output)
        options: dict[str, Value] = parsed.options if argv and not response else {}
        stated = {word.lstrip("-").partition("=")[0] for word in derivation.option_words(line)}
        basis = dict.fromkeys(
            options.keys() - stated - {"O"}, f"the {era} wrapper's rule for {target}"
        )
        if "device-lib-dir" in basis:
            basis["device-lib-dir"] += ", if the bfloat16 libraries are installed"
        yield OptionSet(
            tool=_TOOL,
            output=line.output,
            kind="sycl",
            target=target,
            evidence="unknown" if doubt else "derived",
            options=options,
            basis=dict(sorted(basis.items())),
            compiler=line.version,
            driver="new",
            libraries=libraries if given else None,
        )


def _from_flags(output: str, flags: tuple[str, ...]) -> Iterator[OptionSet]:
    named = [f.partition("=")[2] for f in flags if f[1:].startswith("fsycl-targets=")]
    for name in dict.fromkeys((named[-1] if named else "spir64").split(",")):
        prefix = next((prefix for prefix in _ARCH_TARGETS if name.startswith(prefix)), "")
        yield OptionSet(
            tool=_TOOL,
            output=output,
            kind="sycl",
            target=_ARCH_TARGETS.get(prefix) or name.partition("-")[0],
            arch=name.removeprefix(prefix) if prefix else None,
            evidence="unknown",
            options={},
        )


def _ignored(found: OptionSet, flags: tuple[str, ...]) -> Iterator[str]:
    if found.driver != "new" or found.evidence == "unknown":
        return
    last = {flag.partition("=")[0].replace("-fno-", "-f"): flag for flag in flags}.values()
    for flag in flags:
        if flag in _IGNORED and flag in last:
            option, present = _IGNORED[flag]
            applies = present or found.options.get("spec-const") == "emulation"
            if applies and (option in found.options) == present:
                yield flag
        elif aimed := re.fullmatch(
            rf"-Xdevice-post-link={re.escape(found.target)}(?:-\S*)? (.*)", flag
        ):
            wanted = arguments.parse(aimed[1].split()).options
            if any(
                found.options.get(k) != v for k, v in wanted.items() if k != "O" or "-O" in aimed[1]
            ):
                yield flag


def _driver(seen: str | None) -> Literal["old", "new"] | None:
    if not seen:
        return None
    return "new" if seen == "new" else "old"
