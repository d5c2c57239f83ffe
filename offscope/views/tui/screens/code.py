"""A kernel's code: one listing, or two side by side."""

from collections.abc import Callable
from typing import ClassVar

from rich.segment import Segment
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.geometry import Size
from textual.screen import ModalScreen
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.widgets import Input

from offscope.diff.report import Report
from offscope.diff.tables.device_code import Placed
from offscope.diff.tables.row import Row
from offscope.kernels.alignment import LinePair, Token
from offscope.kernels.kernel_view import KernelView, view_of
from offscope.names.cxx import shortened
from offscope.names.demangle import readable_kernel
from offscope.names.text import printable
from offscope.parsers.store import Store
from offscope.views.sheets.pairs import compared
from offscope.views.sheets.sheet import MARK_ROLES, Line
from offscope.views.tui.background import in_thread
from offscope.views.tui.widgets.lines import Banner, KeyBar
from offscope.views.tui.widgets.roles import Painted
from offscope.views.wording import code_words

_STEP = 8  # columns


class CodeLines(ScrollView, Painted, can_focus=True):
    COMPONENT_CLASSES: ClassVar[set[str]] = Painted.COMPONENT_CLASSES
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("down,j", "move(1)"),
        Binding("up,k", "move(-1)"),
        Binding("pagedown,space", "page(1)"),
        Binding("pageup", "page(-1)"),
        Binding("home,g", "page(-1000000)"),
        Binding("end,G", "page(1000000)"),
        Binding("right,l", "shift(1)"),
        Binding("left,h", "shift(-1)"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.lines: list[LinePair] = []
        self.paired, self.sought = False, ""
        self.cursor = self._shift = 0

    def show(self, lines: list[LinePair], paired: bool) -> None:
        self.lines, self.paired, self._shift = lines, paired, 0
        self.virtual_size = Size(0, len(lines))
        self.place(0)

    def place(self, index: int, centre: bool = False) -> None:
        self.cursor = max(min(index, len(self.lines) - 1), 0)
        height, top = self.size.height, int(self.scroll_y)
        if not top <= self.cursor < top + height:
            above = 0 if self.cursor < top else height - 1
            if centre:
                above = height // 3
            self.scroll_to(y=self.cursor - above, animate=False, immediate=True, force=True)
        changed = sum(line.mark != " " for line in self.lines)
        differ = f"{changed:,} differ  " if self.paired else ""
        self.border_subtitle = (
            f"{differ}line {self.cursor + 1:,} of {len(self.lines):,}" if self.lines else ""
        )
        self.refresh()

    def action_move(self, step: int) -> None:
        self.place(self.cursor + step)

    def action_page(self, step: int) -> None:
        self.place(self.cursor + step * self.size.height)

    def action_shift(self, step: int) -> None:
        self._shift = max(self._shift + step * _STEP, 0)
        self.refresh()

    def seek(self, wanted: Callable[[int], bool], step: int, start: int) -> bool:
        """To the next such line, going round the end."""
        order = ((start + step * n) % len(self.lines) for n in range(len(self.lines)))
        if (found := next(filter(wanted, order), None)) is not None:
            self.place(found, centre=True)
        return found is not None

    def starts_change(self, index: int) -> bool:
        return self.lines[index].mark != " " and (not index or self.lines[index - 1].mark == " ")

    def holds_sought(self, index: int) -> bool:
        line = self.lines[index]
        return any(
            self.sought.lower() in code_words.plain(side).lower() for side in (line.old, line.new)
        )

    def _half(self, line: LinePair, tokens: list[Token] | None, role: str, width: int) -> Text:
        if line.is_heading:
            text = self.text(
                [(shortened(readable_kernel(code_words.plain(tokens)), width), "bold")]
            )
        else:
            # A line that is all new needs no marks inside.
            marked = role if len(tokens or ()) == 1 else "differs"
            text = self.text([(t.text, marked if t.differs else "") for t in tokens or ()])
            text = Text(" ") + text[self._shift :]
        if self.sought:
            text.highlight_words([self.sought], self.role("hit"), case_sensitive=False)
        text.truncate(width, overflow="ellipsis", pad=True)
        return text

    def render_line(self, y: int) -> Strip:
        index, width = int(self.scroll_y) + y, self.scrollable_content_region.width
        if index >= len(self.lines):
            return Strip.blank(width, self.rich_style)
        line = self.lines[index]
        text = self.text([(line.mark, MARK_ROLES[line.mark])])
        half = max((width - 2) // 2, 1) if self.paired else width - 1
        if self.paired:
            text += self._half(line, line.old, "removed", half) + self.text([("│", "rule")])
        text += self._half(line, line.new, "added", half)
        base = self.rich_style + self.role("cursor" if index == self.cursor else "")
        segments = Segment.apply_style(text.render(self.app.console), base)
        return Strip(segments).adjust_cell_length(width, base)


class CodeScreen(ModalScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "back"),
        Binding("q", "dismiss"),
        Binding("n", "next(1)"),
        Binding("N", "next(-1)"),
        Binding("slash", "search"),
        Binding("tab", "target(1)", priority=True),
        Binding("shift+tab", "target(-1)", priority=True),
    ]

    def __init__(
        self, file: str, rows: list[Row[Placed]], at: int, store: Store, paired: bool
    ) -> None:
        """`rows` are one kernel's, for each target."""
        super().__init__()
        self._file, self._rows, self._at, self._store, self._paired = file, rows, at, store, paired
        self.code = CodeLines()

    def compose(self) -> ComposeResult:
        yield Banner()
        yield self.code
        yield KeyBar()

    def on_mount(self) -> None:
        self.action_target(0)

    async def follow(self, report: Report) -> None:
        """Shows the same kernel and target, after the inputs were read again."""
        pair, shown = report.by_path.get(self._file), self._rows[self._at]
        if not pair or not (rows := await in_thread(lambda: pair.device.rows_like(shown))):
            self.dismiss()
            return
        same = (n for n, row in enumerate(rows) if row.item.image.target == shown.item.image.target)
        self._rows, self._at = rows, next(same, 0)
        self.action_target(0)

    def action_target(self, step: int) -> None:
        self._at = (self._at + step) % len(self._rows)
        self.run_worker(self._load(self._rows[self._at]), exclusive=True)

    async def _load(self, row: Row[Placed]) -> None:
        place = f" ({self._at + 1} of {len(self._rows)})" if len(self._rows) > 1 else ""
        self.code.border_title = Text(printable(f"{row.item.image.target}{place}  {self._file}"))
        self.code.show([], False)
        self._say(row, [[("Disassembling…", "dim")]])
        view = await in_thread(lambda: view_of(self._file, row, self._store))
        self._say(row, self._about(view))
        self.code.show(view.lines, bool(row.old and row.new))
        self.code.seek(self.code.starts_change, 1, 0)
        self._offer_keys()

    def _say(self, row: Row[Placed], lines: list[Line]) -> None:
        name = shortened(readable_kernel(row.item.kernel.name), self.app.size.width - 2)
        self.query_one(Banner).show([[(name, "bold")], *lines])

    def _about(self, view: KernelView) -> list[Line]:
        role = "changed" if code_words.grade_of(view.row) else "info"
        first: Line = [(f"{code_words.verdict(view.row)}   ", role)] if self._paired else []
        for label, values in code_words.facts(view):
            first += [*compared(label, values[0], values[-1]), ("   ", "")]
        remark = code_words.remark(view)
        return [first, [(remark, "warning")]] if remark else [first]

    def _offer_keys(self) -> None:
        keys = [("Esc", "Back", "screen.back"), ("/", "Search", "screen.search")]
        if self.code.sought or self.code.paired:
            label = "Next match" if self.code.sought else "Next change"
            keys.append(("n N", label, "screen.next(1)"))
        if len(self._rows) > 1:
            keys.append(("Tab", "Next target", "screen.target(1)"))
        keys += [("←→", "Scroll", ""), ("q", "Close", "screen.dismiss")]
        self.query_one(KeyBar).offer(keys)

    def action_next(self, step: int) -> None:
        wanted = self.code.holds_sought if self.code.sought else self.code.starts_change
        self.code.seek(wanted, step, self.code.cursor + step)

    async def action_search(self) -> None:
        if not self.query(Input):
            field = Input(self.code.sought, placeholder="Search", compact=True, id="filter")
            await self.mount(field, before=self.query_one(KeyBar))
            self.set_focus(field)

    def on_input_changed(self, event: Input.Changed) -> None:
        self.code.sought = event.value
        if event.value and not self.code.seek(self.code.holds_sought, 1, self.code.cursor):
            self.code.border_subtitle = "no match"
        self.code.refresh()
        self._offer_keys()

    async def on_input_submitted(self) -> None:
        self.set_focus(self.code)
        await self.query(Input).remove()

    async def action_back(self) -> None:
        if not (self.code.sought or self.query(Input)):
            self.dismiss()
            return
        await self.on_input_submitted()
        self.code.sought = ""
        self.code.place(self.code.cursor)
        self._offer_keys()
