"""Choosing the inputs: opening, pairing, swapping and reloading them."""

from __future__ import annotations

import os

from textual.screen import Screen

from offscope.request import Source
from offscope.views.tui import attachments
from offscope.views.tui.parts.browser import Browser
from offscope.views.tui.parts.loader import InputLoader
from offscope.views.tui.session import Session


class InputChooser:
    def __init__(
        self, screen: Screen[None], session: Session, browser: Browser, loader: InputLoader
    ) -> None:
        self._screen = screen
        self._session = session
        self._browser = browser
        self._loader = loader

    async def _pick(self, title: str) -> str | None:
        from offscope.views.tui.screens.picker import Picker

        sides = self._session.sides
        beside = os.path.dirname(sides[-1].path.rstrip("/")) if sides else ""
        return await self._screen.app.push_screen_wait(Picker(title, beside))

    async def _open(self, beside: tuple[Source, ...]) -> None:
        title = "Open a library, a package, a folder or a build log"
        if beside:
            title = "Open the new build, to compare with the one that is open"
        if path := await self._pick(title):
            self._session.forget([path])
            self._session.sides = (*beside, Source(path))
            self._loader.load()

    async def open_beside(self) -> None:
        await self._open(self._session.sides[:1] if self._browser.catalog else ())

    async def open_alone(self) -> None:
        await self._open(())

    async def add_consumer(self) -> None:
        await self._attach(attachments.CONSUMERS)

    async def _attach(self, kind: attachments.AttachmentKind) -> None:
        if self._session.sides and (path := await self._pick(f"{kind.name}: {kind.purpose}")):
            kind.set_paths(self._session, (*kind.paths(self._session), path))
            self._loader.load(keep_place=True)

    async def attach(self) -> None:
        """Offers each kind of attachment, and then those that there are, to detach them."""
        from offscope.views.tui.screens.dialogs import Menu

        if not self._session.sides:
            return
        kinds = attachments.kinds(self._session)
        attached = [(kind, path) for kind in kinds for path in kind.paths(self._session)]
        entries = [(kind.name, kind.purpose) for kind in kinds]
        entries += [("Detach", f"{kind.name.lower()}: {path}") for kind, path in attached]
        chosen = await self._screen.app.push_screen_wait(Menu("Attach", entries))
        if chosen is None:
            return
        if chosen < len(kinds):
            await self._attach(kinds[chosen])
            return
        kind, path = attached[chosen - len(kinds)]
        kind.set_paths(self._session, tuple(p for p in kind.paths(self._session) if p != path))
        self._loader.load(keep_place=True)

    async def pair(self) -> None:
        from offscope.names.paths import without_tags
        from offscope.views.tui.screens.dialogs import Sides

        sources = []
        logs = {source.path: source.log for source in self._session.sides}
        for path, build in list(self._session.builds.items()):
            label = "/".join(build.path.rstrip("/").split("/")[-2:])
            sources.append((Source(path, logs.get(path)), label))
            members = (file for file in build.files if not build.single and not file.opaque)
            sources += [
                (Source(path, member=file.path), f"  {without_tags(file.name)}") for file in members
            ]
        if sources and (
            sides := await self._screen.app.push_screen_wait(Sides(sources, self._session.sides))
        ):
            self._session.sides = sides
            self._loader.load()

    def swap(self) -> None:
        if len(self._session.sides) > 1:
            self._session.sides = self._session.sides[::-1]
            self._loader.load(keep_place=True)

    def reload(self) -> None:
        if self._session.sides:
            self._session.forget(self._session.paths)
            self._loader.load(keep_place=True)
