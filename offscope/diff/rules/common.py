"""Small things that several rules need."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from msgspec.structs import replace

from offscope.diff.rule import Hit
from offscope.model import Value
from offscope.names.demangle import readable, readable_kernel


def display(subject: str, name: str | None) -> str | None:
    """The readable form of a subject that starts with `name`. None if it is the same."""
    if name is None or (text := readable(name)) == name:
        return None
    return text + subject[len(name) :]


def kernel_display(name: str) -> str | None:
    text = readable_kernel(name)
    return text if text != name else None


def words(value: Value) -> str:
    """A value as it reads in a message."""
    if value is None or value == "":
        return "none"
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, list):
        return ", ".join(map(words, value)) or "none"
    if isinstance(value, dict):
        return ", ".join(f"{key} {words(item)}" for key, item in value.items())
    return str(value)


def differing(
    before: Mapping[str, Value], after: Mapping[str, Value]
) -> Iterator[tuple[str, Value, Value]]:
    """(key, old, new), in key order. None stands for an absent key."""
    for key in sorted(before.keys() | after.keys()) if before != after else ():
        if (was := before.get(key)) != (now := after.get(key)):
            yield key, was, now


def across_targets(hits: Iterable[Hit]) -> Iterator[Hit]:
    """One change for what happened alike in several targets. Counts add up."""
    groups: dict[tuple[object, ...], list[Hit]] = defaultdict(list)
    for hit in hits:
        change = hit.change
        groups[hit.cause, change.file, change.subject, repr((change.old, change.new))].append(hit)
    for members in groups.values():
        first = members[0]
        scope = ", ".join(dict.fromkeys(hit.change.scope or "" for hit in members))
        count = sum(hit.change.count or 0 for hit in members) or None
        total = sum(hit.total for hit in members)
        yield Hit(first.cause, replace(first.change, scope=scope or None, count=count), total)
