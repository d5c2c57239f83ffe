"""The rules, one module per subject. Nothing outside this package spells a rule's id."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING

from offscope.diff.rule import Rule

if TYPE_CHECKING:
    from offscope.diff.changes import Changes
    from offscope.model import File


def _always(changes: Changes) -> bool:
    return True


def _where_a_file(has: Callable[[File], object]) -> Callable[[Changes], bool]:
    def applies(changes: Changes) -> bool:
        builds = (side.build for side in changes.sides)
        return any(has(file) for build in builds for file in (*build.files, *build.logs))

    return applies


_with_device_code = _where_a_file(lambda file: file.images or file.kpack)
_with_links = _where_a_file(lambda file: file.option_sets)

# Each module, and whether its rules can find anything. Importing them all would take longer than
# comparing two small libraries. Findings of equal severity are reported in this order.
_SUBJECTS: dict[str, Callable[[Changes], bool]] = {
    "sets": lambda changes: False,  # The engine calls these itself.
    "loading": _always,
    "environment": lambda changes: bool(changes.new.build.environment),
    "target_removals": _with_device_code,
    # The host's linker leaves SYCL's symbols behind when it drops the images.
    "targets": _where_a_file(
        lambda file: file.images or any(section.name == ".tgtsym" for section in file.sections)
    ),
    "files": _always,
    "package": lambda changes: bool(changes.old and changes.new.build.packages),
    "identity": _always,
    "requirements": _always,
    "export_removals": _always,
    "types": lambda changes: changes.types is not None,
    "exports": _always,
    "export_health": _always,
    "kernel_interface": _with_device_code,
    "kernels": _with_device_code,
    "kernel_needs": _with_device_code,
    "kernel_code": _with_device_code,
    "images": lambda changes: _with_device_code(changes) or _with_links(changes),
    "postlink": _with_links,
    "size": lambda changes: changes.new.build.packed,
    "compilers": _where_a_file(lambda file: file.format == "compiler-list"),
    "policy": lambda changes: False,  # The engine calls these itself.
}


def _rules_of(subject: str) -> Iterator[Rule]:
    declared = vars(import_module(f"{__name__}.{subject}")).values()
    return (found for found in declared if isinstance(found, Rule))


def rules_for(installations: Sequence[Changes]) -> Iterator[Rule]:
    """Those that can find anything in these, in the order of a report."""
    for subject, applies in _SUBJECTS.items():
        if any(map(applies, installations)):
            yield from _rules_of(subject)


class _EveryRule(Mapping[str, Rule]):
    """By id. The modules are imported when it is first looked into."""

    @cached_property
    def _by_id(self) -> dict[str, Rule]:
        return {rule.id: rule for subject in _SUBJECTS for rule in _rules_of(subject)}

    def __getitem__(self, rule_id: str) -> Rule:
        return self._by_id[rule_id]

    def __iter__(self) -> Iterator[str]:
        return iter(self._by_id)

    def __len__(self) -> int:
        return len(self._by_id)


RULES = _EveryRule()
