"""One headless run of the TUI for `benchmark.py`. Prints elapsed seconds as JSON."""

import asyncio
import gc
import json
import os
import sys
import time

START = time.perf_counter()


async def until(condition):
    while not condition():
        await asyncio.sleep(0.002)


async def painted(app):
    done = asyncio.Event()
    app.screen.call_after_refresh(done.set)
    await done.wait()


def press(app, key):
    from textual.events import Key

    app.post_message(Key(key, key if len(key) == 1 else None))


async def keystroke(app, key, condition):
    """From the key to the repaint that shows its effect."""
    start = time.perf_counter()
    press(app, key)
    await until(condition)
    await painted(app)
    return time.perf_counter() - start


async def rows(app, times):
    table = app.main.table
    await until(lambda: table.listing)
    await painted(app)
    times["rows"] = time.perf_counter() - START - times["frame"]
    await app.workers.wait_for_complete()
    queries = {
        "substring": "get0123",
        "glob": "llvm::*23*",
        "regex": r"/get\d+7\(",
        "fuzzy": "~gte01234",
    }
    for name, text in queries.items():
        await keystroke(app, "slash", lambda: app.focused is not table)
        typed = (text[:length] for length in range(1, len(text) + 1))
        times[name] = max(
            [await keystroke(app, t[-1], lambda t=t: table.listing.query.text == t) for t in typed]
        )
        await keystroke(app, "escape", lambda: not table.listing.query.text)
    times["page"] = 0
    for _ in range(20):
        before = table.listing.cursor
        took = await keystroke(
            app, "pagedown", lambda before=before: table.listing.cursor != before
        )
        times["page"] = max(times["page"], took)


async def busy(app, times):
    await asyncio.sleep(1.5)
    assert app.main.catalog is None, "the load is over already"
    times["help"] = await keystroke(app, "question_mark", lambda: app.screen is not app.main)
    await keystroke(app, "escape", lambda: app.screen is app.main)
    times["quit"] = time.perf_counter()
    press(app, "q")
    await until(lambda: not app.is_running)


def main(mode, *paths):
    times = {}
    if mode == "bare":
        from textual.app import App
        from textual.widgets import Static

        class Bare(App):
            def compose(self):
                yield Static("ready")

        app = Bare()
    else:
        gc.disable()  # as the command line does
        from offscope.request import Source
        from offscope.views.tui.app import OffscopeApp

        app = OffscopeApp(tuple(map(Source, paths)))
        gc.freeze()
        gc.enable()

    async def drive(pilot):
        await painted(app)
        times["frame"] = time.perf_counter() - START
        if mode != "bare":
            await {"rows": rows, "busy": busy}[mode](app, times)
        app.exit()

    app.run(headless=True, size=(160, 48), auto_pilot=drive)
    if "quit" in times:
        times["quit"] = time.perf_counter() - times["quit"]
    os.write(1, json.dumps(times).encode())


if __name__ == "__main__":
    main(*sys.argv[1:])
