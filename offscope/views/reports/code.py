"""The report of `offscope code`."""

from collections.abc import Iterator
from itertools import groupby, zip_longest

from offscope.diff.tables.device_code import Placed
from offscope.diff.tables.row import Row
from offscope.grouping import grouped
from offscope.kernels.alignment import LinePair, Token
from offscope.kernels.kernel_view import KernelView
from offscope.names.cells import cell_width
from offscope.names.cxx import shortened
from offscope.names.demangle import readable_kernel
from offscope.names.text import counted, listed, printable
from offscope.views.reports.style import Style
from offscope.views.wording import code_words

_CONTEXT = 3  # equal lines around a change
_ROWS = 12


def listing(view: KernelView, paired: bool, style: Style) -> str:
    row = view.row
    names = dict.fromkeys(readable_kernel(p.kernel.name) for p in (row.old, row.new) if p)
    state = f": {code_words.verdict(row)}" if paired else ""
    lines = [
        style.paint(printable(" -> ".join(names)), "bold"),
        printable(f"{row.item.image.target} in {view.file}{state}"),
        "; ".join(f"{k} {' -> '.join(dict.fromkeys(v))}" for k, v in code_words.facts(view)),
        *style.wrapped(code_words.remark(view)),
    ]
    if row.old and row.new:
        lines += _side_by_side(view.lines, style)
    else:
        lines += (_alone(line, style) for line in view.lines)
    return "\n".join(line.rstrip() for line in lines if line) + "\n"


def _text(tokens: list[Token] | None) -> str:
    return printable(code_words.plain(tokens))


def _alone(line: LinePair, style: Style) -> str:
    if line.is_heading:
        return "\n" + style.paint(f"{readable_kernel(_text(line.new))}:", "bold")
    return f"    {_text(line.new)}"


def _side_by_side(lines: list[LinePair], style: Style) -> Iterator[str]:
    changed = [at for at, line in enumerate(lines) if line.mark != " "]
    near = {at + step for at in changed for step in range(-_CONTEXT, _CONTEXT + 1)}
    if not changed and not style.everything:
        return
    width = (style.width - 5) // 2

    def is_shown(at: int) -> bool:
        return style.everything or at in near or lines[at].is_heading

    for shown, run in groupby(range(len(lines)), is_shown):
        members = [lines[at] for at in run]
        if not shown and len(members) > 1:
            yield style.paint(f"  ... {len(members):,} equal lines", "dim")
            continue
        for line in members:
            if line.is_heading:
                names = dict.fromkeys(readable_kernel(_text(s)) for s in (line.old, line.new) if s)
                heading = style.cut(f"{' -> '.join(names)}:", 2)
                yield f"\n{line.mark} {style.paint(heading, 'bold')}"
                continue
            old = _half(line.old, width, "failed", style)
            new = _half(line.new, width, "passed", style)
            for left, right in zip_longest(old, new, fillvalue=" " * width):
                yield f"{line.mark} {left} | {right}"


def _half(tokens: list[Token] | None, width: int, colour: str, style: Style) -> list[str]:
    """Wrapped, never cut, since what differs may be at the end."""
    letters = [
        (letter, token.differs) for token in tokens or () for letter in printable(token.text)
    ]
    pieces: list[list[tuple[str, bool]]] = []
    used = width
    for letter, differs in letters:
        cells = cell_width(letter)
        if used + cells > width:
            pieces.append([])
            used = 0
        pieces[-1].append((letter, differs))
        used += cells
    rows = []
    for piece in pieces:
        row = ""
        for differs, run in groupby(piece, lambda letter: letter[1]):
            text = "".join(letter for letter, _ in run)
            row += style.paint(text, colour) if differs else text
        rows.append(row + " " * (width - cell_width("".join(letter for letter, _ in piece))))
    return rows


def unlisted(rows: list[tuple[str, Row[Placed]]], paired: bool, style: Style) -> str:
    """A line for each kernel and verdict, with its targets."""

    def key(item: tuple[str, Row[Placed]]) -> tuple[str, str]:
        return item[1].item.kernel.name, code_words.verdict(item[1]) if paired else ""

    lines = []
    groups = list(grouped(rows, key).items())
    for (name, state), members in groups if style.everything else groups[:_ROWS]:
        targets = list(dict.fromkeys(row.item.image.target for _, row in members))
        text = shortened(readable_kernel(name), style.width // 2)
        cells = (f"  {text}", state, f"[{listed(targets)}]")
        lines.append(style.cut("   ".join(filter(None, cells))))
    if len(lines) < len(groups):
        lines.append(f"  and {counted(len(groups) - len(lines), 'more line')}")
    head = "Not listed (--kernel and --target narrow it down, and --all lists every one):"
    return "\n".join([style.paint(head, "dim"), *lines]) + "\n"
