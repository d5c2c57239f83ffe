"""What can be given along with the builds: consumers, logs, link inputs and debug files."""

from typing import Any, NamedTuple

from offscope.views.tui.session import Session


class AttachmentKind(NamedTuple):
    name: str
    purpose: str
    option: str = ""  # the field of `Options` that holds their paths
    side: int = -1  # for a log, which has no such field: the place of its build

    def paths(self, session: Session) -> tuple[str, ...]:
        if self.option:
            return tuple(getattr(session.options, self.option))
        log = session.sides[self.side].log
        return (log,) if log else ()

    def set_paths(self, session: Session, paths: tuple[str, ...]) -> None:
        """A build has one log, so a second replaces the first."""
        before = self.paths(session)
        session.forget(list(before))
        if self.option:
            fields: dict[str, Any] = {self.option: tuple(dict.fromkeys(paths))}
            session.options = session.options._replace(**fields)
        else:
            sides = list(session.sides)
            sides[self.side] = sides[self.side]._replace(log=paths[-1] if paths else None)
            session.sides = tuple(sides)
        session.forget(list(paths))


CONSUMERS = AttachmentKind("Consumers", "drivers or programs that must keep loading", "consumers")
_OTHERS = (
    AttachmentKind(
        "Link inputs", "objects and archives, to see where exports come from", "link_inputs"
    ),
    AttachmentKind("Debug files", "separate debug information, to compare types", "debug"),
    AttachmentKind("Other packages", "those installed beside it, such as torch", "beside"),
)
_LOG = "for the options of its SYCL device links"


def kinds(session: Session) -> list[AttachmentKind]:
    logs = [AttachmentKind("Build log", _LOG)]
    if len(session.sides) > 1:
        old, new = (word.capitalize() for word in session.side_words)
        logs = [
            AttachmentKind(f"{old} build log", _LOG, side=0),
            AttachmentKind(f"{new} build log", _LOG),
        ]
    return [CONSUMERS, *logs, *_OTHERS]
