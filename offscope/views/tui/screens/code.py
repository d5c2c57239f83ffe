"""A kernel's code: one listing, or two side by side."""

from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from offscope.diff.report import Report
from offscope.diff.tables.device_code import Placed
from offscope.diff.tables.row import Row
from offscope.kernels.kernel_view import KernelView, view_of
from offscope.names.cxx import shortened
from offscope.names.demangle import readable_kernel
from offscope.names.text import printable
from offscope.views.sheets.pairs import compared, run_together
from offscope.views.sheets.sheet import Line
from offscope.views.tui.background import in_thread
from offscope.views.tui.screens.reading import ReadingScreen
from offscope.views.tui.session import Session
from offscope.views.tui.widgets.code_lines import CodeLines
from offscope.views.tui.widgets.lines import Banner, KeyBar, KeyHint
from offscope.views.wording import code_words


class CodeScreen(ReadingScreen):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("tab", "target(1)", priority=True),
        Binding("shift+tab", "target(-1)", priority=True),
    ]

    def __init__(
        self, file: str, rows: list[Row[Placed]], at: int, session: Session, paired: bool
    ) -> None:
        """`rows` are one kernel's, for each target."""
        super().__init__()
        self._file, self._rows, self._at = file, rows, at
        self._session, self._paired = session, paired
        self.view = self.code = CodeLines()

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
        sides = ", {} beside {}".format(*self._session.side_words) if row.old and row.new else ""
        title = f"{row.item.image.target}{place} in {self._file}{sides}"
        self.code.border_title = Text(printable(title))
        self.code.show([], False)
        self.code.note("")
        self._say(row, [[("Disassembling…", "dim")]])
        view = await in_thread(lambda: view_of(self._file, row, self._session.store))
        self._say(row, self._about(view))
        self.code.show(view.lines, bool(row.old and row.new))
        self.offer_keys()

    def _say(self, row: Row[Placed], lines: list[Line]) -> None:
        name = shortened(readable_kernel(row.item.kernel.name), self.app.size.width - 2)
        self.query_one(Banner).show([[(name, "bold")], *lines])

    def _about(self, view: KernelView) -> list[Line]:
        role = "changed" if code_words.grade_of(view.row) else "info"
        first: Line = [(f"{code_words.verdict(view.row)}   ", role)] if self._paired else []
        facts = code_words.facts(view)
        first += run_together([compared(label, own[0], own[-1]) for label, own in facts])
        remark = code_words.remark(view)
        return [first, [(remark, "warning")]] if remark else [first]

    def own_keys(self) -> list[KeyHint]:
        targets = [("Tab", "Next target", "screen.target(1)")] if len(self._rows) > 1 else []
        return [*targets, ("←→", "Scroll", "")]
