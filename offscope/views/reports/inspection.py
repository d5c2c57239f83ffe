"""What is in one build, for a terminal. Every list in it is a sheet's, as in the TUI.

A sheet is made only where its rows are listed, since that demangles each of their names.
"""

from collections import Counter
from collections.abc import Collection, Iterator

from offscope.answers import export_model
from offscope.diff.report import Report
from offscope.diff.tables.options import UNKNOWN, own_links
from offscope.diff.tables.row import Setting
from offscope.grouping import grouped
from offscope.model import Build, File, Package
from offscope.names.demangle import readable, readable_kernel
from offscope.names.text import counted, printable, size_text, words
from offscope.views.reports.sheet_text import table
from offscope.views.reports.style import Style
from offscope.views.sheets.device import Images, Targets
from offscope.views.sheets.exports import Exports
from offscope.views.sheets.imports import Imports
from offscope.views.sheets.sheet import Scope
from offscope.views.sheets.size import SizeSheet
from offscope.views.wording.export_model import EXPORTED, evidence
from offscope.views.wording.findings import EVIDENCE
from offscope.views.wording.groups import fitted, kernel_groups

_LABEL = 12
_INDENT = "  "
_FEW = 24  # rows that are listed without being asked
_LARGEST_PARTS = 12
_KINDS = {"wheel": "wheel", "conda": "conda package", "deb": "Debian package", "rpm": "RPM"}

Labelled = tuple[str, str]  # a label, or none, and the text beside it


def render(report: Report, style: Style) -> str:
    """The report is of one build, and needs no findings."""
    build = report.new
    files = (file for file in (*build.files, *build.logs) if not file.opaque)
    blocks = ["\n".join(_package(package, build, style)) for package in build.packages]
    blocks += ["\n".join(_FileText(file, report, style).lines()) for file in files]
    if others := [file.path for file in build.files if file.opaque]:
        head = f"{counted(len(others), 'other file')}:"
        if style.everything:
            blocks.append("\n  ".join([head, *map(printable, others)]))
        else:
            blocks.append(f"{head} {printable(fitted(others, style.width - 24))}")
    if build.packed and build.whole:
        blocks.append("\n".join(_sizes(report, style)))
    return "\n\n".join(blocks) + "\n"


def _package(package: Package, build: Build, style: Style) -> Iterator[str]:
    """What it says of itself."""
    path = package.root.rstrip("/") or build.path
    description = f"{package.name} {package.version} ({_KINDS[package.kind]})".strip()
    yield f"{style.paint(printable(path), 'bold')}   {printable(description)}"
    width = 1 << 16 if style.everything else style.width - _LABEL
    facts = {"Python": package.requires_python, "requires": fitted(package.requires, width)}
    for label, text in facts.items():
        if text:
            yield style.paint(label, "dim") + " " * (_LABEL - len(label)) + printable(text)


def _sizes(report: Report, style: Style) -> Iterator[str]:
    """The lines add up to the package."""
    yield style.paint("Packed size", "bold") + f"   {size_text(report.new.size or 0)}"
    sheet = SizeSheet(report, Scope())
    rows = sheet.rows
    shown = rows if style.everything else rows[:_LARGEST_PARTS]
    for row in shown:
        text = f"{row.text}   {', '.join(sheet.remarks(row))}".rstrip()
        yield f"{size_text(row.item.size):>{_LABEL}}  {style.cut(text, _LABEL + 2)}"
    if rest := rows[len(shown) :]:
        yield f"{size_text(sum(row.item.size for row in rest)):>{_LABEL}}  {len(rest):,} more"


