"""Facts about the world outside the inputs. Each data file gives its sources."""

import os
from functools import cache
from typing import Any


def text(name: str) -> str:
    with open(os.path.join(os.path.dirname(__file__), name), encoding="utf-8") as file:
        return file.read()


@cache
def table(name: str) -> dict[str, Any]:
    import tomllib

    return tomllib.loads(text(f"{name}.toml"))
