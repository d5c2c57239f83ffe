"""What is in one build, for a terminal."""

from collections import Counter
from collections.abc import Collection, Iterator

from msgspec.structs import asdict

from offscope.answers import export_model, sizes
from offscope.answers.linking import LinkInputs
from offscope.diff.tables.device_code import DeviceCode, TargetCode
from offscope.model import Build, File, Image, Kernel, OptionSet
from offscope.names.cxx import shortened
from offscope.names.demangle import readable, readable_kernel
from offscope.names.groups import fitted, kernel_groups
from offscope.names.text import counted, printable, size_text, words
from offscope.views.reports.style import Style

_LABEL = 12
_FIGURES = {"registers": "regs", "shared": "shared", "scratch": "scratch", "spills": "spills"}
_FEW = 24  # rows that are listed without being asked


def render(build: Build, style: Style, inputs: LinkInputs | None = None) -> str:
    detailed, inputs = style.everything or build.single, inputs or LinkInputs()
    files = (file for file in (*build.files, *build.logs) if not file.opaque)
    blocks = ["\n".join(_file(file, style, detailed, inputs)) for file in files]
    if others := [file.path for file in build.files if file.opaque]:
        head = f"{counted(len(others), 'other file')}:"
        if style.everything:
            blocks.append("\n  ".join([head, *map(printable, others)]))
        else:
            blocks.append(f"{head} {printable(fitted(others, style.width - 24))}")
    if build.packed and build.whole:
        blocks.append("\n".join(_sizes(build, style)))
    return "\n\n".join(blocks) + "\n"


def _file(file: File, style: Style, detailed: bool, inputs: LinkInputs) -> Iterator[str]:
    yield f"{style.paint(printable(file.path), 'bold')}   {printable(_description(file))}"
    indent = " " * _LABEL
    for label, text in _rows(file, style, detailed, inputs):
        if label in ("gap", "note", "options"):
            lines = style.wrapped(text, indent)
        else:
            lines = [indent + style.cut(text, _LABEL)]
        if lines and label != "options":  # Options go on from the line of their device link.
            painted = style.paint(label, "gap" if label == "gap" else "dim")
            lines[0] = painted + lines[0][len(label) :]
        yield from lines


def _sizes(build: Build, style: Style) -> Iterator[str]:
    """The lines add up to the package."""
    yield style.paint("Packed size", "bold") + f"   {size_text(build.size or 0)}"
    shares = sizes.breakdown(build).most_common()
    shown = shares if style.everything else shares[:12]
    for (file, use), size in shown:
        text = f"{use} in {file}" if use else file
        yield f"{size_text(size):>{_LABEL}}  {style.cut(text, _LABEL + 2)}"
    if rest := shares[len(shown) :]:
        yield f"{size_text(sum(size for _, size in rest)):>{_LABEL}}  {len(rest):,} more"


def _description(file: File) -> str:
    facts = file.facts
    name = file.format.upper() if file.format in ("elf", "pe", "coff") else file.format
    parts = [" ".join(filter(None, (name, facts.type))), facts.machine]
    if facts.linker:
        parts.append(" ".join(filter(None, ("linked by", facts.linker, facts.linker_version))))
    if file.size:
        parts.append(size_text(file.size))
    return ", ".join(filter(None, parts))


def _option_text(found: OptionSet) -> str:
    def one(name: str, value: object) -> str:
        if found.evidence == "inferred" and not isinstance(value, bool):
            return f"{name}: {value};"
        if value is False:
            return f"(no -{name})" if found.evidence == "inferred" else f"-{name}=false"
        if value is True:
            return f"-{name}"
        return f"-O{value}" if name == "O" else f"-{name}={value}"

    return " ".join(one(name, value) for name, value in found.options.items()).rstrip(";")


def _rows(
    file: File, style: Style, detailed: bool, inputs: LinkInputs
) -> Iterator[tuple[str, str]]:
    width = style.width - _LABEL
    yield from (("gap", gap.detail) for gap in file.gaps)
    if name := file.facts.soname or file.facts.dll_name:
        yield {"elf": "SONAME", "mach-o": "name"}.get(file.format, "DLL name"), name
    if file.links:
        yield "links", fitted(file.links, width)
    if file.needed:
        yield "needs", fitted(file.needed, 1 << 16 if style.everything else width)
    if file.facts.type and file.whole("exports"):
        yield from _exports(file, style, detailed, inputs)
    if file.imports:
        yield "imports", f"{len(file.imports):,}"
        for item in file.imports if style.everything else ():
            name = readable(item.name) if item.name else item.key
            yield "", f"  {name}   {item.library or ''} {item.version or ''}".rstrip()
    if file.images:
        yield from _images(file, style, detailed)
    if file.unread_code:
        yield "not read", f"{', '.join(file.unread_code)}, which is compared only by hash"
    if file.kpack and file.kpack.found:
        yield "code in", fitted(file.kpack.found, width)
    for found in file.option_sets:
        yield "post-link", f"{found.key}   {found.evidence}"
        if found.options and (detailed or found.evidence != "inferred"):
            yield "options", _option_text(found)
        yield from (("", f"ignored by the new driver: {flag}") for flag in found.ignored_flags)
        yield from (("", f"undefined: {readable(name)}") for name in found.undefined)
    if file.compilers:
        yield "compilers", f"{len(file.compilers):,}"
        for compiler in file.compilers[: None if style.everything else _FEW]:
            also = f"   also {', '.join(compiler.aliases)}" if compiler.aliases else ""
            yield "", f"  {compiler.id}{also}"
    yield from (("note", note) for note in file.notes)


