"""The types behind the exports, and whether a module has those of its library."""

from collections.abc import Iterator

from offscope.answers.types.exposure import Exposure
from offscope.diff.changes import Changes
from offscope.diff.result import Severity
from offscope.diff.rule import Cause, Detail, Hit, Rank, rule
from offscope.diff.types.changes import AnyChange, Root, SignatureChange, TypeChange
from offscope.diff.types.harm import Harm, harm
from offscope.diff.types.installation import JudgedChange, subject
from offscope.diff.types.table import LibraryTypes
from offscope.grouping import grouped
from offscope.model import Value
from offscope.names.display import display

_SEVERITIES: dict[Harm, Severity] = {
    Harm.NONE: "info",
    Harm.POSSIBLE: "warning",
    Harm.BREAKS: "breaking",
}


class _ByHarm(Cause, frozen=True):
    harm: Harm

    @property
    def severity(self) -> Severity:
        return _SEVERITIES[self.harm]


class SignatureChanged(_ByHarm, frozen=True):
    is_variable: bool
    is_private: bool  # the export is no part of an interface
    unseen: bool  # consumers were given, and it hurts none

    @property
    def rank(self) -> Rank:
        return Rank.ASIDE if self.is_private else Rank.USUAL


class LayoutChanged(_ByHarm, frozen=True):
    """`harm` is the worst that the edit does through any of the types that it moved."""

    root: Root
    keyword: str  # what those types are; empty if they are of several kinds
    only_handles: bool
    unseen: bool
    name: str  # of the type, if it is only one
    consumers: tuple[str, ...]  # that the edit hurts
    old_modules: tuple[str, ...]


class ChangedHarmlessly(Cause, frozen=True):
    hidden: bool  # users do not see the types, whatever happened to them
    severity = "info"

    @property
    def rank(self) -> Rank:
        return Rank.ASIDE if self.hidden else Rank.ROUTINE


class BuiltWithOtherTypes(_ByHarm, frozen=True):
    library: str
    modules: tuple[str, ...]  # that disagree with it on the same things
    explained: bool  # each of those is a change in the library, which has a finding of its own
    rank = Rank.LEADING


class Changed(Detail, frozen=True):
    change: AnyChange
    consumers: tuple[str, ...] = ()  # those that it hurts
    old_modules: tuple[str, ...] = ()


def _sides(change: AnyChange) -> tuple[Value, Value]:
    """For the JSON: two declarations, or two layouts of the parts that differ."""
    if isinstance(change, SignatureChange):
        return change.old, change.new
    old: dict[str, Value] = {"size": change.old_size}
    new: dict[str, Value] = {"size": change.new_size}
    for row in change.rows:
        for side, cell in ((old, row.old), (new, row.new)):
            if not cell or not row.differences:
                continue
            fields: dict[str, Value] = {"name": cell.name}
            if row.part == "enumerator":
                fields["value"] = cell.position
            elif row.part == "virtual":
                fields |= {"type": cell.type, "slot": cell.position}
            else:
                offset, bit = divmod(cell.position or 0, 8)
                fields |= {"type": cell.type, "offset": offset} | ({"bit": bit} if bit else {})
            side.setdefault(f"{row.part}s", []).append(fields)
    return old, new


def _hit(cause: Cause, path: str, detail: Changed, library: LibraryTypes | None = None) -> Hit:
    change = detail.change
    name = subject(change)
    old, new = _sides(change)
    return Hit(
        cause,
        path,
        name,
        old,
        new,
        display=None if isinstance(change, TypeChange) else display(name, name.partition("@")[0]),
        rows=(library.changed_rows[id(change)],) if library else (),
        detail=detail,
    )


def _verdict_hit(cause: Cause, library: LibraryTypes, verdict: JudgedChange) -> Hit:
    detail = Changed(verdict.change, verdict.consumers or (), verdict.old_modules)
    return _hit(cause, library.pair.path, detail, library)


def _is_unseen(verdict: JudgedChange) -> bool:
    """Whether it is the consumers that lowered its severity."""
    return verdict.consumers == () and verdict.harm < harm(verdict.change)


def _is_behind_a_handle(change: AnyChange) -> bool:
    is_reached = isinstance(change, TypeChange) and change.path is not None
    return is_reached and change.exposure is Exposure.HANDLE


