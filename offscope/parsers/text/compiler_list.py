"""Compiler Explorer `.properties` lists, with groups and inheritance resolved.

This is not Java's format: there are no escapes, and `#` starts a comment anywhere.
"""

import re
from collections.abc import Iterator

from offscope.model import Compiler, File, Gap
from offscope.names.text import file_text
from offscope.parsers.base import Context
from offscope.parsers.limits import ENTRIES
from offscope.parsers.window import Malformed, OverLimit, Window

_LIST = re.compile(r"^[ \t]*(compilers[ \t]*\+?=|(?:compiler|group)\.[^\s=]+\.\w+[ \t]*\+?=)", re.M)
_BOOLEANS = {"yes": "true", "no": "false"}
_LARGEST = 64 << 20
_DEEPEST = 64


def read(data: Window, context: Context) -> File | None:
    if not (context.named or context.name.endswith(".properties")) or data.size > _LARGEST:
        return None
    if not context.name.endswith(".properties") and not data.mentions("compilers"):
        return None
    text = file_text(data.copy()).replace("\r\n", "\n").replace("\r", "\n")
    if not _LIST.search(text):
        return None
    scopes = _parse(text)
    gaps: list[Gap] = []
    if "compilers" not in scopes[""]:
        if not context.named:
            return None
        why = "it has no top-level `compilers` list, so it is a layer over another file"
        gaps.append(Gap("compilers", "external", why))
    compilers, room = {}, 4 * ENTRIES
    for name, groups in _reached(scopes, scopes[""].get("compilers", ""), (), gaps, set()):
        compilers[name] = compiler = _resolve(scopes, name, groups)
        if (room := room - len(compiler.settings)) < 0:
            raise OverLimit("its compilers inherit too many settings")
    found = tuple(compilers[name] for name in sorted(compilers))
    return File(path="", format="compiler-list", compilers=found, gaps=tuple(gaps))


def _parse(text: str) -> dict[str, dict[str, str]]:
    """Values by scope (`group.G`, `compiler.ID`, or empty for the top level) and key."""
    scopes: dict[str, dict[str, str]] = {"": {}}
    for number, line in enumerate(text.split("\n"), 1):
        name, equals, value = line.partition("#")[0].strip().partition("=")
        if not equals:
            continue
        name = name.strip()
        scope, _, key = name.removesuffix("+").rstrip().rpartition(".")
        values = scopes.setdefault(scope, {})
        if not name.endswith("+"):
            plain = key in ("version", "semver")
            values[key] = value.strip() if plain else _BOOLEANS.get(value.strip(), value.strip())
        elif key in values:
            values[key] += value
        else:
            raise Malformed(f"line {number} appends to {name[:-1]}, which has no value yet")
    return scopes


def _reached(
    scopes: dict[str, dict[str, str]],
    items: str,
    groups: tuple[str, ...],
    gaps: list[Gap],
    seen: set[str],
) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Each id that a list leads to, with its groups from the outermost in."""
    if len(groups) > _DEEPEST:
        raise OverLimit(f"groups are nested more than {_DEEPEST} deep")
    for item in filter(None, map(str.strip, items.split(":"))):
        group = item[1:]
        if item[0] != "&":
            yield item, groups
        elif group in groups:
            gaps.append(Gap("compilers", "malformed", f"group {group} contains itself"))
        elif "compilers" not in scopes.get(f"group.{group}", ()):
            gaps.append(Gap("compilers", "external", f"group {group} is not defined in this file"))
        elif group not in seen:
            seen.add(group)
            inner = scopes[f"group.{group}"]["compilers"]
            yield from _reached(scopes, inner, (*groups, group), gaps, seen)


def _resolve(scopes: dict[str, dict[str, str]], name: str, groups: tuple[str, ...]) -> Compiler:
    if "@" in name:  # a remote server, whose compilers are its own
        return Compiler(name)
    settings = dict(scopes[""])
    for scope in (*(f"group.{group}" for group in groups), f"compiler.{name}"):
        settings |= scopes.get(scope, {})
    settings.pop("compilers", None)
    default = settings.pop("defaultCompiler", None) == name
    aliases = tuple(filter(None, map(str.strip, settings.pop("alias", "").split(":"))))
    options = " ".join(filter(None, (settings.pop("baseOptions", ""), settings.pop("options", ""))))
    settings |= {"group": groups[-1] if groups else ""} | ({"options": options} if options else {})
    return Compiler(name, aliases, default, dict(sorted(settings.items())))
