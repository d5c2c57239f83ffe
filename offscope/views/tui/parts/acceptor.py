"""Accepting findings into the policy file, and taking that back."""

from __future__ import annotations

import os
from collections.abc import Collection, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from textual.screen import Screen

from offscope.names.text import counted
from offscope.views.tui.parts.browser import Browser
from offscope.views.tui.parts.loader import InputLoader
from offscope.views.tui.parts.status import Status
from offscope.views.tui.session import Session
from offscope.views.tui.widgets.table import Table

if TYPE_CHECKING:
    from offscope.diff.policy import Accept
    from offscope.diff.report import Report
    from offscope.diff.rule import Hit, Ruling

    Chosen = Sequence[tuple[Ruling, Hit]]


class Edit(NamedTuple):
    """One change that was made to a policy file."""

    path: str
    before: bytes | None  # None if there was no such file
    after: bytes
    added: Collection[Accept]
    removed: Collection[Accept]
    policy_option: str | None  # as it was before


def _content(path: str) -> bytes | None:
    return Path(path).read_bytes() if os.path.exists(path) else None


def _take_back(edit: Edit) -> None:
    """To the very bytes, unless the user has edited the file since. Their changes then stay."""
    from offscope.atomic import write_whole
    from offscope.diff.accepting.editing import rewrite

    if _content(edit.path) != edit.after:
        rewrite(edit.path, add=edit.removed, remove=edit.added)
    elif edit.before is None:
        os.remove(edit.path)
    else:
        write_whole(edit.path, edit.before)


class FindingAcceptor:
    def __init__(
        self,
        screen: Screen[None],
        session: Session,
        table: Table,
        status: Status,
        browser: Browser,
        loader: InputLoader,
    ) -> None:
        self._screen = screen
        self._session = session
        self._table = table
        self._status = status
        self._browser = browser
        self._loader = loader
        self._edits: list[Edit] = []

    @property
    def can_undo(self) -> bool:
        return bool(self._edits)

    async def accept(self) -> None:
        """On a finding that is accepted already, it offers to remove what accepts it."""
        from offscope.diff.policy import Acceptor
        from offscope.diff.rules.policy import stale_in

        listing, row = self._table.listing, self._table.row
        chosen = listing.sheet.hits(row) if listing and row else []
        if not chosen or not self._browser.catalog:
            self._status.tell("a accepts a finding, and this row has none.")
            return
        report = self._browser.catalog.report
        still_open = [(ruling, hit) for ruling, hit in chosen if ruling.accepted is None]
        if not still_open:
            acceptor = Acceptor(report.policy.accept)
            entries = (acceptor.entries_for(ruling.rule.id, hit) for ruling, hit in chosen)
            await self._remove(report, "Stop accepting", [e for own in entries for e in own])
        elif stale := stale_in([ruling for ruling, _ in still_open]):
            await self._remove(report, "Remove what matches nothing", stale)
        elif any(ruling.rule.about_policy for ruling, _ in still_open):
            self._status.tell(
                "This finding is about the policy file, so correct that file instead."
            )
        else:
            await self._add(report, still_open)

    async def _add(self, report: Report, chosen: Chosen) -> None:
        from offscope.diff import policy_file
        from offscope.diff.accepting.entries import entries_for
        from offscope.views.tui.screens.dialogs import Prompt

        path = report.policy.path or policy_file.DEFAULT
        question = f"Why is this fine? {counted(len(chosen), 'change')} will be accepted in {path}."
        if reason := await self._screen.app.push_screen_wait(Prompt("Accept", question)):
            entries = await self._status.working(
                "Writing", partial(entries_for, chosen, report, reason)
            )
            await self._edit(path, add=[e for e in entries if e not in report.policy.accept])

    async def _remove(self, report: Report, title: str, entries: Collection[Accept]) -> None:
        from offscope.views.tui.screens.dialogs import Confirmation

        path, distinct = report.policy.path, list(dict.fromkeys(entries))
        if not (path and distinct):
            self._status.tell("No [[accept]] entry of the policy file is behind this finding.")
            return
        lines = [f"Remove {counted(len(distinct), 'entry')} from {path}?"]
        lines += dict.fromkeys(f"  {entry.rule}: {entry.reason}" for entry in distinct)
        if await self._screen.app.push_screen_wait(Confirmation(title, lines[:10])):
            await self._edit(path, remove=distinct)

    async def _edit(
        self, path: str, add: Collection[Accept] = (), remove: Collection[Accept] = ()
    ) -> None:
        from offscope.diff.accepting.editing import rewrite
        from offscope.diff.policy_file import PolicyError

        options = self._session.options
        try:
            before = _content(path)
            added, removed = await self._status.working(
                "Writing", partial(rewrite, path, add, remove)
            )
            after = Path(path).read_bytes()
        except (OSError, PolicyError) as error:
            self._status.tell(f"{path} was not changed: {error}", trouble=True)
            return
        self._edits.append(Edit(path, before, after, add, remove, options.policy))
        if remove:
            self._status.tell(f"Removed {counted(removed, 'entry')} from {path}. Z undoes that.")
        else:
            self._status.tell(f"Added {counted(added, 'entry')} to {path}. Z undoes that.")
        self._session.options = options._replace(policy=path)
        self._loader.load(keep_place=True)

    async def undo(self) -> None:
        from offscope.diff.policy_file import PolicyError

        if not self._edits:
            self._status.tell("There is nothing to undo. a on an accepted finding takes it back.")
            return
        edit = self._edits[-1]
        try:
            await self._status.working("Writing", partial(_take_back, edit))
        except (OSError, PolicyError) as error:
            self._status.tell(f"{edit.path} was not changed: {error}", trouble=True)
            return
        self._edits.pop()
        self._status.tell(f"The last change to {edit.path} was undone.")
        if not os.path.exists(edit.path):
            self._session.options = self._session.options._replace(policy=edit.policy_option)
        self._loader.load(keep_place=True)
