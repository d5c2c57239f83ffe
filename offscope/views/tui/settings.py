"""What is remembered from one start to the next: the theme."""

import os
from contextlib import suppress
from pathlib import Path

from platformdirs import user_config_dir


def _theme_file() -> Path:
    folder = os.environ.get("OFFSCOPE_CONFIG") or user_config_dir("offscope", appauthor=False)
    return Path(folder, "theme")


def remembered_theme() -> str:
    with suppress(OSError, ValueError):
        return _theme_file().read_text("utf-8").strip()
    return ""


def remember_theme(name: str) -> None:
    """Raises `OSError`."""
    from offscope.atomic import write_whole

    path = _theme_file()
    path.parent.mkdir(parents=True, exist_ok=True)
    write_whole(str(path), f"{name}\n".encode())
