"""Choosing the inputs: opening, pairing, swapping and reloading them."""

from __future__ import annotations

import os

from textual.screen import Screen

from offscope.request import Source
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
        title = "Open a library, container, log, folder or package"
        if beside:
            title = "Open as the new side (O instead starts again)"
        if path := await self._pick(title):
            self._session.forget([path])
            self._session.sides = (*beside, Source(path))
            self._loader.load()

    async def open_beside(self) -> None:
        await self._open(self._session.sides[:1] if self._browser.catalog else ())

    async def open_alone(self) -> None:
        await self._open(())

    async def add_consumer(self) -> None:
        options = self._session.options
        title = "Add a driver, a program or a folder of them"
        if self._browser.catalog and (path := await self._pick(title)):
            consumers = tuple(dict.fromkeys((*options.consumers, path)))
            self._session.options = options._replace(consumers=consumers)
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
