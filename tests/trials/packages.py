"""What the trials on both platforms share: a random package, the changes to it, and the verdicts."""

import copy
import hashlib
import random
import shutil
import subprocess
from dataclasses import dataclass, field

import offscope


@dataclass
class Need:
    """A library as its user saw it when it was linked: by name, with each import's version or ordinal."""

    name: str
    imports: dict
    delay: bool = False


@dataclass
class Part:
    """A program, a library or a plug-in."""

    folder: str
    name: str
    own_name: str | None
    exports: dict = field(default_factory=dict)  # each one's version or ordinal, or None
    needs: list = field(default_factory=list)
    traits: dict = field(default_factory=dict)
    links: list = field(default_factory=list)

    @property
    def path(self):
        return f"{self.folder}/{self.name}"


@dataclass
class Package:
    program: Part
    plugin: Part
    libraries: list

    @property
    def parts(self):
        return [self.program, self.plugin, *self.libraries]

    def users(self, library):
        """Each part that was linked against it, with its need."""
        return [(p, need) for p in self.parts for need in p.needs if need.name == library.own_name]

    def opened(self):
        """What the program must open itself, since nothing links against it."""
        return [self.plugin, *(library for library in self.libraries if not self.users(library))]


def link_against(chance, user, library, numbered=True):
    names = chance.sample(sorted(library.exports), min(len(library.exports), chance.randint(1, 3)))
    user.needs.append(
        Need(library.own_name, {n: library.exports[n] if numbered else None for n in names})
    )


def wire(chance, package, numbered=lambda: True):
    """Each library is used by something before it, so there is no cycle."""
    for index, library in enumerate(package.libraries):
        earlier = package.parts[: index + 2]
        for user in chance.sample(earlier, chance.randint(1, 2)):
            link_against(chance, user, library, numbered())


def remove_export(chance, package, library):
    if len(library.exports) > 1:
        del library.exports[chance.choice(sorted(library.exports))]


def move_export(chance, package, library):
    other = chance.choice(package.libraries)
    if len(library.exports) > 1 and other is not library:
        name = chance.choice(sorted(library.exports))
        other.exports[name] = library.exports.pop(name)


def delete(chance, package, library):
    if len(package.libraries) > 1:
        package.libraries.remove(library)


def move_file(chance, package, library):
    library.folder = chance.choice(["bin", "lib", "lib64", "plugins"])


def need_another(chance, package, library):
    user = chance.choice(package.parts[: package.parts.index(library)])
    taken = {name for need in user.needs for name in need.imports} | set(user.exports)
    if all(need.name != library.own_name for need in user.needs) and not taken & set(
        library.exports
    ):
        link_against(chance, user, library)


def built(command, source, cache, suffix=""):
    """The output of a compiler or linker, which is run once for each distinct call."""
    target = cache / (hashlib.sha256(repr((command, source)).encode()).hexdigest()[:24] + suffix)
    if not target.exists():
        words = [str(word).replace("OUT", str(target)) for word in command]
        subprocess.run(words, input=source.encode(), cwd=cache, check=True, capture_output=True)
    return target


def trial(platform, seed, scratch):
    """(whether the changed package runs, the model's worst `consumer.broken`, the changes)."""
    chance = random.Random(seed)
    old = platform.package(chance)
    new, changes = copy.deepcopy(old), chance.choices(platform.CHANGES, k=chance.randint(1, 2))
    for change in changes:
        change(chance, new, chance.choice(new.libraries))
    cache = scratch / "cache"
    cache.mkdir(exist_ok=True)
    for side, package in (("old", old), ("new", new)):
        shutil.rmtree(scratch / side, ignore_errors=True)
        for part in package.parts:
            path = scratch / side / part.path
            path.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(platform.build(part, package, cache), path)
            for link in part.links:
                path.with_name(link).symlink_to(part.name)
    assert platform.runs(old, scratch / "old"), (
        f"seed {seed}: the package did not run to begin with"
    )
    findings = offscope.compare(scratch / "old", scratch / "new").findings
    said = next((f.severity for f in findings if f.rule == "consumer.broken"), None)
    return platform.runs(new, scratch / "new"), said, [change.__name__ for change in changes]
