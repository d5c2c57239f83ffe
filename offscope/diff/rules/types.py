"""The types behind the exports. `type_hits` is imported only where a module has some."""

from collections.abc import Iterator

from offscope.diff.changes import Changes
from offscope.diff.rule import Hit, rule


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
def mismatch(changes: Changes) -> Iterator[Hit]:
    if changes.types:
        from offscope.diff.rules.type_hits import mismatches

        yield from mismatches(changes.types)


@rule(
    "export.signature",
    "breaking",
    "An export has another type",
    "Its name is the same, so an old program still binds to it, and then passes or expects other "
    "bytes. A parameter, result or variable of another size or class is breaking. A last parameter "
    "that went, two that swapped names, or a longer array is a warning, and so is a change that "
    "none of the given consumers uses. It needs debug information: see [Types](types.md).",
    "Keep the old function, and give the new one another name or symbol version. Or raise the SONAME.",
)
def signature(changes: Changes) -> Iterator[Hit]:
    if changes.types:
        from offscope.diff.rules.type_hits import signatures

        yield from signatures(changes.types)


@rule(
    "type.changed",
    "breaking",
    "A struct, class or enum has another layout",
    "Code that was compiled with the old definition reads and writes the wrong bytes, or calls the "
    "wrong virtual function. The severity depends on what changed, and on whether users can see "
    "the type: see [Types](types.md). One edit is one finding, however many types it moves.",
    "Restore the layout, or raise the SONAME. If no user can see the type, name it under `private` "
    "in the policy file.",
)
def type_changed(changes: Changes) -> Iterator[Hit]:
    if changes.types:
        from offscope.diff.rules.type_hits import layouts

        yield from layouts(changes.types)


