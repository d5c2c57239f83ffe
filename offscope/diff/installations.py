"""Which installation of the new build stands for which of the old, and whose consumers are whose."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from offscope.answers.installation import Installation, installations, is_set, split
from offscope.answers.linking import is_link_input
from offscope.answers.unlinked import is_unlinked
from offscope.diff.matching import match
from offscope.diff.notes import Note, Remark, Topic
from offscope.diff.tables.files import counterparts
from offscope.model import Build, File


class PairedInstallations(NamedTuple):
    """One that came or went stands beside an empty one. With no old build, the old side is None."""

    pairs: list[tuple[Installation | None, Installation]]
    notes: Sequence[Note] = ()


def pair_installations(old: Build | None, new: Build) -> PairedInstallations:
    if not old:
        return PairedInstallations([(None, each) for each in installations(new)])
    if not (is_set(old) or is_set(new)):
        return PairedInstallations([(Installation(old), Installation(new))])
    olds, news = split(old), split(new)
    notes: list[Remark] = []
    if len(olds) == 1 or len(news) == 1:
        # One side names no wheel, so only its contents tell which one it stands for.
        closest = max(((a, b) for a in olds for b in news), key=lambda pair: _likeness(*pair))
        pairs = [closest]
    else:
        pairs, notes = _by_wheel(olds[:-1], news[:-1])
        pairs.append((olds[-1], news[-1]))
    used = {side for pair in pairs for side in pair}
    replaced = {note.file for note in notes}
    gone = [each for each in olds if each not in used and replaced.isdisjoint(each.wheels)]
    pairs += [(each, _nothing(new)) for each in gone]
    pairs += [(_nothing(old), each) for each in news if each not in used]
    return PairedInstallations(list(pairs), notes)


def _by_wheel(
    olds: list[Installation], news: list[Installation]
) -> tuple[list[tuple[Installation, Installation]], list[Remark]]:
    def tags(each: Installation) -> tuple[str, ...]:
        """Two wheels for the same users may differ in their floors."""
        root, name = next(iter(each.wheels.items()))
        return name.project, *root.split("-")[-3:]

    pairs, gone, fresh = match(olds, news, tags, lambda each: next(iter(each.wheels.values())))
    notes = []
    for was in gone:
        root, name = next(iter(was.wheels.items()))
        heirs = [
            (now, path)
            for now in (*fresh, *news)
            for path, other in now.wheels.items()
            if other.serves_users_of(name)
        ]
        if heirs and heirs[0][0] in fresh:
            fresh.remove(heirs[0][0])
            pairs.append((was, heirs[0][0]))
        elif heirs:
            # An abi3 wheel may replace several, and is compared with the first of them.
            notes.append(Remark(Topic.WHEEL_REPLACED, root, (heirs[0][1],)))
    return pairs, notes


def _likeness(old: Installation, new: Installation) -> tuple[int, int]:
    def fit(was: File, now: File) -> bool:
        return was.is_module and (was.format, was.facts.machine) == (now.format, now.facts.machine)

    pairs = list(counterparts(old.build, new.build))
    return sum(fit(*pair) for pair in pairs), sum(was.name == now.name for was, now in pairs)


def _nothing(build: Build) -> Installation:
    """Where the build's folder could not be listed whole, a wheel may only seem to be absent."""
    files = tuple(file for file in build.files if file.format == "directory")
    return Installation(replace(build, files=files, packages=(), logs=(), size=None, single=False))


def consumer_files(builds: Sequence[Build]) -> list[File]:
    """Under the paths that the user knows them by. A folder with linked modules is given for those."""
    found = []
    for build in builds:
        is_linked = any(file.is_module for file in build.files)
        for file in build.files:
            if file.is_module or (is_unlinked(file) and not is_linked):
                path = build.path if build.single else f"{build.path.rstrip('/')}/{file.path}"
                found.append(replace(file, path=path))
    return found


def consumers_of(
    installation: Installation, among: Sequence[Installation], consumers: list[File]
) -> list[File]:
    """Those that are for its system and machine. The first installation gets those that fit none."""

    def fits(consumer: File, each: Installation) -> bool:
        modules = (file for file in each.build.files if file.is_module)
        if not (consumer.is_module or is_link_input(consumer)):
            return any(modules)  # A list of names is for any machine.
        return any(
            set(consumer.machines) & set(module.machines)
            and (consumer.format == module.format or not consumer.is_module)
            for module in modules
        )

    def is_homeless(consumer: File) -> bool:
        return installation is among[0] and not any(fits(consumer, each) for each in among)

    return [file for file in consumers if fits(file, installation) or is_homeless(file)]