def _one_edit(root: Root, verdicts: list[JudgedChange]) -> LayoutChanged:
    worst = max(verdict.harm for verdict in verdicts)
    deciding = [verdict for verdict in verdicts if verdict.harm is worst]
    changes = [verdict.change for verdict in verdicts if isinstance(verdict.change, TypeChange)]
    keywords, names = {change.keyword for change in changes}, {change.name for change in changes}
    handles = [_is_behind_a_handle(verdict.change) for verdict in deciding]
    return LayoutChanged(
        harm=worst,
        root=root,
        keyword=keywords.pop() if len(keywords) == 1 else "",
        only_handles=worst is Harm.POSSIBLE and all(handles),
        unseen=all(map(_is_unseen, deciding)),
        name=names.pop() if len(names) == 1 else "",
        consumers=tuple(sorted({name for each in verdicts for name in each.consumers or ()})),
        old_modules=tuple(sorted({name for each in verdicts for name in each.old_modules})),
    )


@rule(
    "consumer.mismatch",
    "breaking",
    "A module was built with other types than its library",
    "A program, driver or plug-in and its library both have debug information, and disagree on a "
    "function or a type that passes between them. That is a fact; whether the module touches the "
    "members that differ is not recorded. A type to which no import or entry point leads is a "
    "warning at most.",
    "Rebuild the module against this library's headers, with the same build options.",
    alone=True,
)
def mismatches(changes: Changes) -> Iterator[Hit]:
    if not (types := changes.types):
        return
    found = [(link, own) for link in types.links if (own := types.mismatches(link))]
    alike = grouped(found, lambda item: (item[0].library.path, *map(subject, item[1])))
    for (path, *subjects), group in alike.items():
        in_library = {subject(verdict.change) for verdict in types.verdicts.get(path, ())}
        cause = BuiltWithOtherTypes(
            harm=max(harm(change) for _, own in group for change in own),
            library=group[0][0].library.name,
            modules=tuple(dict.fromkeys(link.module.file.name for link, _ in group)),
            explained=in_library >= set(subjects),
        )
        for link, own in group:
            for change in own:
                yield _hit(cause, link.module.file.path, Changed(change))


@rule(
    "export.signature",
    "breaking",
    "An export has another type",
    "Its name is the same, so an old program still binds to it, and then passes or expects other "
    "bytes. A parameter, result or variable of another size or class is breaking. A last parameter "
    "that went, two that swapped names, or a longer array is a warning, and so is a change that "
    "none of the given consumers uses. Both builds need debug information.",
    "Keep the old function, and give the new one another name or symbol version. Or raise the SONAME.",
)
def signatures(changes: Changes) -> Iterator[Hit]:
    if not (types := changes.types):
        return
    for path, verdicts in types.verdicts.items():
        for verdict in verdicts:
            if isinstance(change := verdict.change, SignatureChange):
                cause = SignatureChanged(
                    harm=verdict.harm,
                    is_variable=change.is_variable,
                    is_private=change.exposure is Exposure.PRIVATE and not verdict.harm,
                    unseen=_is_unseen(verdict),
                )
                yield _verdict_hit(cause, types.libraries[path], verdict)


@rule(
    "type.changed",
    "breaking",
    "A struct, class or enum has another layout",
    "Code that was compiled with the old definition reads and writes the wrong bytes, or calls the "
    "wrong virtual function. The severity depends on what changed, and on whether users can see "
    "the type, as docs/types.md lays out. One edit is one finding, however many types it moves.",
    "Restore the layout, or raise the SONAME. If no user can see the type, name it under `private` "
    "in the policy file.",
)
def layouts(changes: Changes) -> Iterator[Hit]:
    if not (types := changes.types):
        return
    found = [
        (types.libraries[path], verdict, verdict.change)
        for path, verdicts in types.verdicts.items()
        for verdict in verdicts
        if isinstance(verdict.change, TypeChange)
    ]
    for root, group in grouped(found, lambda item: item[2].root).items():
        worst = max(verdict.harm for _, verdict, _ in group)
        together = []
        for library, verdict, change in group:
            hidden = change.exposure is Exposure.PRIVATE or _is_unseen(verdict)
            if verdict.harm or (worst and not hidden):
                together.append((library, verdict))
            else:
                yield _verdict_hit(ChangedHarmlessly(hidden), library, verdict)
        if together:
            cause = _one_edit(root, [verdict for _, verdict in together])
            yield from (_verdict_hit(cause, library, verdict) for library, verdict in together)
