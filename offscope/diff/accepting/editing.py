"""Adds entries to a policy file and removes them. Its comments and layout stay as they are."""

import os
import re
from collections.abc import Collection, Iterable
from typing import Any

import msgspec
import tomlkit
from msgspec.structs import replace

from offscope.atomic import write_whole
from offscope.diff.policy import Accept, Patterns
from offscope.diff.policy_file import PolicyError, in_project, parse, read_text
from offscope.names.text import toml_string

_WIDTH = 100
# Strings and comments are taken whole, so that what they hold is not taken for a bracket.
_TOKEN = re.compile(
    r'"""(?:\\.|[^\\])*?"{3,5}' r"|'''.*?'{3,5}" r'|"(?:\\.|[^"\\])*"' r"|'[^']*'|#[^\n]*|[][{}\n]",
    re.DOTALL,
)
_ENTRY_HEADER = re.compile(r"\[\[(?:tool\.offscope\.)?accept\]\]")


def rewrite(path: str, add: Iterable[Accept], remove: Collection[Accept] = ()) -> tuple[int, int]:
    """Returns how many entries were added, and how many removed. Raises `PolicyError`."""
    text = read_text(path) if os.path.exists(path) else ""
    before = parse(path, text, required=False)
    present = set(before.accept)
    fresh = [entry for entry in dict.fromkeys(add) if entry not in present]
    places = {place for place, entry in enumerate(before.accept) if entry in remove}
    if not fresh and not places:
        return 0, 0
    document: Any = tomlkit.parse(text)
    project = in_project(path, document)
    listed = (document.get("tool", {}).get("offscope", {}) if project else document).get("accept")
    if isinstance(listed, tomlkit.items.Array):
        for place in sorted(places, reverse=True):
            del listed[place]
        listed.extend(tomlkit.value(f"{{ {', '.join(_pairs(entry))} }}") for entry in fresh)
        text = tomlkit.dumps(document)
    else:
        header = "[[tool.offscope.accept]]" if project else "[[accept]]"
        line_end = "\r\n" if "\r\n" in text else "\n"
        text = _with_tables(_without_tables(text, places), header, fresh, line_end)
    kept = [entry for place, entry in enumerate(before.accept) if place not in places]
    after = parse(path, text, required=False)
    if replace(after, path=path) != replace(before, path=path, accept=(*kept, *fresh)):
        raise PolicyError(f"{path}: editing it would change other settings, so edit it by hand")
    write_whole(path, text.encode())
    return len(fresh), len(places)


def _value(value: Patterns, room: int | None) -> str:
    """A list that does not fit is filled into lines of its own."""
    if isinstance(value, str):
        return toml_string(value)
    items = list(map(toml_string, value))
    flat = f"[{', '.join(items)}]"
    if room is None or len(flat) <= room:
        return flat
    lines = [" "]
    for item in items:
        if lines[-1].strip() and len(lines[-1]) + len(item) + 2 > _WIDTH:
            lines.append(" ")
        lines[-1] += f" {item},"
    return "\n".join(["[", *lines, "]"])


def _pairs(entry: Accept, room: int | None = None) -> list[str]:
    return [f"{key} = {_value(value, room)}" for key, value in msgspec.to_builtins(entry).items()]


def _with_tables(text: str, header: str, entries: list[Accept], line_end: str) -> str:
    if not entries:
        return text
    tables = ("\n".join([header, *_pairs(entry, _WIDTH - 10), ""]) for entry in entries)
    added = "\n".join(tables)
    if text:
        added = f"\n{added}" if text.endswith("\n") else f"\n\n{added}"
    return text + added.replace("\n", line_end)


def _statements(text: str) -> list[str]:
    """The lines of the text. A value that spans several lines stays in one piece."""
    found, start, depth = [], 0, 0
    for token in _TOKEN.finditer(text):
        depth += {"[": 1, "{": 1, "]": -1, "}": -1}.get(token[0], 0)
        if token[0] == "\n" and not depth:
            found.append(text[start : token.end()])
            start = token.end()
    return [*found, text[start:]]


def _without_tables(text: str, places: Collection[int]) -> str:
    """tomlkit would drop the comment above the next table, and regroup tables that lie apart."""
    kept: list[str] = []
    place, is_removed = -1, False
    for statement in _statements(text):
        bare = statement.strip()
        if bare.startswith("["):
            is_entry = bool(_ENTRY_HEADER.match(re.sub(r"""[\s"']""", "", bare)))
            place += is_entry
            is_removed = is_entry and place in places
        # Of the empty lines around a table that goes, one is enough.
        is_spare = not bare and not (kept and kept[-1].strip())
        if not is_removed or bare.startswith("#") or not (bare or is_spare):
            kept.append(statement)
    if is_removed:
        while kept and not kept[-1].strip():
            kept.pop()
    return "".join(kept)
