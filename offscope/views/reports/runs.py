"""The report of `offscope runs`."""

from collections.abc import Iterator

from offscope.answers.running.survey import Reply
from offscope.grouping import grouped
from offscope.model import Build, Recorded, Value
from offscope.names.demangle import readable_kernel
from offscope.names.groups import kernel_groups
from offscope.names.text import counted, listed, printable
from offscope.platforms.gpus.launch import Verdict
from offscope.platforms.knowledge import drivers
from offscope.platforms.knowledge.gpus import Vendor, named
from offscope.views.reports import json
from offscope.views.reports.style import Style
from offscope.views.wording import unread_code

SCHEMA = "offscope.runs/1"
WORDS = {
    Verdict.NATIVE: ("native", "passed"),
    Verdict.JIT: ("JIT", "info"),
    Verdict.PARTLY: ("partly", "warning"),
    Verdict.FAILS: ("no", "failed"),
    Verdict.UNKNOWN: ("unknown", "gap"),
}
_HEADLINES = {
    Verdict.NATIVE: "runs",
    Verdict.JIT: "runs, after JIT compilation",
    Verdict.PARTLY: "runs in part",
    Verdict.FAILS: "fails",
    Verdict.UNKNOWN: "cannot tell",
}
_PARTLY = "In part is normal for a library that picks kernels by GPU on the host."


def as_json(build: Build, replies: list[Reply]) -> bytes:
    gaps = [
        {"file": file.path, "part": gap.part, "reason": gap.reason, "detail": gap.detail}
        for file in build.files
        for gap in file.gaps
    ]
    return json.render({"schema": SCHEMA, "answers": list(map(_row, replies)), "gaps": gaps})


def _row(reply: Reply) -> Value:
    kernels, missing = reply.counts
    row = {
        "file": reply.file.path,
        "gpu": reply.name,
        "target": reply.answer.machine.gpu.full_target,
        "verdict": reply.verdict.value,
        "lowest_driver": reply.lowest_driver,
        "error": reply.refusal and reply.refusal.error,
        "why": reply.why,
        "remedy": reply.refusal and reply.refusal.remedy,
        "kernels": kernels,
        "missing": missing,
    }
    return {key: value for key, value in row.items() if value}


def _trouble(reply: Reply) -> str:
    answer = reply.answer
    if answer.refused or answer.unsupported:
        return "cannot run"
    return "is a stub" if len(answer.missing) == 1 else "are stubs"


def short_why(reply: Reply) -> str:
    """The reason without the GPU's name, which a table has in the same row."""
    kernels, missing = reply.counts
    if reply.verdict is Verdict.PARTLY:
        return f"{reply.code}; {missing:,} of {counted(kernels, 'kernel')} {_trouble(reply)}"
    if reply.refusal:
        return "no code" if reply.refusal.no_code else reply.why
    return reply.code


def table(build: Build, replies: list[Reply], style: Style) -> str:
    """A row for each family of GPUs, or several where its members fare differently."""
    blocks = []
    for path, own in grouped(replies, lambda reply: reply.file.path).items():
        lines = [style.paint(printable(path), "bold")]
        for vendor, of_vendor in grouped(own, lambda r: r.answer.machine.gpu.vendor).items():
            lines += _vendor_rows(vendor, of_vendor, style)
        blocks.append("\n".join(lines))
    return _with_limits(blocks, build, replies, style)


def _vendor_rows(vendor: Vendor, replies: list[Reply], style: Style) -> Iterator[str]:
    def outcome(reply: Reply) -> tuple[str, Verdict, str, str]:
        gpu = reply.answer.machine.gpu
        family = gpu.target if style.everything else gpu.family
        return family, reply.verdict, reply.lowest_driver, short_why(reply)

    def is_shown(reply: Reply) -> bool:
        """A processor without a product is only clutter, unless there is code for it."""
        gpu = reply.answer.machine.gpu
        return style.everything or bool(gpu.products) or reply.code == gpu.target

    rows = [
        (named((reply.answer.machine.gpu for reply in members), 3), *key[1:])
        for key, members in grouped(filter(is_shown, replies), outcome).items()
    ]
    room = min(max(len(row[0]) for row in rows), max(style.width - 46, 24))
    column = vendor.driver_word
    yield style.paint(f"  {vendor:{room}}  {'runs':7}  {column:6}  from", "dim")
    for gpus, verdict, lowest, why in rows:
        word, colour = WORDS[verdict]
        name = Style(room).cut(gpus)
        yield f"  {name:{room}}  {style.paint(f'{word:7}', colour)}  {lowest:6}  {style.cut(why, room + 21)}"


