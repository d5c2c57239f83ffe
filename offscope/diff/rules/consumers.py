"""Who will fail to load."""

from collections.abc import Iterator

from offscope.diff import linkage
from offscope.diff.analysis import Analysis
from offscope.diff.result import Change, Severity
from offscope.diff.rule import Cause, Hit, rule
from offscope.diff.rules.common import display


@rule(
    "consumer.broken",
    "breaking",
    "A module would no longer load",
    "A program or driver imports something that the build does not supply. On Windows it fails to "
    "load; on Linux it fails to load or at the first call. A plug-in loader may only warn, and go "
    "on with no devices.",
    "Export the missing symbols, or build the driver in. Else rebuild the consumer and ship both.",
    alone=True,
)
def broken(analysis: Analysis) -> Iterator[Hit]:
    hints = {
        name: hint
        for _, table in analysis.export_tables()
        if analysis.imports
        for name, hint in table.hints.items()
    }
    known = _broken_before(analysis)
    for path, (_, imports) in analysis.imports.items():
        for item, found in imports:
            if found.state != "missing" or (path, item.key) in known:
                continue
            hint = hints.get(item.name or "")
            cause = Cause("import", "missing: their modules would not load")
            if found.guessed:
                # Where an old build would have given proof, a guess is only a warning.
                level: Severity | None = "warning" if analysis.old else None
                cause = Cause("import", "apparently missing", severity=level, evidence="inferred")
            elif item.delay:
                cause = Cause("delay-loaded import", "missing: the first call would fail")
            yield Hit(
                cause,
                Change(
                    path,
                    item.key,
                    "resolved" if analysis.old else "needed",
                    None,
                    display=display(item.key, item.name),
                    hint=hint.name if hint else None,
                    confidence=hint.confidence if hint else None,
                    detail=f"{found.why}; {hint.reason}" if hint else found.why,
                ),
            )


def _broken_before(analysis: Analysis) -> set[tuple[str, str]]:
    """A module of the build that lacked an import in the old build too shows no change."""
    suspects = {
        p
        for p, (_, found) in analysis.imports.items()
        if any(r.state == "missing" for _, r in found)
    }
    if not analysis.old or not suspects:
        return set()
    before = analysis.libraries(analysis.old)
    return {
        (pair.path, item.key)
        for pair in analysis.pairs
        if pair.path in suspects and linkage.is_module(pair.old)
        for item, found in linkage.resolve(pair.old, before, None)
        if found.state == "missing"
    }