class _FileText:
    def __init__(self, file: File, report: Report, style: Style) -> None:
        self.file, self.report, self.style = file, report, style
        self.scope = Scope(files=frozenset([file.path]))
        self.width = style.width - _LABEL
        self.table_width = None if style.everything else self.width - len(_INDENT)
        self.detailed = style.everything or report.new.single

    def lines(self) -> Iterator[str]:
        file, style = self.file, self.style
        yield f"{style.paint(printable(file.path), 'bold')}   {printable(_description(file))}"
        indent = " " * _LABEL
        for label, text in self._facts():
            if label in ("gap", "note", "options"):
                lines = style.wrapped(text, indent)
            else:
                lines = [indent + style.cut(text, _LABEL)]
            if lines and label != "options":  # Options go on from the line of their device link.
                painted = style.paint(label, "gap" if label == "gap" else "dim")
                lines[0] = painted + lines[0][len(label) :]
            yield from lines

    def _facts(self) -> Iterator[Labelled]:
        file, everything = self.file, self.style.everything
        yield from (("gap", gap.detail) for gap in file.gaps)
        if name := file.facts.soname or file.facts.dll_name:
            yield {"elf": "SONAME", "mach-o": "name"}.get(file.format, "DLL name"), name
        if file.links:
            yield "links", fitted(file.links, self.width)
        if file.needed:
            yield "needs", fitted(file.needed, 1 << 16 if everything else self.width)
        if file.facts.type and file.whole("exports"):
            yield from self._exports()
        if file.imports:
            yield "imports", f"{len(file.imports):,}"
            if everything:
                imports = Imports(self.report, self.scope)
                yield from _indented(table(imports, imports.rows))
        if file.images:
            yield from self._device_code()
        if file.unread_code:
            yield "not read", f"{', '.join(file.unread_code)}, which is compared only by hash"
        if file.kpack and file.kpack.found:
            yield "code in", fitted(file.kpack.found, self.width)
        if file.option_sets:
            yield from self._device_links()
        if file.compilers:
            yield "compilers", f"{len(file.compilers):,}"
            for compiler in file.compilers[: None if everything else _FEW]:
                also = f"   also {', '.join(compiler.aliases)}" if compiler.aliases else ""
                yield "", f"{_INDENT}{compiler.id}{also}"
        yield from (("note", note) for note in file.notes)

    def _exports(self) -> Iterator[Labelled]:
        file, width, inputs = self.file, self.width, self.report.given.link_inputs
        count = f"{len(file.exports):,}"
        groups = _tally(export_model.group_counts(file.exports).items(), width - len(count) - 3)
        yield "exports", f"{count}   {groups}".rstrip()
        if self.style.everything or (self.detailed and len(file.exports) <= _FEW):
            sheet = Exports(self.report, self.scope)
            rows = sorted(sheet.rows, key=lambda row: row.name)
            yield from _indented(table(sheet, rows, self.table_width))
        if inputs.files and file.is_module and file.exports:
            origins = Counter(inputs.source_of(export) for export in file.exports).most_common()
            yield "from", _tally(origins, width)
            for name, number in Counter(inputs.leaks(file, file.exports).values()).most_common():
                yield "leaked", f"{number:,} from {name}"
        if file.ec_exports:
            yield "ARM64EC", counted(len(file.ec_exports), "export")
        if file.export_requests:
            yield "dllexport", fitted([readable(name) for name in file.export_requests], width)
        if file.format == "pe" and file.exports:
            used, limit = export_model.ordinals_used(file), export_model.ORDINAL_LIMIT
            yield "ordinals", f"{used:,} of {limit:,} ({100 * used / limit:.1f}%)"
        if model := export_model.model_of(file):
            yield "model", f"it exports {EXPORTED[model.name]} (inferred: {evidence(model)})"

    def _device_code(self) -> Iterator[Labelled]:
        images, everything = self.file.images, self.style.everything
        models = ", ".join(sorted({image.model for image in images} - {""}))
        yield "images", f"{len(images):,}   {models}"
        targets = Targets(self.report, self.scope)
        yield from _indented(table(targets, targets.rows, self.table_width))
        if needs := Counter(name for image in images for name in image.requires):
            said = (f"{name} in {counted(n, 'image')}" for name, n in sorted(needs.items()))
            yield "requires", ", ".join(said)
        for label, options in (
            ("compile", Counter(image.compile_options for image in images)),
            ("link", Counter(image.link_options for image in images)),
        ):
            for text, count in options.most_common(None if everything else 3):
                if text:
                    yield label, f"{counted(count, 'image')}: {text}"
        raw_names = targets.pair(targets.rows[0]).device.new.names.values()
        if names := sorted(map(readable_kernel, raw_names)):
            yield "kernels", f"{len(names):,}   {kernel_groups(names, self.width - 10)}"
        if everything:
            yield from self._each_image()

    def _each_image(self) -> Iterator[Labelled]:
        from offscope.views.sheets.kernels import Kernels  # It imports the readers of code.

        kernels = Kernels(self.report, self.scope)
        rows = [each for row in kernels.rows for each in kernels.by_target(row)]
        lines = table(kernels, rows, shared_columns=False)  # An image has one target.
        by_image = grouped(zip(rows, lines[1:], strict=True), lambda item: item[0].item.home)
        for row in Images(self.report, self.scope).rows:
            image = row.item.image
            what = f"{image.target} {image.format}, {image.size:,} bytes"
            yield "image", f"{what}, {image.sha256[:12]}   {image.location}"
            if own := by_image.get(row.item):
                yield from _indented([lines[0], *(line for _, line in own)])
            for name, items in {**image.properties, "facts": image.facts}.items():
                yield from _indented([f"{name}: {key} = {words(v)}" for key, v in items.items()])

    def _device_links(self) -> Iterator[Labelled]:
        for link in own_links(self.file):
            context = {name: row.item.value for name, row in link.context.items()}
            inferred = link.evidence == "inferred"
            options = [_option_text(row.item, inferred) for row in link.options.values()]
            is_listed = self.detailed or not inferred
            more = "; --all lists its options" if options and not is_listed else ""
            yield "post-link", f"{link.scope}   {EVIDENCE[link.first.evidence]}{more}"
            if options and is_listed:
                yield "options", " ".join(options)
            for flag in context.get("(ignored flags)", ()):
                yield "", f"ignored by the new driver: {flag}"
            for name in context.get("(undefined)", ()):
                yield "", f"undefined: {readable(name)}"


def _indented(lines: list[str]) -> Iterator[Labelled]:
    return (("", _INDENT + line) for line in lines)


def _description(file: File) -> str:
    facts = file.facts
    name = file.format.upper() if file.format in ("elf", "pe", "coff") else file.format
    parts = [" ".join(filter(None, (name, facts.type))), facts.machine]
    if facts.linker:
        parts.append(" ".join(filter(None, ("linked by", facts.linker, facts.linker_version))))
    if file.size:
        parts.append(size_text(file.size))
    return ", ".join(filter(None, parts))


def _option_text(option: Setting, inferred: bool) -> str:
    """As on a command line. What was inferred, or is not one value, is put in words."""
    name, value = option.name, option.value
    if value is True:
        return f"-{name}"
    if value is False:
        return f"(no -{name})" if inferred else f"-{name}=false"
    if inferred or value == UNKNOWN or isinstance(value, list):
        return f"(-{name}: {words(value)})"
    return f"-O{value}" if name == "O" else f"-{name}={value}"


def _tally(counts: Collection[tuple[str, int]], width: int) -> str:
    return fitted([f"{name} ({n:,})" for name, n in counts], width, counts=[n for _, n in counts])
