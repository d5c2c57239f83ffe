"""The system, the processor and the releases of them that a package promises to run on."""

from collections.abc import Iterator

from offscope.answers import floors
from offscope.answers.loading.outcome import Loading
from offscope.answers.promises.breach import Breach, Promise
from offscope.answers.promises.extensions import by_import_name, is_extension
from offscope.model import Package
from offscope.names.versions import Version
from offscope.platforms import tags
from offscope.platforms.knowledge import manylinux
from offscope.platforms.knowledge.platforms import Platform
from offscope.platforms.loaders.dyld import machines_in_use
from offscope.platforms.loaders.layout import Module


def foreign_modules(package: Package, modules: list[Module]) -> Iterator[Breach]:
    """Extensions that a machine of the tag cannot load, or else the libraries if it can load none."""
    promised = tags.promised_machines(package)
    extensions = by_import_name(modules)
    for variants in [*extensions, modules]:
        fitting = [module.file for module in variants if tags.fits_system(package, module.file)]
        if fitting and promised <= {
            machine for file in fitting for machine in tags.machines_served(file)
        }:
            continue
        for module in variants:
            file, tag = module.file, package.platform_tags[0]
            # Wheels often carry helper programs for several machines.
            if module.is_program or (variants is modules and is_extension(file)):
                continue
            if not tags.fits_system(package, file):
                yield Breach(Promise.SYSTEM, module, tags.system_needed(file), tag, certain=True)
            else:
                yield Breach(Promise.MACHINE, module, file.facts.machine or "", tag, certain=True)


def above_floors(loading: Loading, package: Package, modules: list[Module]) -> Iterator[Breach]:
    above: dict[str, dict[Module, tuple[floors.Need, str]]] = {}
    for module in modules:
        machine, *others = machines_in_use(module)
        promised = tags.promised_floors(package, "" if others else machine)
        needs = floors.needs_of(loading, module)
        for need in sorted(needs, key=lambda need: (need.level, need.name)):
            scale, version = need.level
            if scale in promised and version > promised[scale][0]:
                above.setdefault(scale, {})[module] = need, promised[scale][1]
    for scale, highest in above.items():
        essential = _essential(loading, modules)
        for module, (need, claim) in highest.items():
            # macOS goes on to load a library that was built for a later release, which works
            # unless it uses what is new.
            is_used = module in essential or len(highest) == len(modules)
            certain = scale == Platform.GLIBC and is_used
            yield Breach(Promise.FLOOR, module, need.name, claim, certain, needed=need.level)


def _essential(loading: Loading, modules: list[Module]) -> set[Module]:
    """What an import or a command loads must work. The rest may be loaded only on request."""
    entries = (module for module in modules if module.is_program or is_extension(module.file))
    processes = (loading.processes.get(module) or loading.start(module) for module in entries)
    return {module for process in processes for module in process.order}


def above_ceilings(loading: Loading, package: Package, modules: list[Module]) -> Iterator[Breach]:
    """It is never certain: a newer libstdc++ or zlib is often at hand, as in a conda environment."""
    if not (promised := tags.promised_floors(package).get(Platform.GLIBC)):
        return
    glibc, tag = promised
    for module in modules:
        ceilings = manylinux.ceilings(glibc, module.file.facts.machine or "")
        highest: dict[str, floors.Need] = {}
        for need in sorted(floors.needs_of(loading, module), key=lambda need: Version(need.name)):
            family = need.name.rpartition("_")[0]
            if family in ceilings and Version(need.name) > ceilings[family]:
                highest[family] = need
        for family, need in highest.items():
            allowed = (f"{family}_{ceilings[family]}",) if any(ceilings[family]) else ()
            yield Breach(
                Promise.CEILING,
                module,
                need.name,
                tag,
                certain=False,
                needed=need.level,
                names=allowed,
            )
