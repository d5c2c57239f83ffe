"""The section on GPUs: for each library, what happens on each GPU with the old and the new build."""

from offscope.answers.running.survey import GpuAnswer
from offscope.grouping import grouped
from offscope.names.text import counted, listed
from offscope.platforms.gpus.launch import Verdict
from offscope.views.reports.html.page import entry, legend, table, tag
from offscope.views.sheets.catalog import Sheets
from offscope.views.sheets.gpus import GpuSheet
from offscope.views.sheets.sheet import MARK_ROLES, Scope, SheetRow
from offscope.views.wording.gpus import WORDS, short_why

_MEANINGS = {
    Verdict.NATIVE: "it runs machine code that the library holds",
    Verdict.JIT: "the driver compiles the code at first use",
    Verdict.PARTLY: "some kernels do not run",
    Verdict.FAILS: "no kernel runs",
    Verdict.UNKNOWN: "the files do not tell",
}
_MOVES = {"-": "lost", "+": "gained", "~": "changed"}
_MOVE_MEANINGS = {
    "-": "only the old build runs on it",
    "+": "only the new build runs on it",
    "~": "both do, but the code or the lowest driver differs",
}
_FEW_LIBRARIES = 2

GpuRow = SheetRow[GpuAnswer]


def verdict_legend() -> list[tuple[str, str, str]]:
    return [(*WORDS[verdict], meaning) for verdict, meaning in _MEANINGS.items()]


def markup(sheets: Sheets) -> str:
    if GpuSheet not in sheets.present:
        return ""
    is_paired = bool(sheets.report.old)
    by_file = grouped(sheets.get(GpuSheet, Scope()).rows, lambda row: row.file)
    if not by_file:
        return ""
    # Libraries that fare alike share a table, and those in which a GPU was lost come first.
    tables = {path: _table(rows, is_paired) for path, rows in by_file.items()}
    groups = list(grouped(by_file, lambda path: tables[path]).values())
    marks = {path: {row.mark for row in rows} - {" "} for path, rows in by_file.items()}
    groups.sort(key=lambda paths: ("-" not in marks[paths[0]], not marks[paths[0]]))
    opens_all = len(groups) <= _FEW_LIBRARIES and not any(marks.values())
    entries = []
    for paths in groups:
        body = tables[paths[0]]
        rows = by_file[paths[0]]
        head = f"{tag('strong', listed(paths, 1))} {tag('span', _tally(rows, is_paired), 'dim')}"
        if len(paths) > 2:
            body = tag("p", f"These libraries fare alike: {', '.join(paths)}", "dim") + body
        entries.append(entry(head, body, is_open=opens_all or bool(marks[paths[0]])))
    meanings = verdict_legend()
    if is_paired:
        meanings += [(_MOVES[m], MARK_ROLES[m], said) for m, said in _MOVE_MEANINGS.items()]
    return legend(meanings) + "\n".join(entries)


def _tally(rows: list[GpuRow], is_paired: bool) -> str:
    running = sum(bool(row.new and row.new.launch.with_code) for row in rows)
    said = f"runs on {running} of {counted(len(rows), 'known GPU')}"
    if not any(row.new for row in rows):
        said = "has no GPU code in the new build"
    counts = ((sum(row.mark == mark for row in rows), word) for mark, word in _MOVES.items())
    if moves := [f"{count} {word}" for count, word in counts if count]:
        return f"{said}; {', '.join(moves)}"
    return f"{said}, as before" if is_paired else said


def _table(rows: list[GpuRow], is_paired: bool) -> str:
    """The GPUs for which neither build has code are only named, below it."""
    shown = [row for row in rows if not all(map(_has_no_code, row.items))] or rows
    sides = ["Old build", "New build", "Change"] if is_paired else ["Runs"]
    titles = ["GPU", "Target", *sides, "Lowest driver", "Code that it uses"]
    found = table(titles, (_row(row, is_paired) for row in shown), "GPUs", "labelled")
    if len(shown) < len(rows):
        rest = [row.item.launch.machine.gpu.target for row in rows if row not in shown]
        who = "Neither build has code" if is_paired else "It has no code"
        found += tag("p", f"{who} for {counted(len(rest), 'other GPU')}: {', '.join(rest)}.", "dim")
    return found


def _has_no_code(answer: GpuAnswer) -> bool:
    """Any other reason why a GPU fails, such as a setting that does not fit, is worth a row."""
    return answer.verdict is Verdict.FAILS and bool(answer.refusal and answer.refusal.no_code)


def _row(row: GpuRow, is_paired: bool) -> str:
    gpu = row.item.launch.machine.gpu
    products = ", ".join(gpu.products[: max(gpu.shown, 2)])
    cells = [tag("th", products or gpu.family), tag("td", gpu.target)]
    for side in (row.old, row.new) if is_paired else (row.new,):
        cells.append(tag("td", *WORDS[side.verdict]) if side else tag("td", "no code", "dim"))
    if is_paired:
        cells.append(tag("td", _MOVES.get(row.mark, ""), f"move {MARK_ROLES[row.mark]}"))
    running = [side for side in row.items if side.launch.with_code]
    drivers = dict.fromkeys(side.lowest_driver or "not known" for side in running)
    reasons = dict.fromkeys(map(short_why, row.items))
    cells += [tag("td", " → ".join(drivers)), tag("td", " → ".join(reasons), "words")]
    role = ' class="marked"' if row.mark != " " else ""
    return f"<tr{role}>{''.join(cells)}</tr>"
