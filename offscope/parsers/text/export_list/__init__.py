"""A .def file, a version script or a plain list of names, given by name to stand for a library."""

import re
from collections.abc import Iterable

from offscope.model import Export, Facts, File
from offscope.names.paths import looks_binary
from offscope.names.text import file_text
from offscope.parsers.base import Context
from offscope.parsers.window import Window

_LARGEST = 64 << 20
_DEF_START = re.compile(r"(?:\s|;[^\n]*+)*+(?:LIBRARY|NAME|DESCRIPTION|VERSION|\w+SIZE|EXPORTS)\b")
_BLANK = r"(?:\s|#[^\n]*+|/\*(?:[^*]|\*(?!/))*+\*/)*+"
# It goes far enough to tell a script from JSON.
_SCRIPT_START = re.compile(
    rf"{_BLANK}(?:VERSION{_BLANK}\{{{_BLANK})?(?:\"[^\"]*+\"|[\w.$-]*+){_BLANK}\{{{_BLANK}"
    rf'(?:(?:global|local)\s*+:|extern\s*+"|(?:"[^"]*+"|[^\s;{{}}"]++|\}}[\w.\s]*+){_BLANK};)'
)
_OPEN_ENDED = "it has no `local: *`, so a library also exports the names that it does not list"


def read(data: Window, context: Context) -> File | None:
    if not context.named or looks_binary(context.name) or data.size > _LARGEST:
        return None
    from offscope.parsers.text.export_list import module_definition, plain, version_script

    # With CR alone as its line end, a file would be one long comment.
    text, name = re.sub(r"\r\n?", "\n", file_text(data.copy())), context.name.lower()
    if _DEF_START.match(text) and re.search(r'(?<![\w"])EXPORTS\b', text):
        return _file("def", module_definition.exports(text))
    if _SCRIPT_START.match(text) or (name.endswith((".map", ".ver")) and "{" in text):
        script = version_script.Script(text)
        notes = () if script.hides_the_rest else (_OPEN_ENDED,)
        return _file("version-script", script.exports, notes)
    if name.endswith(".def") and re.search(r'(?<![\w"])(?:EXPORTS|LIBRARY)\b', text):
        return _file("def", module_definition.exports(text))
    if exports := plain.exports(text, name):
        return _file("export-list", exports)
    return None


def _file(name: str, exports: Iterable[Export], notes: tuple[str, ...] = ()) -> File:
    distinct = {export.key: export for export in exports}
    return File(
        path="",
        format=name,
        facts=Facts(type="export list"),
        exports=tuple(distinct.values()),
        notes=notes,
    )
