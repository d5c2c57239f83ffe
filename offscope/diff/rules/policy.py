"""What the policy itself asks for."""

from collections.abc import Iterator

from offscope.diff.analysis import Analysis
from offscope.diff.linkage import is_module
from offscope.diff.policy import matches, matches_file, matches_name
from offscope.diff.result import Change
from offscope.diff.rule import RULES, Cause, Hit, rule
from offscope.model import File

_BEFORE_LINKING = ("object", "static library", "import library")


def _exports(file: File, pattern: str) -> bool:
    """As `dlsym` would find it, unless the pattern names a version."""
    return not file.whole("exports") or any(
        (export.default and matches_name(export.bare, pattern))
        or ("@" in pattern and matches(export.key, pattern))
        for export in file.exports
        if export.visibility != "hidden"
    )


def _has_target(file: File, pattern: str) -> bool:
    names = {name for image in file.images for name in (image.target, *image.devices)}
    return not file.whole("images") or any(matches(name, pattern) for name in names)


@rule(
    "policy.required",
    "breaking",
    "A required export or target is absent",
    "The policy lists it under `require`. That is the only guard for a symbol that consumers find "
    "with dlsym or GetProcAddress, since it is in no import table.",
    "Restore it, or take it out of the policy.",
    alone=True,
)
def required(analysis: Analysis) -> Iterator[Hit]:
    build = analysis.new
    for entry in analysis.policy.require if build.whole else ():
        files = [file for file in build.files if not file.opaque and file.format != "log"]
        # With `file`, each file that matches must have it; without, any one will do.
        # A static library beside a shared one does not vouch for it.
        shipped = (
            [f for f in files if f.facts.type not in _BEFORE_LINKING]
            if any(map(is_module, files))
            else files
        )
        groups = [(build.files[0].path if build.single else ".", shipped)]
        if entry.file:
            groups = [
                (file.path, [file])
                for file in files
                if any(
                    matches_file(name, entry.file)
                    for name in (
                        file.path,
                        *file.links,
                        file.facts.soname or file.facts.dll_name or "",
                    )
                )
            ]
            if not groups and all(file.whole("file") for file in files):
                yield Hit(
                    Cause("required file", "absent"),
                    Change(entry.file, entry.file, "required", None),
                )
        for path, members in groups:
            for noun, has, names in (
                ("export", _exports, entry.exports),
                ("target", _has_target, entry.targets),
            ):
                for name in names:
                    if not any(has(file, name) for file in members):
                        yield Hit(
                            Cause(f"required {noun}", "absent"),
                            Change(path, name, "required", None),
                        )


@rule(
    "policy.stale",
    "warning",
    "A policy entry matched nothing",
    "The change that it accepted is no longer there, and the entry could hide a later one.",
    "Delete the entry.",
    alone=True,
)
def stale(analysis: Analysis) -> Iterator[Hit]:
    """Runs last, when the other rules have had their chance to use each entry."""
    builds = filter(None, (analysis.old, analysis.new, *analysis.consumer_builds))
    if any(file.gaps for build in builds for file in (*build.files, *build.logs)):
        return  # an entry may be for something that could not be read
    for entry in analysis.acceptor.unused:
        if entry.rule != "policy.stale" and (analysis.old or RULES[entry.rule].alone):
            path = analysis.policy.path or ""
            change = Change(path, entry.subject, entry.rule, None, entry.rule, detail=entry.reason)
            yield Hit(Cause("policy entry", "matched nothing"), change)