def _tally(counts: Collection[tuple[str, int]], width: int) -> str:
    return fitted([f"{name} {n:,}" for name, n in counts], width, counts=[n for _, n in counts])


def _exports(
    file: File, style: Style, detailed: bool, inputs: LinkInputs
) -> Iterator[tuple[str, str]]:
    width, count = style.width - _LABEL, f"{len(file.exports):,}"
    groups = _tally(export_model.group_counts(file.exports).items(), width - len(count) - 3)
    yield "exports", f"{count}   {groups}".rstrip()
    if style.everything or (detailed and len(file.exports) <= _FEW):
        for export in sorted(file.exports, key=lambda export: export.key):
            name = readable(export.bare) + export.key[len(export.bare) :]
            notes = (
                export.kind,
                export.binding != "global" and export.binding,
                export.ordinal and f"@{export.ordinal}",
                export.forwarder and f"-> {export.forwarder}",
                inputs.origin(export),
            )
            name = name if style.everything else shortened(name, width - 26)
            yield "", f"  {name}   {' '.join(str(note) for note in notes if note)}"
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
        yield "model", f"{model.name} (inferred: {model.evidence})"


def _images(file: File, style: Style, detailed: bool) -> Iterator[tuple[str, str]]:
    side, width = DeviceCode(file.images), style.width - _LABEL
    models = ", ".join(sorted({image.model for image in file.images} - {""}))
    yield "images", f"{len(file.images):,}   {models}"
    column = max(len(target or "(empty)") for target in side.targets)
    for target, code in side.targets.items():
        yield "", f"  {target or '(empty)':{column}}  {_target_text(code, len(side.names))}"
    if needs := Counter(name for image in file.images for name in image.requires):
        said = (f"{name} in {counted(n, 'image')}" for name, n in sorted(needs.items()))
        yield "requires", ", ".join(said)
    for label, options in (
        ("compile", Counter(image.compile_options for image in file.images)),
        ("link", Counter(image.link_options for image in file.images)),
    ):
        for text, count in options.most_common(None if style.everything else 3):
            if text:
                yield label, f"{counted(count, 'image')}: {text}"
    names = sorted(readable_kernel(name) for name in side.names.values())
    if names:
        yield "kernels", f"{len(names):,}   {kernel_groups(names, width - 10)}"
    for image in file.images if style.everything else ():
        yield from _image(image)


def _target_text(code: TargetCode, total: int) -> str:
    images = code.images
    linked = [image for image in images if not image.relocatable]
    size, stored, kernels = code.size, code.packed_size, len(code.kernels)
    notes = [
        counted(len(linked), "image")
        + (f" + {len(images) - len(linked):,} relocatable" if len(linked) < len(images) else ""),
        counted(kernels, "kernel")
        if kernels == total
        else f"only {kernels:,} of {total:,} kernels",
        size_text(size) + (f" ({size_text(stored)} packed)" if stored != size else ""),
        "/".join(sorted({image.format for image in images})),
        " ".join(sorted(code.devices)),
    ]
    return ", ".join(filter(None, notes))


def _image(image: Image) -> Iterator[tuple[str, str]]:
    what = f"{image.target} {image.format}, {image.size:,} bytes, {image.sha256[:12]}"
    yield "image", f"{what}   {image.location}"
    for kernel in image.kernels:
        yield "", f"  {readable_kernel(kernel.name)}   {_kernel_text(kernel, image)}".rstrip()
    for name, items in {**image.properties, "facts": image.facts}.items():
        yield from (("", f"  {name}: {key} = {words(value)}") for key, value in items.items())


def _kernel_text(kernel: Kernel, image: Image) -> str:
    """Its figures and requirements."""
    figures = asdict(kernel.resources) if kernel.resources else {}
    notes = [
        f"{_FIGURES[key]} {value:,}" for key, value in figures.items() if value and key in _FIGURES
    ]
    stub = [f"a stub: {kernel.stub}"] if kernel.stub else []
    return ", ".join([*notes, *image.requires, *kernel.requires, *stub])
