"""The section on GPUs: for each library, what happens on each GPU with the old and the new build."""

from offscope.answers.running.survey import GpuAnswer
from offscope.grouping import grouped
from offscope.names.text import counted, listed
from offscope.platforms.gpus.launch import Verdict
from offscope.platforms.knowledge.gpus import Gpu
from offscope.views.reports.html.page import entry, legend, table, tag
from offscope.views.sheets.catalog import Sheets
from offscope.views.sheets.gpus import GpuSheet
from offscope.views.sheets.sheet import MARK_ROLES, Scope, SheetRow
from offscope.views.wording.gpus import WORDS, named, other_settings, short_why, shown_verdict
from offscope.views.wording.verdict import side_words

_MEANINGS = {
    Verdict.NATIVE: "it runs machine code that the library holds",
    Verdict.JIT: "the driver compiles the code at first use",
    Verdict.PARTLY: "some kernels have no code, or only a stub that does no work",
    Verdict.FAILS: "no kernel runs",
    Verdict.UNKNOWN: "what was read does not tell",
}
_MOVES = {"-": "lost", "+": "gained", "~": "changed"}
_MOVE_MEANINGS = {
    "-": "only the {0} build runs on it",
    "+": "only the {1} build runs on it",
    "~": "both do, but not in the same way",
}
_FEW_LIBRARIES = 2

GpuRow = SheetRow[GpuAnswer]
Sides = tuple[str, str] | None  # what the two builds are called; None for one build


def verdict_legend() -> list[tuple[str, str, str]]:
    return [(*WORDS[verdict], meaning) for verdict, meaning in _MEANINGS.items()]


def markup(sheets: Sheets) -> str:
    if GpuSheet not in sheets.present:
        return ""
    sides = side_words(sheets.report) if sheets.report.old else None
    by_file = grouped(sheets.get(GpuSheet, Scope()).rows, lambda row: row.file)
    if not by_file:
        return ""
    # Libraries that fare alike share a table, and those in which a GPU was lost come first.
    tables = {path: _table(rows, sides) for path, rows in by_file.items()}
    groups = list(grouped(by_file, lambda path: tables[path]).values())
    marks = {path: {row.mark for row in rows} - {" "} for path, rows in by_file.items()}
    groups.sort(key=lambda paths: ("-" not in marks[paths[0]], not marks[paths[0]]))
    opens_all = len(groups) <= _FEW_LIBRARIES and not any(marks.values())
    entries = []
    for paths in groups:
        body = tables[paths[0]]
        rows = by_file[paths[0]]
        head = f"{tag('strong', listed(paths, 1))} {tag('span', _tally(rows, sides), 'dim')}"
        if len(paths) > 2:
            body = tag("p", f"These libraries fare alike: {', '.join(paths)}", "dim") + body
        entries.append(entry(head, body, is_open=opens_all or bool(marks[paths[0]])))
    meanings = verdict_legend()
    if sides:
        for mark, said in _MOVE_MEANINGS.items():
            meanings.append((_MOVES[mark], MARK_ROLES[mark], said.format(*sides)))
    return legend(meanings) + "\n".join(entries)


def _tally(rows: list[GpuRow], sides: Sides) -> str:
    running = sum(bool(row.new and row.new.launch.with_code) for row in rows)
    said = f"runs on {running} of {counted(len(rows), 'known GPU')}"
    if sides and not any(row.new for row in rows):
        said = f"has no GPU code in the {sides[1]} build"
    counts = ((sum(row.mark == mark for row in rows), word) for mark, word in _MOVES.items())
    if moves := [f"{count} {word}" for count, word in counts if count]:
        return f"{said}; {', '.join(moves)}"
    return f"{said}, as before" if sides else said


def _table(rows: list[GpuRow], sides: Sides) -> str:
    """GPUs of a family that fare alike share a row. Those without code are only named, below."""
    shown = [row for row in rows if not all(map(_has_no_code, row.items))] or rows
    has_drivers = any(side.lowest_driver for row in shown for side in row.items)
    titles = ["GPUs", "Runs"]
    if sides:
        titles[1:] = [*(f"{side.title()} build" for side in sides), "Change"]
    if has_drivers:
        titles.append("Lowest driver")
    lines = []
    alike = grouped(shown, lambda row: (_gpu(row).family, _cells(row, sides, has_drivers)))
    for (_, cells), members in alike.items():
        gpus = list(map(_gpu, members))
        targets = tag("td", ", ".join(gpu.target for gpu in gpus), "words dim")
        role = ' class="marked"' if members[0].mark != " " else ""
        lines.append(f"<tr{role}>{tag('th', named(gpus, 3))}{cells}{targets}</tr>")
    found = table([*titles, "Code that they use", "Their targets"], lines, "GPUs", "labelled")
    if rest := [_gpu(row).target for row in rows if row not in shown]:
        who = "Neither build has code" if sides else "It has no code"
        found += tag("p", f"{who} for {counted(len(rest), 'other GPU')}: {', '.join(rest)}.", "dim")
    return found


def _gpu(row: GpuRow) -> Gpu:
    return row.item.launch.machine.gpu


def _has_no_code(answer: GpuAnswer) -> bool:
    """Any other reason why a GPU fails is worth a row."""
    if answer.verdict is not Verdict.FAILS or other_settings(answer):
        return False
    return bool(answer.refusal and answer.refusal.no_code)


def _cells(row: GpuRow, sides: Sides, has_drivers: bool) -> str:
    cells = [_verdict(row.new)]
    if sides:
        move = tag("td", _MOVES.get(row.mark, ""), f"move {MARK_ROLES[row.mark]}")
        cells = [_verdict(row.old), *cells, move]
    if has_drivers:
        running = (side for side in row.items if side.launch.with_code)
        drivers = dict.fromkeys(side.lowest_driver or "not known" for side in running)
        cells.append(tag("td", " → ".join(drivers)))
    reasons = list(dict.fromkeys(map(short_why, row.items)))
    if sides and len(reasons) > 1:
        reasons = [f"{side}: {reason}" for side, reason in zip(sides, reasons, strict=True)]
    lines = "".join(tag("div", reason) for reason in reasons)
    return "".join(cells) + f'<td class="words">{lines}</td>'


def _verdict(answer: GpuAnswer | None) -> str:
    if not answer:
        return tag("td", "no code", "dim")
    return tag("td", *WORDS[shown_verdict(answer)])
