"""What a build holds, as plain immutable records.

Field names are the JSON field names, so they are part of the public contract. A field that does
not apply keeps its default and is left out of the JSON.
"""

from offscope.model.base import Evidence, Gap, Part, Reason, Record, Value
from offscope.model.build import (
    Build,
    Damage,
    Depth,
    Environment,
    File,
    HostGpu,
    Installed,
    Package,
    Recorded,
    Requirement,
    SearchFolder,
    ThisMachine,
)
from offscope.model.device import AS_DATA, Body, Image, Kernel, Kpack, Resources, Stub
from offscope.model.host import (
    LOAD_FACTS,
    ArchiveMember,
    Export,
    Facts,
    FileType,
    Import,
    Section,
    Slice,
    Vtable,
)
from offscope.model.toolchain import Compiler, OptionSet

__all__ = [
    "AS_DATA",
    "LOAD_FACTS",
    "ArchiveMember",
    "Body",
    "Build",
    "Compiler",
    "Damage",
    "Depth",
    "Environment",
    "Evidence",
    "Export",
    "Facts",
    "File",
    "FileType",
    "Gap",
    "HostGpu",
    "Image",
    "Import",
    "Installed",
    "Kernel",
    "Kpack",
    "OptionSet",
    "Package",
    "Part",
    "Reason",
    "Record",
    "Recorded",
    "Requirement",
    "Resources",
    "SearchFolder",
    "Section",
    "Slice",
    "Stub",
    "ThisMachine",
    "Value",
    "Vtable",
]
