"""Who will fail to load."""

from collections.abc import Iterator, Sequence

from offscope.diff.analysis import Analysis
from offscope.diff.loading import linkage
from offscope.diff.matching import grouped
from offscope.diff.result import Severity
from offscope.diff.rule import Cause, Hit, Look, rule
from offscope.diff.rules import folds, lines
from offscope.diff.tables.row import TableName
from offscope.names.paths import short_file
from offscope.names.text import counted


def _by_module(hits: Sequence[Hit], width: int) -> list[str]:
    by_file = grouped(hits, lambda hit: hit.file)
    column = max(len(short_file(path)) for path in by_file)
    found = []
    for path, members in sorted(by_file.items(), key=lambda item: -len(item[1])):
        head = f"{short_file(path):{column}}  {len(members):>2} missing  "
        found.append(head + folds.names(members, max(width - len(head), 24))[0])
    return found


def _heading(message: str, hits: Sequence[Hit], analysis: Analysis) -> str:
    broken = len({hit.file for hit in hits})
    total = counted(max(len(analysis.consumers), broken), "consumer")
    missing = counted(len({hit.subject for hit in hits}), "import")
    return f"Would not load: {broken} of {total}, {missing} missing"


_LOOK = Look(_by_module, lines.usual, TableName.IMPORTS, names_files=True, line_each=True)
_CERTAIN = Cause(
    "import", "missing: their modules would not load", look=_LOOK._replace(heading=_heading)
)


@rule(
    "consumer.broken",
    "breaking",
    "A module would no longer load",
    "A program or driver imports something that the build does not supply. On Windows it fails to "
    "load; on Linux it fails to load or at the first call. A plug-in loader may only warn, and go "
    "on with no devices.",
    "Export the missing symbols, or build the driver in. Else rebuild the consumer and ship both.",
    _LOOK,
    alone=True,
)
def broken(analysis: Analysis) -> Iterator[Hit]:
    known = _broken_before(analysis)
    for path, (_, imports) in analysis.imports.items():
        missing = [
            (i, r) for i, r in imports if r.state == "missing" and (path, i.key) not in known
        ]
        if not missing:
            continue
        rows = grouped(analysis.by_path[path].imports, lambda row: row.new)
        for item, found in missing:
            hints = (table.hints.get(item.name or "") for _, table in analysis.export_tables())
            cause = _CERTAIN
            if found.guessed:
                # Where an old build would have given proof, a guess is only a warning.
                level: Severity | None = "warning" if analysis.old else None
                cause = Cause("import", "apparently missing", severity=level, evidence="inferred")
            elif item.delay:
                cause = Cause("delay-loaded import", "missing: the first call would fail")
            yield Hit(
                cause,
                path,
                item.key,
                "resolved" if analysis.old else "needed",
                None,
                lines.display(item.key, item.name),
                tuple(rows.get(item, ())),
                notes=(found.why,),
                hint=next(filter(None, hints), None),
            )


def _broken_before(analysis: Analysis) -> set[tuple[str, str]]:
    """A module of the build that lacked an import in the old build too shows no change."""
    imports = analysis.imports.items()
    suspects = {path for path, (_, found) in imports if any(r.state == "missing" for _, r in found)}
    if not analysis.old or not suspects:
        return set()
    before = analysis.libraries(analysis.old)
    return {
        (pair.path, item.key)
        for pair in analysis.pairs
        if pair.path in suspects and pair.old.is_module
        for item, found in linkage.resolve(pair.old, before, None)
        if found.state == "missing"
    }
