"""The report for a terminal: the verdict, then the causes, worst first."""

from collections import Counter
from collections.abc import Iterable, Iterator

from offscope.diff.report import Report
from offscope.diff.rule import Rank, Ruling
from offscope.names.cells import cell_width
from offscope.names.text import counted, printable
from offscope.views.reports.style import Style
from offscope.views.wording import findings, verdict
from offscope.views.wording.files import inner_path
from offscope.views.wording.notes import notes
from offscope.views.wording.summary import LABEL, Question, Room, summary

SCREEN = 30  # lines, unless everything is asked for
_COUNTED_AS = {
    "breaking": "more breaking finding",
    "warning": "more warning",
    "accepted": "accepted finding",
}
_ALSO_LINES = 3
_LEAST_FOR_FINDINGS = 10  # lines
_SHORTENED = "This is shortened to fit a screen. --all shows the whole summary and any notes."
_ALWAYS_DETAILED = 3  # findings
_INDENT = " " * 10
_DETAIL_INDENT = " " * 12


def render(report: Report, style: Style) -> str:
    title, outcome = style.cut(verdict.title(report)), verdict.outcome(report)
    painted = style.paint(outcome, report.outcome)
    if (space := style.width - cell_width(title) - len(outcome)) >= 2:
        top = [style.paint(title, "bold") + " " * space + painted]
    else:
        top = [painted, style.paint(title, "bold")]
    answers = summary(report, Room(style.width - LABEL))
    gaps, bottom = list(_gaps(report, style)), list(_bottom(report, style))
    room = SCREEN - len(top) - len(gaps) - 2
    if not style.everything and report.rulings:
        # A long summary must leave room for the findings, which matter more.
        most = room - min(_LEAST_FOR_FINDINGS, 3 * len(report.rulings) + 2)
        if len(_summary(answers, style)) + len(bottom) > most:
            bottom = [_SHORTENED, *_limits(report, style)]
            answers = _shortened(answers, style, most - len(bottom))
    lines = _summary(answers, style)
    top += lines
    body = _body(report, style, room - len(lines) - len(bottom))
    blocks = (
        top,
        _each_package(report, style),
        gaps + body,
        [style.paint(line, "dim") for line in bottom],
    )
    return "\n\n".join("\n".join(block) for block in blocks if block) + "\n"


def _summary(answers: dict[Question, list[str]], style: Style) -> list[str]:
    lines = []
    for question, texts in answers.items():
        first, *rest = (line for text in texts for line in style.wrapped(text, " " * LABEL))
        lines += [style.paint(question.value, "bold") + first[len(question.value) :], *rest]
    return lines


def _shortened(
    answers: dict[Question, list[str]], style: Style, most: int
) -> dict[Question, list[str]]:
    """The longest answers lose their ends. Each keeps its first two parts, which say what it rests on."""
    kept = dict(answers)
    while len(_summary(kept, style)) > most:
        heights = {q: len(_summary({q: kept[q]}, style)) for q in kept if len(kept[q]) > 2}
        if not heights:
            break
        longest = max(heights, key=heights.__getitem__)
        kept[longest] = kept[longest][:-1]
    return kept


def _body(report: Report, style: Style, room: int) -> list[str]:
    if report.environment:
        from offscope.views.reports import environment

        return environment.body(report, style, room)
    if style.everything:
        return in_full(report.rulings, report, style)
    return _first_screen(report, style, room)


def _each_package(report: Report, style: Style) -> list[str]:
    if not (style.everything and report.packages):
        return []
    from offscope.views.wording import release

    return [_INDENT + printable(release.line(own, report)) for own in report.package_outcomes]


def _gaps(report: Report, style: Style) -> Iterator[str]:
    texts = verdict.gap_texts(report)
    shown = texts if style.everything else texts[:4]
    for text in shown:
        first, *rest = style.wrapped(text, _INDENT)
        yield from (style.paint("gap", "gap") + first[3:], *rest)
    if len(shown) < len(texts):
        yield f"{_INDENT}and {counted(len(texts) - len(shown), 'more gap')}; --all lists them"


def _bottom(report: Report, style: Style) -> Iterator[str]:
    every = notes(report)
    shown = every if style.everything else every[:2]
    for note in shown:
        yield from style.wrapped(f"Note: {note}")
    if hidden := len(every) - len(shown):
        yield f"{counted(hidden, 'more note')}; --all shows {'it' if hidden == 1 else 'them'}."
    if style.everything and not report.new.single:
        yield from map(printable, dict.fromkeys(_pairings(report)))
    yield from _limits(report, style)


def _limits(report: Report, style: Style) -> list[str]:
    return [line for limit in verdict.limits(report) for line in style.wrapped(limit)]


def _pairings(report: Report) -> Iterator[str]:
    """In a set each is said once, and the rows say which packages were paired."""
    for pair in report.pairs:
        old, new = inner_path(pair.old.path), inner_path(pair.new.path)
        if pair.by.value and not (report.packages and old == new):
            yield f"Paired {old} with {new}: {pair.by.value}."


def heading(ruling: Ruling, report: Report, style: Style) -> list[str]:
    lead = style.paint(ruling.level, ruling.level) + _INDENT[len(ruling.level) :]
    message, rule_id = printable(findings.heading(ruling, report)), ruling.rule.id
    if (space := style.width - len(_INDENT) - cell_width(message) - len(rule_id)) >= 2:
        return [lead + message + " " * space + style.paint(rule_id, "dim")]
    first, *rest = style.wrapped(f"{message}  ({rule_id})", _INDENT)
    return [lead + first.lstrip(), *(rest if style.everything else rest[:1])]


