"""The main screen, and the commands that choose its inputs."""

from __future__ import annotations

import os

from offscope.request import Source
from offscope.views.tui.screens.frame import in_worker
from offscope.views.tui.screens.writing import WritingScreen


class MainScreen(WritingScreen):
    def on_mount(self) -> None:
        self.call_after_refresh(self.load if self.session.sides else self.action_open)

    async def _pick(self, title: str) -> str | None:
        from offscope.views.tui.screens.picker import Picker

        sides = self.session.sides
        beside = os.path.dirname(sides[-1].path.rstrip("/")) if sides else ""
        return await self.app.push_screen_wait(Picker(title, beside))

    async def _open(self, beside: tuple[Source, ...]) -> None:
        title = "Open a library, container, log, folder or package"
        if beside:
            title = "Open as the new side (O instead starts again)"
        if path := await self._pick(title):
            self.session.forget([path])
            self.session.sides = (*beside, Source(path))
            self.load()

    @in_worker
    async def action_open(self) -> None:
        await self._open(self.session.sides[:1] if self.catalog else ())

    @in_worker
    async def action_open_alone(self) -> None:
        await self._open(())

    @in_worker
    async def action_add_consumer(self) -> None:
        options = self.session.options
        title = "Add a driver, a program or a folder of them"
        if self.catalog and (path := await self._pick(title)):
            consumers = tuple(dict.fromkeys((*options.consumers, path)))
            self.session.options = options._replace(consumers=consumers)
            self.load(keep_place=True)

    @in_worker
    async def action_pair(self) -> None:
        from offscope.names.paths import without_tags
        from offscope.views.tui.screens.dialogs import Sides

        sources = []
        logs = {source.path: source.log for source in self.session.sides}
        for path, build in list(self.session.builds.items()):
            label = "/".join(build.path.rstrip("/").split("/")[-2:])
            sources.append((Source(path, logs.get(path)), label))
            members = (file for file in build.files if not build.single and not file.opaque)
            sources += [
                (Source(path, member=file.path), f"  {without_tags(file.name)}") for file in members
            ]
        if sources and (
            sides := await self.app.push_screen_wait(Sides(sources, self.session.sides))
        ):
            self.session.sides = sides
            self.load()

    def action_swap(self) -> None:
        if len(self.session.sides) > 1:
            self.session.sides = self.session.sides[::-1]
            self.load(keep_place=True)

    def action_reload(self) -> None:
        if self.session.sides:
            self.session.forget(self.session.paths)
            self.load(keep_place=True)
