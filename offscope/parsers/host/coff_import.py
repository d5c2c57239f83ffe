"""The short form of an import library's member, as lld and Microsoft's tools write it."""

from struct import Struct

from offscope.model import Export, Facts, File
from offscope.parsers.base import Context, Host
from offscope.parsers.host.coff import MACHINES
from offscope.parsers.window import Window

_HEADER = Struct("<6xH4xIHH")
_BY_ORDINAL, _NO_PREFIX, _UNDECORATE, _EXPORT_AS = 0, 2, 3, 4


def read(data: Window, context: Context) -> Host:
    machine, size, ordinal, bits = data.unpack(_HEADER, 0, "the import header")
    text = data.window(_HEADER.size, size, "the import's names")
    name = text.string(0, "the import's name")
    dll_at = text.find(b"\0") + 1
    dll = text.string(dll_at, "the DLL name")
    # How the DLL's own name for it follows from the symbol.
    spelling = bits >> 2 & 7
    if spelling in (_NO_PREFIX, _UNDECORATE) and name.startswith(("?", "@", "_")):
        name = name[1:]
    if spelling == _UNDECORATE:
        name = name.partition("@")[0]
    if spelling == _EXPORT_AS:
        name = text.string(text.find(b"\0", dll_at) + 1, "the export's name")
    export = Export(
        name,
        kind="data" if bits & 3 else "function",
        ordinal=ordinal if spelling == _BY_ORDINAL else None,
    )
    facts = Facts(type="import library", machine=MACHINES[machine], dll_name=dll)
    return Host(File(path="", format="coff", facts=facts, exports=(export,)))
