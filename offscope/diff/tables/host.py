"""The small tables of a file: its facts, needed libraries, imports and sections."""

from msgspec.structs import asdict

from offscope.diff.matching import match
from offscope.diff.tables.row import (
    Aspect,
    Difference,
    Kept,
    Row,
    Setting,
    differences,
    setting_row,
    setting_rows,
    unmatched,
)
from offscope.model import File, Import, Section, Value
from offscope.names.paths import library_stem, without_release, without_tags


def facts(old: File, new: File) -> dict[str, Row[Setting]]:
    """By the names of their fields."""

    def stated(file: File) -> dict[str, Value]:
        found = {"format": file.format, "size": file.size, "sha256": file.sha256}
        found |= asdict(file.facts) | {f"link {without_release(name)}": True for name in file.links}
        return {key: list(v) if isinstance(v, tuple) else v for key, v in found.items() if v}

    return setting_rows(stated(old), stated(new))


def needed(old: File, new: File) -> list[Row[Setting]]:
    """A library under another repair hash, or a DLL in other case, is the same library."""
    olds, news = ([Setting("needs", name) for name in sorted(f.needed)] for f in (old, new))
    fold = str.lower if old.format == "pe" else str
    same = match(olds, news, lambda item: without_tags(fold(item.value)))
    upgraded = match(same.gone, same.fresh, lambda item: library_stem(item.value))
    rows: list[Row[Setting]] = [Kept(was, now) for was, now in same.pairs]
    return rows + [setting_row(was, now) for was, now in upgraded.pairs] + unmatched(upgraded)


def imports(old: File, new: File) -> list[Row[Import]]:
    """As in `needed`, another spelling of the library is no change."""
    fold = str.lower if old.format == "pe" else str

    def fields(item: Import) -> dict[str, Value]:
        return asdict(item) | {"library": without_tags(fold(item.library or ""))}

    found = match(
        old.imports, new.imports, lambda item: item, lambda item: (item.name, item.ordinal)
    )
    rows: list[Row[Import]] = [
        Kept(a, b, () if a == b else tuple(differences(Aspect.VALUE, fields(a), fields(b))))
        for a, b in found.pairs
    ]
    return rows + unmatched(found)


def sections(old: File, new: File) -> list[Row[Section]]:
    found = match(old.sections, new.sections, lambda section: section.name)
    rows: list[Row[Section]] = [
        Kept(a, b, () if a.size == b.size else (Difference(Aspect.SIZE, a.size, b.size),))
        for a, b in found.pairs
    ]
    return rows + unmatched(found)
