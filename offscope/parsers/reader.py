"""The read step: a name and bytes to a `File`, through whatever is nested in it.

It opens nothing itself, so equal names and bytes give equal files. Only a thin archive and a table
of sycl-post-link ask their context for the files beside them.
"""

from collections import Counter, defaultdict
from functools import partial

from msgspec.structs import replace

from offscope.model import ArchiveMember, Depth, Export, Facts, File, Gap, Image, Import, Section
from offscope.names.paths import looks_binary
from offscope.names.text import decode, first_bytes
from offscope.parsers import formats
from offscope.parsers.base import Context, Entry, Host, Member
from offscope.parsers.device import Collector, OnImage
from offscope.parsers.limits import DEPTH
from offscope.parsers.window import OverLimit, ReadError, Window

# These stand where a library might. Asked for by name they are gaps; found beside one they are not.
_COMPANIONS = ("debug-file", "linker-script")
_DEVICE_TARGETS = ("spir", "sm_", "nvptx", "gfx", "amdgcn")


def read_file(path: str, data: Window, context: Context, on_image: OnImage | None = None) -> File:
    device = Collector(context, on_image)
    file = _read(data, context, device, Image(), 0) or _unrecognised(data, context)
    if file.format in _COMPANIONS and not context.named:
        file = File(path=path, format=file.format, sha256=_published_hash(data, context))
    file = replace(
        file,
        path=path,
        size=data.size,
        images=(*file.images, *device.images),
        gaps=tuple(dict.fromkeys((*file.gaps, *device.gaps))),
    )
    if context.depth >= Depth.KERNELS and any(image.model == "sycl" for image in file.images):
        from offscope.parsers.inference import infer

        file = replace(file, option_sets=(*file.option_sets, *infer(file)))
    return file


def _published_hash(data: Window, context: Context) -> str:
    """Only a comparison needs it, and that reads deeper than the headers."""
    return data.sha256() if context.depth >= Depth.KERNELS else ""


def _unrecognised(data: Window, context: Context) -> File:
    if context.name.endswith(".icd") and not context.named:
        # OpenCL's loader takes the first line, and nothing else.
        facts = Facts(icd_library=decode(data.peek(4096)).partition("\n")[0].strip())
        return File(path="", format="other", sha256=data.sha256(), facts=facts)
    if not context.named and not looks_binary(context.name):
        return File(path="", format="other", sha256=_published_hash(data, context))
    if data.size:
        why = "not a library, object, device image, build log or package that offscope knows"
        gap = Gap("file", "unrecognised", f"{why} (it starts with {first_bytes(data.peek(8))})")
    else:
        gap = Gap("file", "empty", "the file is empty")
    return File(path="", format="unknown", gaps=(gap,))


def _read(
    data: Window, context: Context, device: Collector, place: Image, depth: int
) -> File | None:
    for found in formats.candidates(data):
        file: File | None = File(path="", format=found.name)
        try:
            if found.role == "host":
                file = _with_device_code(found.read(data, context), data, context, device, place)
            elif found.role == "archive":
                file = _archive(found, data, context, device, depth)
            elif found.role == "container":
                device.collect(partial(found.read, data, context), data, place)
            elif found.role == "image":
                device.collect(lambda: [Entry(data, Image(container="file"))], data, place)
                if depth or context.name.endswith((".o", ".obj")):
                    file = _link_time_object(device) or file
            else:
                file = found.read(data, context) if found.role == "text" and not depth else None
        except ReadError as error:
            return File(path="", format=found.name, gaps=(error.gap("file"),))
        if file:
            return file
    return None


def _with_device_code(
    host: Host, data: Window, context: Context, device: Collector, place: Image
) -> File:
    if context.depth < Depth.DEVICE_HEADERS:
        return host.file
    device.taken.clear()
    gaps = len(device.gaps)
    for scanner in formats.scanners_for(host):
        device.collect(partial(scanner.scan, host, context), data, place)
    file = host.file
    if host.sections_named(".rocm_kpack", ".kpackrf"):
        from offscope.parsers.containers import kpack

        file = replace(file, kpack=kpack.reference(host))
    if len(device.gaps) > gaps:
        return file  # What a damaged container left over would be taken for data.
    if context.depth < Depth.KERNELS:
        return file
    from offscope.parsers.containers import as_data, unread_code

    pieces = as_data.free_pieces(host, device.taken)
    device.collect(partial(as_data.scan, pieces, data.start), data, place)
    return replace(file, unread_code=unread_code.hashes(file, [piece for _, piece in pieces]))


