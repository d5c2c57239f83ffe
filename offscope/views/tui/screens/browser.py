"""The main screen: loading, the tabs, and moving between their rows."""

from __future__ import annotations

from collections.abc import Callable
from itertools import islice
from pathlib import PurePath
from typing import TYPE_CHECKING, Any, ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.screen import Screen
from textual.widgets import Input

from offscope.names.text import path_text, printable
from offscope.views.sheets.sheet import Line, Scope, SheetRow
from offscope.views.tui import hints, keys, query, watch
from offscope.views.tui.background import collect_garbage, in_thread
from offscope.views.tui.listing import Group, Listing
from offscope.views.tui.session import Cancelled, Session
from offscope.views.tui.watch import Watch
from offscope.views.tui.widgets.lines import Banner, KeyBar, Lines, TabBar, TitleBar
from offscope.views.tui.widgets.table import Table

if TYPE_CHECKING:
    from textual.widgets import Tree

    from offscope.diff.report import Report
    from offscope.views.tui.catalog import Catalog
    from offscope.views.tui.widgets.file_tree import FileTree, Place

_TREE_FROM = 140  # columns


class Browser(Screen[None]):
    AUTO_FOCUS = "Table"
    BINDINGS: ClassVar[list[BindingType]] = [
        *(Binding(command.keys, command.action) for command in keys.ALL),
        *(Binding(key, f"tab({number})") for number, key in enumerate(keys.TAB_KEYS)),
        Binding("down", "move(1)"),
        Binding("up", "move(-1)"),
    ]

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.catalog: Catalog | None = None
        self.table = Table()
        self._tab, self._scope = keys.TABS[0], Scope()
        self._listings: dict[tuple[str, Scope], Listing] = {}
        self._history: list[Listing] = []
        self._tree: FileTree | None = None
        self._tree_wanted: bool | None = None
        self._load_number = 0
        self._progress: str | None = None
        self._watch: Watch | None = None

    def compose(self) -> ComposeResult:
        yield TitleBar([[(" offscope", "key")], []])
        yield TabBar()
        with Horizontal(id="body"), Vertical(id="pane"):
            yield Banner()
            yield self.table
            yield Lines(id="message")
        yield Lines(id="details")
        yield KeyBar(*hints.NOTHING)

    def on_mount(self) -> None:
        self.set_interval(0.2, self._show_progress)
        self.set_interval(watch.SECONDS, self.look_for_a_rebuild)
        self._say(
            "Reading…" if self.session.sides else "Nothing is open.",
            "" if self.session.sides else "o opens a file or folder.",
        )

    # Loading

    def load(self, keep_place: bool = False) -> None:
        self._load_number += 1
        self.run_worker(self._load(self._load_number, keep_place), group="load", exclusive=True)

    async def _load(self, number: int, keep_place: bool) -> None:
        def progress(text: str) -> None:
            if number != self._load_number:
                raise Cancelled
            self._progress = text

        def work() -> Catalog | str:
            from offscope.diff.policy_file import PolicyError
            from offscope.views.tui.catalog import Catalog

            if number > 1:
                collect_garbage()
            self._watch = Watch(self.session.paths)
            try:
                return Catalog(self.session.load(progress))
            except PolicyError as error:
                return str(error)

        self.workers.cancel_group(self, "rows")
        before = self.table.listing if keep_place and not self._history else None
        self.catalog, self._listings, self._history, self._scope, self._progress = (
            None,
            {},
            [],
            Scope(),
            "",
        )
        names = " → ".join(
            path_text(PurePath(source.member or source.path).name) for source in self.session.sides
        )
        self.query_one(TitleBar).show([[(" offscope  ", "key"), (names, "bold")], []])
        self._show_progress()
        loaded = await in_thread(work)
        self._progress = None
        if isinstance(loaded, str):
            self._say(
                "The policy file cannot be read",
                loaded,
                "Mend it, then r reads it again.",
                role="breaking",
            )
            return
        await self._show_report(loaded, self._tab if keep_place else None, before)

    def look_for_a_rebuild(self) -> None:
        if self._watch and not any(w.group == "load" and not w.is_finished for w in self.workers):
            self.run_worker(self._follow(self._watch), group="load")

    async def _follow(self, seen: Watch) -> None:
        """What is on screen stays in use until the new files have been read, and are whole."""
        if not (changed := await in_thread(seen.settled_changes)):
            return
        from offscope.diff.policy_file import PolicyError
        from offscope.views.tui.catalog import Catalog

        self.session.forget(changed)
        names = printable(", ".join(path_text(PurePath(path).name) for path in changed))
        self.notify(f"{names} changed. Reading…", markup=False, timeout=2)
        try:
            report = await in_thread(lambda: self.session.load(lambda _: None))
        except PolicyError as error:
            self.notify(printable(str(error)), severity="error", markup=False)
            return
        if self.catalog and _damage(report) > _damage(self.catalog.report):
            self.notify(f"{names} is not whole yet. r shows it as it is.", markup=False)
            return
        before = self._history[0] if self._history else self.table.listing
        self._listings = {}
        await self._show_report(Catalog(report), self._tab if self.catalog else None, before)

    async def _show_report(self, loaded: Catalog, tab: str | None, like: Listing | None) -> None:
        from offscope.views import wording
        from offscope.views.sheets.catalog import first_title

        report = loaded.report
        verdict: Line = [(f"{wording.verdict(report)} ", report.outcome)]
        title = wording.title(report).replace(" -> ", " → ")
        self.query_one(TitleBar).show([[(" offscope  ", "key"), (title, "bold")], verdict])
        if not all(build.readable for build in report.analysis.builds):
            reasons = list(dict.fromkeys(wording.gap_text(gap, report) for gap in report.gaps))
            self._say(
                "This cannot be read",
                *reasons[:4],
                "o opens something else; r tries again.",
                role="breaking",
            )
            return
        self.catalog, self.table.paired = loaded, bool(report.analysis.old)
        self._open_tab(tab or first_title(report), like)
        if self._tree:
            self._tree.fill(report)
        await self._place_tree()

    def _show_progress(self) -> None:
        if self._progress is not None:
            self._say("Reading…", self._progress[-self.size.width + 8 :], "q quits.")

    def _say(self, headline: str, *more: str, role: str = "bold") -> None:
        """A message in place of the table."""
        self.table.show(None)
        self._show_message([[(headline, role)], [], *([(line, "")] for line in more)])
        self.query_one("#pane").border_title = self.query_one("#pane").border_subtitle = ""
        self.query_one(Banner).show([])
        self.query_one("#details", Lines).show([], layout=False)
        self._offer_keys()

    def _show_message(self, lines: list[Line]) -> None:
        self.query_one("#message", Lines).show(lines)
        self.query_one("#pane").set_class(bool(lines), "message")

    # Showing rows

    def _open_tab(self, tab: str, like: Listing | None = None) -> None:
        if not (catalog := self.catalog):
            return
        self._tab, self._history, key = tab, [], (tab, self._scope)
        self.query_one(TabBar).choose(tab)
        if key in self._listings:
            self.workers.cancel_group(self, "rows")
            self._show(self._listings[key])
            return
        listings = self._listings

        def make() -> Listing:
            listings[key] = listing = catalog.listing(*key)
            if like:
                listing.take_after(like)
            return listing

        self.table.show(None)
        self._prepare(make)

    def _prepare(self, make: Callable[[], Listing]) -> None:
        """Rows are made off the event loop: there can be 65,000 to demangle."""

        async def work() -> None:
            waiting = self.set_timer(0.15, lambda: self._say("Arranging the rows…"))
            try:
                listing = await in_thread(make)
            finally:
                waiting.stop()
            self._show(listing)
            await in_thread(listing.prepare)

        self.run_worker(work(), group="rows", exclusive=True)

    def _show(self, listing: Listing) -> None:
        self.query_one(TabBar).choose(listing.tab)
        self.query_one(Banner).show(listing.sheet.banner())
        self.query_one("#pane").border_title = Text(printable(listing.title()))
        self._show_message(
            []
            if listing.entries
            else [
                [(line, "dim" if n else "")]
                for n, line in enumerate(listing.why_empty().split("\n"))
            ]
        )
        self.table.show(listing)

    @property
    def row(self) -> SheetRow[Any] | None:
        current = self.table.listing and self.table.listing.current
        return current if isinstance(current, SheetRow) else None

    def on_table_moved(self) -> None:
        listing, row = self.table.listing, self.row
        if not listing:
            return
        # A name of thousands of characters would push all else out; `i` shows it whole.
        lines = islice(listing.sheet.details(row), 8) if row else ()
        most = self.size.width * (1 if self.size.height < 32 else 2) - 8
        clipped = (
            [(t if len(t) <= most or r != "bold" else f"{t[: most - 1]}…", r) for t, r in line]
            for line in lines
        )
        self.query_one("#details", Lines).show(
            ([(t[:1000], r) for t, r in line] for line in clipped), layout=False
        )
        position = (
            f"{listing.cursor + 1:,}/{len(listing.entries):,}"
            if listing.entries and listing.sheet.noun != "finding"
            else ""
        )
        self.query_one("#pane").border_subtitle = position
        self._offer_keys()

    def on_descendant_focus(self) -> None:
        self._offer_keys()

    def _offer_keys(self) -> None:
        if isinstance(self.focused, Input):
            offered = hints.FILTER
        elif self._tree and self.focused is self._tree:
            offered = hints.TREE
        else:
            offered = hints.for_table(self.table, bool(self._history or self._scope.label))
        self.query_one(KeyBar).offer(offered)

    # Moving

    def action_tab(self, number: int) -> None:
        self._open_tab(keys.TABS[number])

    def action_step_tab(self, step: int) -> None:
        self.action_tab((keys.TABS.index(self.query_one(TabBar).chosen) + step) % len(keys.TABS))

    def action_matrix(self) -> None:
        self._open_tab(
            {"Options": "Option matrix", "Option matrix": "Options", "Matrix": "Kernels"}.get(
                self._tab, "Matrix"
            )
        )

    def action_move(self, step: int) -> None:
        self.table.action_move(step)

    def action_next_change(self, step: int) -> None:
        if self.table.listing and (index := self.table.listing.next_change(step)) is not None:
            self.table.place(index)

    async def on_table_chosen(self) -> None:
        listing, row, catalog = self.table.listing, self.row, self.catalog
        if not listing or not catalog:
            return
        if isinstance(listing.current, Group):
            listing.fold(listing.current)
            self._show(listing)
        elif row and (jump := listing.sheet.jump(row)):
            self._history.append(listing)
            self.table.show(None)
            self._prepare(lambda: catalog.follow(jump))
        elif row:
            await self.run_action(
                {"Bytes": "bytes", "Code": "code"}.get(listing.sheet.enter, "details")
            )

    async def action_back(self) -> None:
        listing = self.table.listing
        if isinstance(self.focused, Input) or (listing and listing.query.text):
            await self._close_filter()
            self._set_query("")
        elif self._tree and self.focused is self._tree:
            self.table.focus()
        elif self._history:
            self.workers.cancel_group(self, "rows")
            self._show(self._history.pop())
        elif self._scope.label:
            self._scope = Scope()
            self._open_tab(self._tab)

    # Arranging

    def _rearrange(self, change: Callable[[Listing], None]) -> None:
        if listing := self.table.listing:
            self.table.show(None)

            def make() -> Listing:
                change(listing)
                return listing

            self._prepare(make)

    async def action_filter(self) -> None:
        if self.table.listing and not self.query(Input):
            field = Input(
                self.table.listing.query.text,
                placeholder=query.HELP,
                compact=True,
                select_on_focus=False,
                id="filter",
            )
            await self.mount(field, before=self.query_one(KeyBar))
            self.set_focus(field)

    async def _close_filter(self) -> None:
        self.set_focus(self.table)
        await self.query(Input).remove()

    def _set_query(self, text: str) -> None:
        if (listing := self.table.listing) and text != listing.query.text:
            listing.query = query.Query(text)
            listing.cursor = len(listing.entries) if text else listing.cursor
            listing.arrange()
            if isinstance(listing.current, Group) and text:
                listing.cursor = min(1, len(listing.entries) - 1)
            self._show(listing)

    def on_input_changed(self, event: Input.Changed) -> None:
        if event.input.is_attached and event.value == event.input.value:
            self._set_query(event.value)

    async def on_input_submitted(self) -> None:
        await self._close_filter()

    async def on_input_blurred(self) -> None:
        if self.is_active and self.focused and not isinstance(self.focused, Input):
            await self.query(Input).remove()

    def action_changes_only(self) -> None:
        if listing := self.table.listing:
            listing.changes_only = not listing.changes_only
            listing.arrange()
            self._show(listing)

    def action_used_only(self) -> None:
        if (listing := self.table.listing) and listing.sheet.noun == "export":
            listing.used_only = not listing.used_only
            listing.arrange()
            self._show(listing)

    def action_demangle(self) -> None:
        self.table.demangle = not self.table.demangle
        self.table.redraw()

    def action_group(self) -> None:
        self._rearrange(
            lambda listing: listing.group_by(
                _after(listing.grouping, (None, *listing.sheet.groupings))
            )
        )

    def action_sort(self) -> None:
        def sort(listing: Listing) -> None:
            listing.sort_by(_after(listing.sorting, listing.sheet.sortings) or "order")
            listing.cursor = 0

        self._rearrange(sort)

    def action_fold_all(self) -> None:
        self._rearrange(lambda listing: listing.fold(None))

    # The tree

    async def on_resize(self) -> None:
        self.set_class(self.size.height < 32, "short")
        await self._place_tree()

    async def _place_tree(self) -> None:
        report = self.catalog and self.catalog.report
        roomy = self.size.width >= _TREE_FROM and bool(report and len(report.analysis.by_path) > 1)
        wanted = roomy if self._tree_wanted is None else self._tree_wanted
        if wanted and report and not self._tree:
            from offscope.views.tui.widgets.file_tree import FileTree

            self._tree = FileTree()
            self._tree.border_title = "Files, with their changes"
            await self.query_one("#body").mount(self._tree, before=0)
            self._tree.fill(report)
        if self._tree:
            self._tree.display = bool(wanted and report)

    async def action_tree(self) -> None:
        self._tree_wanted = not (self._tree and self.focused is self._tree)
        await self._place_tree()
        self.set_focus(self._tree if self._tree_wanted and self._tree else self.table)

    async def on_tree_node_selected(self, event: Tree.NodeSelected[Place]) -> None:
        if place := event.node.data:
            self._scope = place.scope
            device = place.scope.container and self._tab not in ("Kernels", "Matrix")
            self._open_tab("Images" if device else self._tab)
            if self.size.width < _TREE_FROM:  # it was in the way of the rows
                await self.action_tree()


def _damage(report: Report) -> int:
    """The gaps that a half-written file causes."""
    return sum(gap.reason not in ("unsupported", "external", "unknown") for gap in report.gaps)


def _after(current: str | None, choices: tuple[str | None, ...]) -> str | None:
    return (
        choices[(choices.index(current) + 1) % len(choices)] if current in choices else choices[0]
    )
