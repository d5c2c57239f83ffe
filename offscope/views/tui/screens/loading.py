"""Reading the inputs: at first, on request, and after a rebuild."""

from __future__ import annotations

from pathlib import PurePath
from typing import TYPE_CHECKING

from offscope.names.text import path_text, printable
from offscope.request import Progress
from offscope.views.sheets.sheet import Line, bar
from offscope.views.tui import watch
from offscope.views.tui.background import collect_garbage, in_thread
from offscope.views.tui.screens.browser import Browser
from offscope.views.tui.session import Cancelled, Session

if TYPE_CHECKING:
    from offscope.diff.report import Report
    from offscope.views.tui.catalog import Catalog
    from offscope.views.tui.listing import Listing

_BAR = 40


class LoadingScreen(Browser):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self._load_number = 0
        self._progress: Progress | None = None
        self._watch: watch.Watch | None = None

    def on_mount(self) -> None:
        self.set_interval(0.1, self._show_progress)
        self.set_interval(watch.SECONDS, self.look_for_a_rebuild)
        if self.session.sides:
            self.say("Reading…")
        else:
            self.say("Nothing is open.", "o opens a file or folder.")

    def load(self, keep_place: bool = False) -> None:
        self._load_number += 1
        self.run_worker(self._load(self._load_number, keep_place), group="load", exclusive=True)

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
            self._watch = watch.Watch(self.session.paths)
        try:
            return Catalog(self.session.load(advance))
        except PolicyError as error:
            return str(error)

    async def _load(self, number: int, keep_place: bool) -> None:
        place = self.place if keep_place else None
        self.close_catalog()
        self._progress = Progress("", 0, 0)
        names = (path_text(PurePath(s.member or s.path).name) for s in self.session.sides)
        self.show_title(" → ".join(names), [])
        self._show_progress()
        loaded = await in_thread(lambda: self._read(number, shown=True))
        self._progress = None
        if isinstance(loaded, str):
            advice = "Mend it, then r reads it again."
            self.say("The policy file cannot be read", loaded, advice, role="breaking")
        else:
            await self._show_report(loaded, place)

    def _show_progress(self) -> None:
        if progress := self._progress:
            filled = bar(progress.done, progress.total, _BAR)
            gauge: Line = [(filled, "bar"), ("─" * (_BAR - len(filled)), "rule")]
            self.say("Reading…", gauge, progress.amount, progress.text[-self.size.width + 8 :])

    def look_for_a_rebuild(self) -> None:
        if self._watch and not any(w.group == "load" and not w.is_finished for w in self.workers):
            self.run_worker(self._follow(self._watch), group="load")

    async def _follow(self, seen: watch.Watch) -> None:
        """What is on screen stays in use until the new files have been read, and are whole."""
        if not (changed := await in_thread(seen.settled_changes)):
            return
        self.session.forget(changed)
        names = printable(", ".join(path_text(PurePath(path).name) for path in changed))
        number = self._load_number
        loaded = await self.working(f"Reading {names}", lambda: self._read(number, shown=False))
        if isinstance(loaded, str):
            self.notify(printable(loaded), severity="error", markup=False)
        elif self.catalog and _damage(loaded.report) > _damage(self.catalog.report):
            self.notify(
                f"{names} changed, but is gone or not whole yet. r shows it as it is.", markup=False
            )
        else:
            self.notify(f"{names} changed, and was read again.", markup=False, timeout=3)
            await self._show_report(loaded, self.place)
            if follow := getattr(self.app.screen, "follow", None):  # A listing of code is open.
                await follow(loaded.report)

    async def _show_report(self, loaded: Catalog, like: Listing | None) -> None:
        from offscope.views import wording

        report = loaded.report
        verdict: Line = [(f"{wording.verdict(report)} ", report.outcome)]
        self.show_title(wording.title(report).replace(" -> ", " → "), verdict)
        if all(build.readable for build in report.analysis.builds):
            await self.open_catalog(loaded, like)
        else:
            reasons = wording.gap_texts(report)
            advice = "o opens something else; r tries again."
            self.say("This cannot be read", *reasons[:4], advice, role="breaking")


def _damage(report: Report) -> int:
    """The gaps that a half-written file causes."""
    return sum(gap.reason not in ("unsupported", "external", "unknown") for gap in report.gaps)