def in_full(rulings: Iterable[Ruling], report: Report, style: Style) -> list[str]:
    lines = []
    for ruling in rulings:
        lines += heading(ruling, report, style)
        file, packages = None, ""
        for hit, where in findings.changes_in_full(ruling, report):
            indent = _DETAIL_INDENT
            if where != packages:
                file, packages = None, where
                lines += style.wrapped(f"In {where}:", _INDENT)
            if findings.needs_file_name(ruling, hit, report):
                if hit.file != file:
                    file = hit.file
                    lines.append(_INDENT + printable(file))
                indent += "  "
            lines.append(indent + printable(findings.line(ruling, hit)))
        if ruling.accepted:
            lines += style.wrapped(f"Reason: {ruling.accepted}", _INDENT)
        elif remedy := findings.remedy(ruling):
            lines += style.wrapped(f"Remedy: {remedy}", _INDENT)
    return lines


class _Block:
    """A finding on the first screen, and how many of its folded lines there is room for."""

    def __init__(self, ruling: Ruling, report: Report, style: Style) -> None:
        self.ruling, self.heading = ruling, heading(ruling, report, style)
        if ruling.accepted is None:
            width = style.width - len(_DETAIL_INDENT)
            self.details = findings.folded(ruling, ruling.hits, width, report)
        else:
            self.details = [f"because: {ruling.accepted}"]
        self.allowed = min(len(self.details), 4 if findings.look(ruling).line_each else 1)

    @property
    def height(self) -> int:
        return len(self.heading) + self.allowed

    def lines(self, style: Style) -> list[str]:
        shown = self.details[: self.allowed]
        if findings.look(self.ruling).line_each and 1 < len(shown) < len(self.details):
            shown[-1] = f"and {len(self.details) - len(shown) + 1:,} more"
        return self.heading + [
            _DETAIL_INDENT + style.cut(line, len(_DETAIL_INDENT)) for line in shown
        ]


def _first_screen(report: Report, style: Style, room: int) -> list[str]:
    unsaid = [ruling for ruling in report.rulings if ruling not in report.repeats]
    rulings = [ruling for ruling in unsaid if not ruling.is_quiet or ruling in report.failing]
    worthy = [r for r in rulings if r.cause.rank < Rank.ASIDE or _is_serious(r)]
    blocks = [_Block(ruling, report, style) for ruling in (worthy or rulings)[:SCREEN]]
    remedy = []
    if report.worst and (advice := findings.remedy(report.worst)):
        remedy = style.wrapped(f"Remedy: {advice}", _DETAIL_INDENT)
    also_lines = _fit(blocks, room - len(remedy) - 1, len(report.rulings))
    body = []
    for block in blocks:
        body += block.lines(style)
        if block is blocks[0]:
            body += remedy
    shown = {block.ruling for block in blocks}
    left = [ruling for ruling in report.rulings if ruling not in shown]
    also = _also(left, report, style, also_lines)
    is_cut = any(block.allowed < len(block.details) for block in blocks)
    if also or is_cut or any(len(ruling.hits) > 4 for ruling in rulings):
        advice = "--all lists every change; `offscope explain RULE` says why it matters"
        also.append(style.paint(advice, "dim"))
    return body + also


def _is_serious(ruling: Ruling) -> bool:
    return ruling.level in ("breaking", "warning")


def _fit(blocks: list[_Block], room: int, findings: int) -> int:
    """Drops what says least until the blocks fit. Returns the lines for the findings without one."""

    def spare(also: int) -> int:
        return room - sum(block.height for block in blocks) - min(also, findings - len(blocks))

    def widen(most: int, also: int) -> None:
        for block in blocks:
            wanted = min(len(block.details), most) - block.allowed
            block.allowed += max(min(wanted, spare(also)), 0)

    while spare(_ALSO_LINES) < 0 and len(blocks) > 1 and not _is_serious(blocks[-1].ruling):
        blocks.pop()
    # The heading of one more serious finding says more than the details of a late one.
    for block in reversed(blocks[_ALWAYS_DETAILED:]):
        if spare(1) < 0:
            block.allowed = 0
    while spare(1) < 0 and len(blocks) > 1 and blocks[-1].ruling.level != "breaking":
        blocks.pop()
    for block in reversed(blocks):
        if spare(1) < 0:
            block.allowed = min(block.allowed, 1 if block is blocks[0] else 0)
    while spare(1) < 0 and len(blocks) > 1:
        blocks.pop()
    widen(1, also=1)
    also = max(min(spare(0), _ALSO_LINES), 1)
    # What is left goes round twice, so that one long finding does not take it all.
    widen(3, also)
    widen(8, also)
    return also


def _also(rulings: list[Ruling], report: Report, style: Style, room: int) -> list[str]:
    """The findings that got no place of their own. Those that are no information are only counted."""
    repeats = [ruling for ruling in rulings if ruling in report.repeats]
    rulings = [ruling for ruling in rulings if ruling not in repeats]
    levels = Counter(ruling.level for ruling in rulings if ruling.level != "info")
    counts = [counted(count, _COUNTED_AS[level]) for level, count in levels.items()]
    counts += [findings.repeated(repeats)] if repeats else []
    information = [ruling for ruling in rulings if ruling.level == "info"]
    others = [ruling for ruling in information if not ruling.is_quiet]
    for count in range(min(len(others), SCREEN), -1, -1):
        said = counts + [findings.heading(ruling, report) for ruling in others[:count]]
        # With these, the findings on the screen add up to those of the verdict.
        if count < len(information):
            said.append(counted(len(information) - count, "minor finding"))
        lines = style.wrapped("; ".join(said), _INDENT)
        if len(lines) <= room:
            break
    return [style.paint("also", "dim") + lines[0][4:], *lines[1:]] if lines else []