def answers(build: Build, replies: list[Reply], style: Style) -> str:
    """One plain answer for each library."""
    blocks = []
    for name, own in grouped(replies, lambda reply: reply.name).items():
        machine = own[0].answer.machine
        head = name if name == machine.gpu.full_target else f"{name} ({machine.gpu.full_target})"
        if machine.driver and machine.gpu.vendor is Vendor.AMD:
            head += f", ROCm {machine.driver}"
        elif machine.driver:
            release = drivers.release_of(machine.driver)
            head += f", driver {machine.driver}" + (f" (CUDA {release})" if release else "")
        lines = [style.paint(printable(head), "bold")]
        for reply in own:
            headline = style.paint(_HEADLINES[reply.verdict], WORDS[reply.verdict][1])
            lines.append(f"  {printable(reply.file.path)}: {headline}")
            for sentence in _sentences(reply, style):
                lines += style.wrapped(sentence, " " * 4)
        blocks.append("\n".join(lines))
    return _with_limits(blocks, build, replies, style)


def _sentences(reply: Reply, style: Style) -> Iterator[str]:
    first, *rest = explanation(reply)
    yield first
    if reply.verdict is Verdict.PARTLY:
        names = sorted(map(readable_kernel, reply.answer.missing))
        if style.everything:
            yield from names
        else:
            yield f"Missing: {kernel_groups(names, style.width - 14)}."
    yield from rest


def explanation(reply: Reply) -> Iterator[str]:
    (kernels, missing), refusal, floor = reply.counts, reply.refusal, reply.answer.floor
    why = reply.why
    if reply.verdict is Verdict.PARTLY:
        causes = {*reply.answer.refused, *reply.answer.stubs}
        most = "; the commonest cause" if len(causes) > 1 else ""
        yield f"{missing:,} of {counted(kernels, 'kernel')} {_trouble(reply)}{most}: {why}."
    elif refusal or reply.verdict is Verdict.JIT:
        yield f"{why[0].upper()}{why[1:]}."
    else:
        yield f"It {why}."
    if floor and reply.answer.with_code:
        noun = reply.answer.machine.gpu.vendor.driver_word
        least = f"{noun} {reply.lowest_driver} or later" if floor.sure else f"a recent {noun}"
        yield f"It needs {least}: {floor.cause}."
    if refusal and refusal.error:
        label = "Error, if one is launched" if reply.verdict is Verdict.PARTLY else "Error"
        yield f"{label}: {refusal.error}" + (f" ({reply.message})" if reply.message else "")
    if refusal and refusal.remedy:
        yield f"Fix: {refusal.remedy}"


def _with_limits(blocks: list[str], build: Build, replies: list[Reply], style: Style) -> str:
    notes = [_PARTLY] if any(reply.verdict is Verdict.PARTLY for reply in replies) else []
    if not blocks and build.readable:
        notes.append(
            f"{build.path} holds no GPU code for NVIDIA, AMD or Intel that offscope reads."
        )
    if blocks and Recorded.RUNNING not in build.records:
        notes.append(
            "This snapshot does not say which images share a fatbin, so each kernel is taken to get "
            "its best code. Take a new snapshot."
        )
    if unread := unread_code(build):
        notes.append(f"Device code that is not read: {listed(unread)}.")
    lines = [style.paint(line, "dim") for note in notes for line in style.wrapped(note)]
    text = "\n\n".join(filter(None, [*blocks, "\n".join(lines)]))
    return f"{text}\n" if text else ""
