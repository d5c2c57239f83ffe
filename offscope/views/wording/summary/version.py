"""Do these changes need more than a patch release, and did they get it?"""

from collections.abc import Iterator

from offscope.diff.report import Report
from offscope.diff.tallies import Move
from offscope.views.wording.summary.room import Room

_RISES = ("goes back", "has not changed", "is a patch", "is a minor release", "is a major release")


def version(report: Report, room: Room) -> Iterator[str]:
    needed = report.policy.breaking_needs
    if not report.old or not (needed or report.new.packages):
        return
    from offscope.diff.versioning import ReleaseVersions, is_break

    steps = set(ReleaseVersions(report).steps.values())
    has_break = any(map(is_break, report.rulings))
    if not steps and not (needed and has_break):
        return
    clauses = ["these changes need more than a patch release" if has_break else _no_break(report)]
    if has_break and needed:
        clauses[0] = f"these changes need a {needed} release, by the policy"
    if not steps:
        clauses.append("the inputs state no version")
    elif has_break and len(steps) == 1:
        step = steps.pop()
        clauses.append(f"{room.change(step.old, step.new)} {_RISES[step.rise]}")
    yield from room.packed(clauses)


def _no_break(report: Report) -> str:
    if any(ruling.level == "breaking" for ruling in report.rulings):
        return "a higher version would not fix what is breaking here"
    if report.gaps:
        return "cannot tell whether a patch release will do, since not all could be read"
    if any(ruling.level == "warning" and not ruling.rule.about_policy for ruling in report.rulings):
        return "no break was found; the warnings may call for more than a patch"
    if report.exports.moves[Move.ADDED]:
        return "no break was found; new exports usually come with a minor release"
    return "nothing that was compared needs more than a patch release"
