"""The report of `offscope runs`."""

from collections.abc import Iterator

from offscope.answers.running.survey import GpuAnswer
from offscope.grouping import grouped
from offscope.model import Build, Recorded, Value
from offscope.names.demangle import readable_kernel
from offscope.names.text import listed, printable
from offscope.platforms.gpus.launch import Machine, Verdict
from offscope.platforms.knowledge import drivers
from offscope.platforms.knowledge.gpus import Vendor
from offscope.views.reports import json
from offscope.views.reports.style import Style
from offscope.views.wording import unchecked
from offscope.views.wording.files import said_once
from offscope.views.wording.gpus import (
    WORDS,
    explanation,
    named_within,
    short_why,
    shown_verdict,
    why,
)
from offscope.views.wording.groups import kernel_groups

SCHEMA = "offscope.runs/1"
_HEADLINES = {
    Verdict.NATIVE: "runs",
    Verdict.JIT: "runs, after JIT compilation",
    Verdict.PARTLY: "runs in part",
    Verdict.FAILS: "fails",
    Verdict.UNKNOWN: "cannot tell",
}
_PARTLY = "Running in part is normal for a library whose host code picks kernels by GPU."


def as_json(build: Build, answers: list[GpuAnswer]) -> bytes:
    gaps = [
        {"file": file.path, "part": gap.part, "reason": gap.reason, "detail": gap.detail}
        for file in build.files
        for gap in file.gaps
    ]
    return json.render({"schema": SCHEMA, "answers": list(map(_row, answers)), "gaps": gaps})


def _row(answer: GpuAnswer) -> Value:
    kernels, missing = answer.counts
    row = {
        "file": answer.file.path,
        "gpu": answer.name,
        "target": answer.launch.machine.gpu.full_target,
        "verdict": answer.verdict.value,
        "lowest_driver": answer.lowest_driver,
        "error": answer.refusal and answer.refusal.error,
        "why": why(answer),
        "remedy": answer.refusal and answer.refusal.remedy,
        "kernels": kernels,
        "missing": missing,
    }
    return {key: value for key, value in row.items() if value}


def table(build: Build, answers: list[GpuAnswer], style: Style) -> str:
    """A row for each family of GPUs, or several where its members fare differently."""
    tables: dict[str, tuple[str, ...]] = {}
    for path, own in grouped(answers, lambda answer: answer.file.path).items():
        vendors = grouped(own, lambda answer: answer.launch.machine.gpu.vendor).items()
        tables[path] = tuple(row for each in vendors for row in _vendor_rows(*each, style))
    blocks = [
        "\n".join([style.paint(printable(name), "bold"), *rows])
        for name, rows in said_once(tables, build)
    ]
    return _with_limits(blocks, build, answers, style)


def _vendor_rows(vendor: Vendor, answers: list[GpuAnswer], style: Style) -> Iterator[str]:
    def outcome(answer: GpuAnswer) -> tuple[str, Verdict, str, str]:
        gpu = answer.launch.machine.gpu
        family = gpu.target if style.everything else gpu.family
        return family, shown_verdict(answer), answer.lowest_driver, short_why(answer)

    def is_shown(answer: GpuAnswer) -> bool:
        """A processor without a product is only clutter, unless there is code for it."""
        gpu = answer.launch.machine.gpu
        return style.everything or bool(gpu.products) or answer.targets == [gpu.target]

    widest = max(style.width - 56, 32)
    rows = [
        (named_within([answer.launch.machine.gpu for answer in members], widest), *key[1:])
        for key, members in grouped(filter(is_shown, answers), outcome).items()
    ]
    room = max(len(row[0]) for row in rows)
    column = vendor.driver_word
    yield style.paint(f"  {vendor:{room}}  {'runs':7}  {column:6}  from", "dim")
    for gpus, verdict, lowest, reason in rows:
        word, colour = WORDS[verdict]
        first, *rest = style.wrapped(reason, " " * (room + 21)) or [""]
        yield f"  {gpus:{room}}  {style.paint(f'{word:7}', colour)}  {lowest:6}  {first.lstrip()}"
        yield from rest


def machine_title(name: str, machine: Machine) -> str:
    head = name if name == machine.gpu.full_target else f"{name} ({machine.gpu.full_target})"
    if machine.driver and machine.gpu.vendor is Vendor.AMD:
        head += f", ROCm {machine.driver}"
    elif machine.driver:
        release = drivers.release_of(machine.driver)
        head += f", driver {machine.driver}" + (f" (CUDA {release})" if release else "")
    return head


def plain_answers(build: Build, answers: list[GpuAnswer], style: Style) -> str:
    """One plain answer for each library."""
    blocks = []
    for (name, _), own in grouped(answers, lambda a: (a.name, a.launch.machine.gpu)).items():
        head = machine_title(name, own[0].launch.machine)
        lines = [style.paint(printable(head), "bold")]
        said = {
            answer.file.path: (answer.verdict, tuple(_sentences(answer, style))) for answer in own
        }
        for library, (verdict, sentences) in said_once(said, build):
            headline = style.paint(_HEADLINES[verdict], WORDS[verdict][1])
            lines.append(f"  {printable(library)}: {headline}")
            for sentence in sentences:
                lines += style.wrapped(sentence, " " * 4)
        blocks.append("\n".join(lines))
    return _with_limits(blocks, build, answers, style)


def _sentences(answer: GpuAnswer, style: Style) -> Iterator[str]:
    first, *rest = explanation(answer)
    yield first
    if shown_verdict(answer) is Verdict.PARTLY:
        names = sorted(map(readable_kernel, answer.launch.missing))
        if style.everything:
            yield from names
        else:
            yield f"Missing: {kernel_groups(names, style.width - 14)}."
    yield from rest


def _with_limits(blocks: list[str], build: Build, answers: list[GpuAnswer], style: Style) -> str:
    notes = [_PARTLY] if Verdict.PARTLY in map(shown_verdict, answers) else []
    if not blocks and build.readable:
        notes.append(
            f"{build.path} holds no GPU code for NVIDIA, AMD or Intel that offscope reads."
        )
    if blocks and Recorded.RUNNING not in build.records:
        notes.append(
            "This snapshot does not say which images share a fatbin, so each kernel is taken to get "
            "its best code. Take a new snapshot."
        )
    if unread := unchecked.unread(build):
        notes.append(f"Device code that is not read: {listed(unread)}.")
    lines = [style.paint(line, "dim") for note in notes for line in style.wrapped(note)]
    text = "\n\n".join(filter(None, [*blocks, "\n".join(lines)]))
    return f"{text}\n" if text else ""
