"""Policy files: finding one, and reading it strictly."""

import os
import re
from collections.abc import Iterable
from typing import Any

import msgspec

from offscope.diff.policy import Accept, Policy, Require, Settings
from offscope.diff.result import GATES, SEVERITIES
from offscope.diff.rules import RULES
from offscope.names.text import file_text

DEFAULT = "offscope.toml"
_PROJECT = "pyproject.toml"
_VALUES = {"fail-on": GATES, "breaking-needs": ("minor", "major")}
_EXAMPLES = {
    "glibc": 'a version in quotes, such as "2.28",',
    "driver": 'a version in quotes, such as "570",',
    "packed-size": 'a size in quotes, such as "100M",',
}


class PolicyError(Exception):
    """The message names the file, the place and the cause."""


def find_policy(path: str | None) -> Policy:
    """`path`, else `offscope.toml`, else `[tool.offscope]` in `pyproject.toml`, else none."""
    if path is None:
        path = next((name for name in (DEFAULT, _PROJECT) if os.path.exists(name)), None)
        if path is None or (
            path == _PROJECT
            and not re.search(r"\btool\b[^=]*offscope|^\[tool\]", read_text(path), re.M)
        ):
            return Policy()
        return parse(path, read_text(path), required=path != _PROJECT)
    return parse(path, read_text(path))


def suggestion(word: str, known: Iterable[str]) -> str:
    from difflib import get_close_matches

    close = get_close_matches(word.lower(), list(known), n=1)
    return f' Did you mean "{close[0]}"?' if close else ""


def read_text(path: str) -> str:
    try:
        with open(path, "rb") as file:
            return file_text(file.read(), "strict")
    except OSError as error:
        raise PolicyError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise PolicyError(f"{path}:{line}: not UTF-8. Save the file as UTF-8.") from None


def in_project(path: str, document: Any) -> bool:
    return os.path.basename(path) == _PROJECT or "tool" in document


def parse(path: str, text: str, required: bool = True) -> Policy:
    import tomllib

    def fail(problem: str, word: str = "") -> PolicyError:
        found = word and re.search(rf"^[^#\n]*?(?<![\w.-]){re.escape(word)}(?![\w-])", text, re.M)
        line = f":{text.count(chr(10), 0, found.end()) + 1}" if found else ""
        return PolicyError(f"{path}{line}: {problem}")

    try:
        table = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise fail(f"not valid TOML: {error}") from None
    if in_project(path, table):
        tools = table.get("tool")
        if not isinstance(tools, dict) or "offscope" not in tools:
            if required:
                raise fail("it has no [tool.offscope] table")
            return Policy()
        table = tools["offscope"]
    if isinstance(table, dict) and isinstance(table.get("severity"), dict):
        table["severity"] = dict(_undotted(table["severity"]))
    try:
        settings = msgspec.convert(table, Settings)
    except msgspec.ValidationError as error:
        raise fail(*_explained(str(error))) from None
    for name in (*settings.severity, *(entry.rule for entry in settings.accept)):
        if name not in RULES:
            raise fail(f'unknown rule "{name}".{suggestion(name, RULES)}', name)
    for number, entry in enumerate(settings.accept, 1):
        if not entry.reason.strip():
            raise fail(f"accept entry {number} needs a reason")
    for number, wanted in enumerate(settings.require, 1):
        if wanted.driver is not None and not wanted.gpus:
            raise fail(f"require entry {number} has a driver, but no gpus", "driver")
        if wanted.gpus:
            from offscope.platforms.gpus.gpu_names import UnknownNameError, machines_for

            try:
                machines_for(wanted.gpus, wanted.driver)
            except UnknownNameError as error:
                raise fail(f"require entry {number}: {error}", "gpus") from None
    return Policy(**msgspec.structs.asdict(settings), path=path)


def _undotted(table: dict[str, Any]) -> Iterable[tuple[str, Any]]:
    """Without quotes, TOML reads `kernel.removed` as a table in a table."""
    for key, value in table.items():
        if isinstance(value, dict):
            yield from ((f"{key}.{inner}", item) for inner, item in value.items())
        else:
            yield key, value


def _explained(error: str) -> tuple[str, str]:
    """msgspec's message in the file's own terms, and a word to find the line by."""
    problem, _, place = error.partition(" - at `$.")
    place = re.sub(r"\[(\d+)\]", lambda n: f" entry {int(n[1]) + 1}", place.rstrip("`"))
    place = place.replace("[...]", "").replace(".", ", key ")
    where = f" in {place}" if place else ""
    if found := re.search(r"unknown field `(.*)`", problem):
        kind: Any = {"accept": Accept, "require": Require}.get(place.partition(" ")[0], Settings)
        keys = [field.encode_name for field in msgspec.structs.fields(kind)]
        hint = suggestion(found[1], keys) or f" The keys are {', '.join(keys)}."
        return f'unknown key "{found[1]}"{where}.{hint}', found[1]
    if found := re.search(r"enum value '(.*)'", problem):
        values = _VALUES.get(place, SEVERITIES)
        hint = suggestion(found[1], values) or f" The values are {', '.join(values)}."
        return f'unknown value "{found[1]}"{where}.{hint}', found[1]
    if found := re.search(r"required field `(.*)`", problem):
        return f'{place} has no "{found[1]}"', ""
    for key, example in _EXAMPLES.items():
        if place.endswith(key):
            return f"expected {example}{where}", key
    problem = problem.replace("`str | array`", "text or a list").replace("`str | null`", "text")
    problem = problem.replace("`array` of length >= 1", "a list that is not empty")
    problem = (
        problem.replace("`object`", "a table").replace("`array`", "a list").replace("`str`", "text")
    )
    return f"{problem.lower()}{where}", place.rpartition(" ")[2] if "entry" not in place else ""
