"""What all the rules on exports share: how much an export matters, and the hit that names it."""

from msgspec import Struct

from offscope.answers.roles import ExportRole, FileRole, Interface
from offscope.diff.changes import Changes
from offscope.diff.result import Severity
from offscope.diff.rule import Cause, Detail, Hit
from offscope.diff.tables.exports import ExportTable
from offscope.diff.tables.files import Pair
from offscope.diff.tables.renames import Hint
from offscope.diff.tables.row import Difference, Row
from offscope.model import Export, Import
from offscope.names.display import display
from offscope.platforms.loaders.elf import matching_export


class Standing(Struct, frozen=True):
    """What an export is to those who use its file."""

    role: ExportRole
    weak: bool = False  # it is an instance of C++ inline or template code
    file: FileRole = FileRole.PUBLIC

    @property
    def loss(self) -> Severity:
        """How much it matters if the export goes, as long as no module is known to need it."""
        if self.role is ExportRole.INTERFACE:
            return "breaking"
        unmeant = self.role in (ExportRole.INLINE, ExportRole.LEAKED)
        return "warning" if unmeant and self.file is FileRole.PUBLIC else "info"


INTERFACE = Standing(ExportRole.INTERFACE)
COMPILER_MADE = Standing(ExportRole.COMPILER_MADE)


def standing_of(role: ExportRole, interface: Interface, weak: bool) -> Standing:
    """It leaves out what makes no difference, so that like exports share a finding."""
    if role is ExportRole.COMPILER_MADE:
        return COMPILER_MADE
    if role is ExportRole.INTERFACE:
        return Standing(role, weak)
    return Standing(role, weak, interface.role)


def export_hit(
    cause: Cause,
    pair: Pair,
    table: ExportTable,
    row: Row[Export],
    difference: Difference | None = None,
    detail: Detail | None = None,
    hint: Hint | None = None,
) -> Hit:
    """Without a difference, the values say that the export came or went, and what it is."""
    export = row.old or row.item
    subject = table.subject(export)
    old, new = (difference.old, difference.new) if difference else (_kind(row.old), _kind(row.new))
    shown = display(subject, export.name)
    return Hit(
        cause,
        pair.path,
        subject,
        old,
        new,
        shown,
        rows=(row,),
        scope=table.scope,
        detail=detail,
        hint=hint,
    )


def _kind(export: Export | None) -> str | None:
    if export is None:
        return None
    return export.kind or ("forwarder" if export.forwarder else "symbol")


def moved_out(changes: Changes, pair: Pair, table: ExportTable) -> dict[Row[Export], str]:
    """The removed exports that a user of the library still gets, with the library that has them now."""
    module = changes.new.loading.by_path.get(pair.path)
    if not table.removed or not module or not table.alike or pair.new.format == "pe":
        return {}
    process, found = changes.new.loading.start(module), {}
    if pair.new.format == "mach-o":
        # An import names its library, so only what that library exports again is found.
        offered = [process.needs[module][name].module for name in pair.new.facts.reexports]
        libraries = [library for library in offered if library]
    else:
        libraries = list(process.order)[1:]
    # Where several have it, the first that the loader searches is entered last.
    for library in reversed(libraries):
        for row in table.removed:
            export = row.item
            # The loader looks for a version in the library that first had it.
            if export.version and export.version not in pair.new.facts.versions:
                continue
            there = matching_export(library, Import(export.name, version=export.version))
            if there and there.kind == export.kind:
                found[row] = library.file.name
    return found
