"""The report as a pull-request comment: a first screen, and all the rest folded away below it."""

import re
from collections.abc import Iterator

from offscope.diff.report import Report
from offscope.diff.rule import Hit, Ruling
from offscope.names.text import counted, listed, printable
from offscope.views.wording import findings, verdict
from offscope.views.wording.files import short_names
from offscope.views.wording.notes import notes
from offscope.views.wording.summary import Room, summary

SCREEN = 27  # lines; with those that open and close the fold, 30
LIMIT = 60_000  # bytes; GitHub refuses a comment of 65,536 characters
PASSING_LIMIT = 7_500  # Nobody wants much of a comment that asks nothing of them.
_TAG = r"[A-Za-z]+\d+[a-z]{0,2}"  # such as cp313t or ppc64le
_PLAIN = re.compile(
    r"\(?(?:[A-Za-z]+(?:[-'][a-z]+)*|(?:C|libstdc)\+\+(?:'s)?|SPIR-V|x86-64|[+-]?\d[\d,.]*%?"
    rf"|{_TAG}(?:/{_TAG})*)\)?[,;:.]?"
)
_NAME = 300
_PACKAGE_ROWS = 12
_MARKUP = 120  # bytes that fold one finding's changes


def code(text: str) -> str:
    """Inside a code span nothing is markup, a link or a mention."""
    text = printable(text if len(text) <= 4 * _NAME else f"{text[: 4 * _NAME]}...")
    fence = "`" * (1 + max(map(len, re.findall(r"`+", text)), default=0))
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def prose(text: str) -> str:
    """A sentence that may hold text from a file: whatever is not a plain word becomes code."""
    words = text[: 4 * _NAME].replace("`", "").split()
    return " ".join(map(_word, words))


def _word(word: str) -> str:
    if word == "->":
        return "→"
    if _PLAIN.fullmatch(word):
        return word
    # The sentence's punctuation is no part of a name, but the brackets of `f(int)` are.
    name = word.rstrip(",;:.")
    if name.endswith(")") and "(" not in name:
        name = name[:-1]
    opening = "(" if name.startswith("(") and ")" not in name else ""
    name = name.removeprefix(opening)
    return opening + code(name) + word[len(opening + name) :] if name else code(word)


def render(report: Report) -> str:
    screen = [*_first_screen(report), *_packages(report)]
    room = (PASSING_LIMIT if report.outcome == "passed" else LIMIT) - _size(screen) - 300
    text = "\n".join([*screen, *_the_rest(report, room)]) + "\n"
    if not report.environment:
        return text
    from offscope.views.reports.anonymous import without_the_user

    paths = (build.path for build in report.builds)
    return without_the_user(text, (*paths, *verdict.side_names(report)))


def _size(lines: list[str]) -> int:
    return sum(len(line.encode()) + 1 for line in lines)


def _first_screen(report: Report) -> list[str]:
    names = list(map(code, verdict.side_names(report)))
    paths = verdict.left_and_right(names) if report.are_unrelated else " → ".join(names)
    if extent := verdict.extent(report):
        paths += f", {prose(extent)}"
    lines = [f"## offscope: {verdict.outcome(report)}", paths, ""]
    answers = [
        f"- **{question}**: {'; '.join(map(prose, texts))}"
        for question, texts in summary(report, Room(110)).items()
    ]
    if answers:
        lines += [*answers, ""]
    gaps = [f"1. **gap**: {prose(verdict.gap_text(gap, report))}" for gap in report.gaps[:4]]
    lines += gaps
    urgent = [
        r for r in report.rulings if r.level in ("breaking", "warning") or r in report.failing
    ]
    limit = PASSING_LIMIT // 2 if report.outcome == "passed" else LIMIT // 4
    left = len(urgent) + len(report.gaps) - len(gaps)
    for ruling in urgent:
        if ruling in report.repeats:
            continue
        block = [
            f"1. {_heading(ruling, report)}",
            *(f"   - {line}" for line in _folded(ruling, report)[:2]),
        ]
        is_first = ruling is report.worst
        if (is_first or ruling.rule.about_environment) and (remedy := findings.remedy(ruling)):
            block.append(f"   - Remedy: {prose(remedy)}")
        if (
            len(lines) + len(block) + 2 + bool(report.repeats) > SCREEN
            or _size(lines + block) > limit
        ):
            break
        lines, left = lines + block, left - 1
    if repeats := [ruling for ruling in urgent if ruling in report.repeats]:
        lines.append(f"1. And {prose(findings.repeated(repeats))}.")
    if left := left - len(repeats):
        lines.append(f"1. And {left:,} more, below.")
    return lines if not lines[-1] else [*lines, ""]


