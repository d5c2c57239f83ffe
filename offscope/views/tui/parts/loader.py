"""Reading the inputs: at first, on request, and after a rebuild."""

from __future__ import annotations

from pathlib import PurePath
from typing import TYPE_CHECKING

from textual.screen import Screen

from offscope.names.text import path_text, printable
from offscope.request import Progress
from offscope.views.sheets.sheet import Line, bar
from offscope.views.tui import hints, watch
from offscope.views.tui.background import collect_garbage, in_thread
from offscope.views.tui.parts.browser import Browser
from offscope.views.tui.parts.sidebar import Sidebar
from offscope.views.tui.parts.status import Status
from offscope.views.tui.session import Cancelled, Session
from offscope.views.tui.widgets.lines import KeyBar, TitleBar
from offscope.views.tui.widgets.pane import Pane

if TYPE_CHECKING:
    from offscope.diff.report import Report
    from offscope.views.tui.catalog import Catalog
    from offscope.views.tui.listing import Listing

_BAR = 40


class InputLoader:
    def __init__(
        self,
        screen: Screen[None],
        session: Session,
        title_bar: TitleBar,
        pane: Pane,
        key_bar: KeyBar,
        status: Status,
        browser: Browser,
        sidebar: Sidebar,
    ) -> None:
        self._screen = screen
        self._session = session
        self._title_bar = title_bar
        self._pane = pane
        self._key_bar = key_bar
        self._status = status
        self._browser = browser
        self._sidebar = sidebar
        self._load_number = 0
        self._progress: Progress | None = None
        self._watch: watch.Watch | None = None

    def _say(self, headline: str, *more: str | Line, role: str = "bold") -> None:
        self._pane.say(headline, *more, role=role)
        self._key_bar.offer(hints.NOTHING)

    def load(self, keep_place: bool = False) -> None:
        self._load_number += 1
        self._screen.run_worker(
            self._load(self._load_number, keep_place), group="load", exclusive=True
        )

    def _read(self, number: int, shown: bool) -> Catalog | str:
        """Off the event loop. Text says what is wrong with the policy."""
        from offscope.diff.policy_file import PolicyError
        from offscope.views.tui.catalog import Catalog

        def advance(progress: Progress) -> None:
            if number != self._load_number:
                raise Cancelled
            if shown:
                self._progress = progress

        if self._watch:
            collect_garbage()
        if shown:
            self._watch = watch.Watch(self._session.paths)
        try:
            return Catalog(self._session.load(advance))
        except PolicyError as error:
            return str(error)

    async def _load(self, number: int, keep_place: bool) -> None:
        place = self._browser.place if keep_place else None
        self._browser.close()
        self._sidebar.close()
        self._progress = Progress("", 0, 0)
        names = (path_text(PurePath(s.member or s.path).name) for s in self._session.sides)
        self._title_bar.show_inputs(" → ".join(names), [])
        self.show_progress()
        loaded = await in_thread(lambda: self._read(number, shown=True))
        self._progress = None
        if isinstance(loaded, str):
            advice = "Correct it, and then press r to read it again."
            self._say("The policy file cannot be read", loaded, advice, role="breaking")
        else:
            await self._show_report(loaded, place)

    def show_progress(self) -> None:
        if progress := self._progress:
            filled = bar(progress.done, progress.total, _BAR)
            gauge: Line = [(filled, "bar"), ("─" * (_BAR - len(filled)), "rule")]
            self._say(
                "Reading…", gauge, progress.amount, progress.text[-self._screen.size.width + 8 :]
            )

    def look_for_a_rebuild(self) -> None:
        unfinished = {worker.group for worker in self._screen.workers if not worker.is_finished}
        if self._watch and "load" not in unfinished:
            self._screen.run_worker(self._follow(self._watch), group="load")

    async def _follow(self, seen: watch.Watch) -> None:
        """What is on screen stays in use until the new files have been read, and are whole."""
        if not (changed := await in_thread(seen.settled_changes)):
            return
        self._session.forget(changed)
        names = printable(", ".join(path_text(PurePath(path).name) for path in changed))
        number = self._load_number
        loaded = await self._status.working(
            f"Reading {names}", lambda: self._read(number, shown=False)
        )
        if isinstance(loaded, str):
            self._status.tell(loaded, trouble=True)
        elif self._browser.catalog and _damage(loaded.report) > _damage(
            self._browser.catalog.report
        ):
            self._status.tell(
                f"{names} changed, but is gone or not whole yet. r shows it as it is."
            )
        else:
            self._status.tell(f"{names} changed, and was read again.", seconds=3)
            await self._show_report(loaded, self._browser.place)
            if follow := getattr(
                self._screen.app.screen, "follow", None
            ):  # A listing of code is open.
                await follow(loaded.report)

    async def _show_report(self, loaded: Catalog, like: Listing | None) -> None:
        from offscope.views.wording import verdict

        report = loaded.report
        outcome: Line = [(f"{verdict.outcome(report)} ", report.outcome)]
        self._title_bar.show_inputs(verdict.title(report, arrow="→"), outcome)
        if all(build.readable for build in report.builds):
            self._browser.open(loaded, like)
            await self._sidebar.open(report)
        else:
            reasons = verdict.gap_texts(report)
            advice = "o opens something else, and r tries again."
            self._say("This cannot be read", *reasons[:4], advice, role="breaking")


def _damage(report: Report) -> int:
    """The gaps that a half-written file causes."""
    return sum(gap.reason not in ("unsupported", "external", "unknown") for gap in report.gaps)
