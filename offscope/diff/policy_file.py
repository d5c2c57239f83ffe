"""Policy files: finding one, reading it strictly, and adding entries to it."""

import glob
import os
import posixpath
import re
from collections.abc import Iterable
from typing import Any

import msgspec

from offscope.atomic import write_whole
from offscope.diff.policy import Accept, Policy, Require, Settings, lasting_subject
from offscope.diff.result import GATES, SEVERITIES
from offscope.diff.rule import Hit
from offscope.diff.rules import RULES
from offscope.names.paths import without_version
from offscope.names.text import file_text, toml_string
from offscope.platforms.gpus.gpu_names import UnknownNameError, machines_for

DEFAULT = "offscope.toml"
_PROJECT = "pyproject.toml"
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
            and not re.search(r"\btool\b[^=]*offscope|^\[tool\]", _read(path), re.M)
        ):
            return Policy()
        return _parse(path, _read(path), required=path != _PROJECT)
    return _parse(path, _read(path))


def suggestion(word: str, known: Iterable[str]) -> str:
    from difflib import get_close_matches

    close = get_close_matches(word.lower(), list(known), n=1)
    return f' Did you mean "{close[0]}"?' if close else ""


def _read(path: str) -> str:
    try:
        with open(path, "rb") as file:
            return file_text(file.read(), "strict")
    except OSError as error:
        raise PolicyError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise PolicyError(f"{path}:{line}: not UTF-8. Save the file as UTF-8.") from None


def _in_project(path: str, document: Any) -> bool:
    return os.path.basename(path) == _PROJECT or "tool" in document


def _parse(path: str, text: str, required: bool = True) -> Policy:
    import tomllib

    def fail(problem: str, word: str = "") -> PolicyError:
        found = word and re.search(rf"^[^#\n]*?(?<![\w.-]){re.escape(word)}(?![\w-])", text, re.M)
        line = f":{text.count(chr(10), 0, found.end()) + 1}" if found else ""
        return PolicyError(f"{path}{line}: {problem}")

    try:
        table = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise fail(f"not valid TOML: {error}") from None
    if _in_project(path, table):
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
        values = GATES if place == "fail-on" else SEVERITIES
        hint = suggestion(found[1], values) or f" The values are {', '.join(values)}."
        return f'unknown value "{found[1]}"{where}.{hint}', found[1]
    if found := re.search(r"required field `(.*)`", problem):
        return f'{place} has no "{found[1]}"', ""
    for key, example in _EXAMPLES.items():
        if place.endswith(key):
            return f"expected {example}{where}", key
    problem = (
        problem.replace("`object`", "a table").replace("`array`", "a list").replace("`str`", "text")
    )
    return f"{problem.lower()}{where}", place.rpartition(" ")[2] if "entry" not in place else ""


def entry_for(rule: str, hit: Hit, reason: str, by_file: bool) -> Accept:
    """An entry for this change alone, which outlives the file's version number."""
    name = without_version(posixpath.basename(hit.file))
    return Accept(
        rule=rule,
        subject=glob.escape(lasting_subject(hit)),
        file=glob.escape(name) if by_file else "*",
        scope=glob.escape(", ".join(hit.scopes)) or "*",
        reason=reason,
    )


def add_entries(path: str, entries: Iterable[Accept]) -> int:
    """Append those that are not there yet. Comments and layout stay as they are."""
    import tomlkit

    text = _read(path) if os.path.exists(path) else ""
    present = set(_parse(path, text, required=False).accept)
    fresh = [entry for entry in dict.fromkeys(entries) if entry not in present]
    if not fresh:
        return 0
    rows = [
        {key: tomlkit.value(toml_string(value)) for key, value in row.items()}
        for row in msgspec.to_builtins(fresh)
    ]
    document: Any = tomlkit.parse(text)
    project = _in_project(path, document)
    existing = (document.get("tool", {}).get("offscope", {}) if project else document).get("accept")
    if isinstance(existing, tomlkit.items.Array):
        existing.extend(rows)
        text = tomlkit.dumps(document)
    else:
        header = "[[tool.offscope.accept]]" if project else "[[accept]]"
        added = "".join(f"\n{header}\n{tomlkit.dumps(row)}" for row in rows)
        added = added[1:] if not text else added if text.endswith("\n") else f"\n{added}"
        text += added.replace("\n", "\r\n") if "\r\n" in text else added
    _parse(path, text)
    write_whole(path, text.encode())
    return len(fresh)