def _installed(report: Report) -> list[str]:
    """Whoever reads a bug report wants the versions: those that changed, or those with native code."""
    from offscope.views.wording import environment

    rows = environment.rows(report, [])
    if report.old:
        rows = [row for row in rows if environment.has_moved(row.pair, report)]
    else:
        rows = [row for row in rows if row.pair and row.pair.either.files]
        rows.sort(key=lambda row: bool(row.pair and row.pair.either.package.kind == "deb"))
    said = [code(f"{environment.name(row)} {environment.versions(row, report)}") for row in rows]
    title = "Packages that changed" if report.old else "Packages with native code"
    if not said:
        return []
    return [f"<details><summary>{title}</summary>", "", listed(said, 80), "", "</details>", ""]


def _packages(report: Report) -> list[str]:
    """Packages that agree share a row. Where all do, the first screen has said so."""
    if report.environment:
        return _installed(report)
    if not report.packages:
        return []
    from offscope.views.wording import release

    rows = list(release.rows(report, width=200))
    if len(rows) < 2:
        return []
    cells = ([prose(text).replace("|", r"\|") for text in row] for row in rows[:_PACKAGE_ROWS])
    table = [f"| {which} | {state} |" for which, state in cells]
    if left := rows[_PACKAGE_ROWS:]:
        table.append(f"| {counted(len(left), 'more group')} | |")
    head = ["<details><summary>Each package</summary>", "", "| Package | Outcome |", "|---|---|"]
    return [*head, *table, "", "</details>", ""]


def _heading(ruling: Ruling, report: Report) -> str:
    return f"**{ruling.level}**: {prose(findings.heading(ruling, report))} (`{ruling.rule.id}`)"


def _folded(ruling: Ruling, report: Report) -> list[str]:
    lines = findings.folded(ruling, ruling.hits, 110, report)
    return [code(" ".join(line.split())) for line in lines]


def _the_rest(report: Report, room: int) -> Iterator[str]:
    """Each finding first gets its heading. Then, worst first, each takes half of what room is left."""
    remarks = [*(verdict.gap_text(gap, report) for gap in report.gaps[4:14]), *notes(report)[:5]]
    bottom = [f"- {prose(line[:400])}" for line in (*remarks, *verdict.limits(report))]
    room -= _size(bottom)
    sections = []
    for ruling in report.rulings:
        lines = [_heading(ruling, report), ""]
        if ruling.accepted is not None:
            lines += [f"Reason: {prose(ruling.accepted)}", ""]
        elif (remedy := findings.remedy(ruling)) and ruling in report.failing:
            lines += [f"Remedy: {prose(remedy)}", ""]
        if _size(lines) + _MARKUP > room:
            break
        sections.append(lines)
        room -= _size(lines) + _MARKUP
    omitted = 0
    for number, (ruling, lines) in enumerate(zip(report.rulings, sections, strict=False), 1):
        share = room if number == len(sections) else room // 2
        changes = findings.changes_in_full(ruling, report)
        rows = [] if ruling.is_quiet else _changes(ruling, changes, report, share)
        room, omitted = room - _size(rows), omitted + len(changes) - len(rows)
        if rows:
            runs = (len(run) for row in rows for run in re.findall(r"`+", row))
            fence = "`" * max(3, 1 + max(runs, default=0))
            if left := len(changes) - len(rows):
                rows.append(f"... and {left:,} more")
            lines += [f"{fence}text", *rows, fence, ""]
    left_out = {
        "gap": len(report.gaps[14:]),
        "finding": len(report.rulings) - len(sections),
        "change": omitted,
        "note": len(notes(report)[5:]),
    }
    if said := ", ".join(counted(count, noun) for noun, count in left_out.items() if count):
        bottom.append(
            f"- **Left out to fit a comment:** {said}. `offscope diff --all` lists everything."
        )
    if sections or bottom:
        title = (
            counted(len(report.rulings), "finding") + " in full" if sections else "What was checked"
        )
        yield from (f"<details><summary>{title}</summary>", "")
        yield from (line for lines in sections for line in lines)
        yield from (*bottom, "", "</details>")


def _changes(
    ruling: Ruling, changes: list[tuple[Hit, str]], report: Report, room: int
) -> list[str]:
    rows, names = [], findings.file_names(report)
    if report.packages:
        names = short_names(hit.file for hit, _ in changes)
    for hit, where in changes:
        text = findings.line(ruling, hit, _NAME)
        if findings.needs_file_name(ruling, hit, report):
            text = f"{names[hit.file]}: {text}"
        if where:
            text += f"   in {where}"
        row = re.sub(r"`{9,}", "`" * 8, printable(text[: 4 * _NAME]))
        if (room := room - _size([row])) < 0:
            break
        rows.append(row)
    return rows