def _link_time_object(device: Collector) -> File | None:
    """Host code built with `-flto` is bitcode too, but what it has are exports."""
    image = device.images[-1] if device.images else Image()
    if image.format != "bitcode" or image.kernels or image.target.startswith(_DEVICE_TARGETS):
        return None
    device.images.pop()
    return File(
        path="",
        format="bitcode",
        facts=Facts(type="object"),
        exports=tuple(Export(name) for name in image.defined),
        imports=tuple(Import(name) for name in image.undefined),
    )


def _archive(
    found: formats.Format, data: Window, context: Context, device: Collector, depth: int
) -> File:
    files: list[File] = []
    gaps: list[Gap] = []
    others: dict[str, list[str]] = defaultdict(list)
    try:
        if depth > DEPTH:
            raise OverLimit(f"archives are nested more than {DEPTH} deep")
        # A thin archive may name itself.
        inner = context._replace(sibling=lambda name: None, in_archive=True)
        for member in found.read(data, context):
            if not isinstance(member, Member):
                gaps.append(member)
                continue
            file = _read(member.data, inner, device, Image(location=member.name), depth + 1)
            if file:
                files.append(replace(file, path=member.name))
                gaps += [
                    Gap(
                        "members" if g.part == "file" else g.part,
                        g.reason,
                        f"{member.name}: {g.detail}",
                    )
                    for g in file.gaps
                ]
            elif looks_binary(member.name):
                gaps.append(Gap("members", "unrecognised", f"{member.name} is not an object file"))
            else:
                others[member.name].append(_published_hash(member.data, context))
    except ReadError as error:
        gaps.append(error.gap("members"))
    hashes = {name: " ".join(sorted(found)) for name, found in sorted(others.items())}
    return replace(_pooled(found.name, files, gaps), other_members=hashes)


def _pooled_hashes(tables: list[dict[str, str]]) -> dict[str, str]:
    kinds = sorted({kind for table in tables for kind in table})
    joined = ("".join(sorted(table.get(kind, "") for table in tables)) for kind in kinds)
    return {k: Window(text.encode()).sha256() for k, text in zip(kinds, joined, strict=True)}


def _pooled(format_name: str, members: list[File], gaps: list[Gap]) -> File:
    """An archive's members as one library."""
    exports: dict[str, Export] = {}
    sizes: Counter[tuple[str, str]] = Counter()
    for member in members:
        for export in member.exports:
            if export.key not in exports or exports[export.key].binding == "weak":
                exports[export.key] = export
        for section in member.sections:
            # One section per function would list every symbol again.
            name = section.name.partition("$")[0]
            name = "." + name.split(".")[1] if name.startswith(".") else name
            sizes[name, section.flags] += section.size
    imports = {i: None for member in members for i in member.imports if i.name not in exports}
    stubs = [member.facts for member in members if member.facts.type == "import library"]
    dll_names = sorted({facts.dll_name for facts in stubs if facts.dll_name})
    machines = sorted({machine for member in members for machine in member.machines})
    kinds = sorted({member.facts.member_format or member.format for member in members})
    return File(
        path="",
        format=format_name,
        facts=Facts(
            type="import library" if stubs else "static library",
            machine=", ".join(machines) or None,
            dll_name=", ".join(dll_names) or None,
            members=len(members),
            member_format=", ".join(kinds) or None,
        ),
        sections=tuple(Section(name, size, flags) for (name, flags), size in sizes.items()),
        exports=tuple(exports.values()),
        members=tuple(
            ArchiveMember(m.path, tuple(e.bare for e in m.exports), tuple(i.key for i in m.imports))
            for m in members
            if not stubs
        ),
        export_requests=tuple(sorted({n for member in members for n in member.export_requests})),
        imports=tuple(imports),
        unread_code=_pooled_hashes([member.unread_code for member in members]),
        gaps=tuple(gaps),
    )
