"""Fills in what an older snapshot lacks of `Recorded.PLATFORM`, from the other side's files."""

from msgspec.structs import replace

from offscope.model import Build, File, Recorded


def with_platform_facts(build: Build, counterparts: dict[str, File]) -> Build:
    """They are taken to be as they are on the other side, so that they do not look changed."""
    if Recorded.PLATFORM in build.records:
        return build
    files = (_completed(file, counterparts.get(file.path)) for file in build.files)
    return replace(build, files=tuple(files))


def _completed(file: File, other: File | None) -> File:
    if not other or not file.is_module or other.format != file.format:
        return file
    facts = replace(
        file.facts,
        cpu_level=other.facts.cpu_level,
        flushes_subnormals=other.facts.flushes_subnormals,
    )
    if file.format == "pe" and not facts.linker and not other.facts.linker:
        facts = replace(facts, linker_version=other.facts.linker_version)
    file = replace(file, facts=facts)
    # Slices repeat the libraries and search paths, so they would hide a change in those.
    if not other.slices or _links(file) != _links(other):
        return file
    # The imports came from the symbol table, which may list names that are never bound.
    bound = {item.name for item in other.imports}
    imports = other.imports if bound <= {item.name for item in file.imports} else file.imports
    return replace(file, slices=other.slices, imports=imports)


def _links(file: File) -> tuple[object, ...]:
    facts = file.facts
    return file.needed, facts.machine, facts.runpath, facts.weak_libraries, facts.reexports
