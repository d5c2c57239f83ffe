"""From a `pypi:` path to wheels in the cache."""

import posixpath
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from typing import NamedTuple

from packaging.utils import InvalidName, canonicalize_name
from packaging.version import InvalidVersion, Version
from pypi_simple import DistributionPackage

from offscope.diff.packages import Names, names_of
from offscope.grouping import grouped
from offscope.index import choice
from offscope.index.client import FetchError, Index
from offscope.model import File
from offscope.names.paths import INDEX_PREFIX
from offscope.names.text import listed
from offscope.parsers.cache import on_disk
from offscope.platforms.packages import package_name
from offscope.request import Progress

_AT_A_TIME = 8  # downloads
_PAUSE = 0.1  # seconds between two reports of progress


class NoPast(FetchError):
    """The index has no release before the one that it is to be compared with."""


class Published(NamedTuple):
    path: str  # `pypi:NAME==VERSION`, as the index has it
    wheels: dict[str, DistributionPackage]  # by file name

    @property
    def names(self) -> Names:
        return names_of(self.wheels)

    def listed_only(self, file_name: str) -> File:
        """It stands for a wheel that was not downloaded."""
        digest = self.wheels[file_name].digests.get("sha256", "")
        return File(path=file_name, format="other", sha256=digest)


def find(index: Index, path: str, before: Names) -> Published:
    """Without a version it is the newest, or the newest that is older than the packages `before`."""
    project, wanted = _parsed(path)
    files = index.files(project)
    is_own = any(name.project == project for name in before.values())
    if files is None:
        # A name that the other side does not bear is more likely misspelt than new.
        problem = NoPast if is_own and not wanted else FetchError
        raise problem("missing", f"{index.name} has no project of this name")
    by_version = _wheels_by_version(files, project)
    usable = {
        v: kept for v, own in by_version.items() if (kept := [w for w in own if not w.is_yanked])
    }
    below = choice.version_of(project, before)
    version = wanted or choice.newest(usable, below)
    if not version and _is_placeholder(below) and (latest := choice.newest(usable, None)):
        # A shallow clone has no tags, so setuptools-scm calls its build 0.1.dev1. That is no first release.
        raise FetchError(
            "missing",
            f"every release on {index.name} is newer than the build's version, {below}. "
            f"Correct that, or name the baseline, as in {INDEX_PREFIX}{project}=={latest}",
        )
    if not version:
        older = f" that is older than {below}" if below else ""
        problem = NoPast if is_own else FetchError
        raise problem("missing", f"{index.name} has no final release with wheels{older}")
    if version not in by_version:
        known = listed([str(each) for each in sorted(usable, reverse=True)], 4) or "none"
        raise FetchError("missing", f"{index.name} has no wheels of this version; it has {known}")
    # A release that was yanked whole is still given to one who names it, as installers do.
    wheels = usable.get(version) or by_version[version]
    spelled = next(each for each in by_version if each == version)
    return Published(f"{INDEX_PREFIX}{project}=={spelled}", {w.filename: w for w in wheels})


def _is_placeholder(version: Version | None) -> bool:
    """Whether it is what build tools write when they cannot find out the version."""
    if not version:
        return False
    return version.is_devrelease or bool(version.local) or not any(version.release)


def _parsed(path: str) -> tuple[str, Version | None]:
    project, pinned, version = path.removeprefix(INDEX_PREFIX).partition("==")
    try:
        return canonicalize_name(project, validate=True), Version(version) if pinned else None
    except (InvalidName, InvalidVersion):
        raise FetchError("malformed", "write it as pypi:NAME or pypi:NAME==VERSION") from None


def _wheels_by_version(
    files: Iterable[DistributionPackage], project: str
) -> dict[Version, list[DistributionPackage]]:
    def version(file: DistributionPackage) -> Version | None:
        # The name becomes a path in the cache, so it must not lead anywhere else.
        if posixpath.basename(file.filename) != file.filename or set(file.filename) & set("\\:\0"):
            return None
        name = package_name(file.filename)
        is_wheel = name and name.kind == "wheel" and name.project == project
        return Version(name.version) if name and is_wheel else None

    return {found: own for found, own in grouped(files, version).items() if found}


def download(
    index: Index, release: Published, chosen: list[str], tell: Callable[[Progress], None]
) -> None:
    """A release may have a hundred wheels, so several are fetched at a time."""
    sizes = [release.wheels[name].size for name in chosen]
    total = sum(filter(None, sizes)) if all(sizes) else 0  # Not every index gives sizes.
    received = dict.fromkeys(chosen, 0)
    has_ended = threading.Event()

    def fetch(name: str) -> None:
        def advance(count: int) -> None:
            if has_ended.is_set():
                raise CancelledError
            received[name] += count

        index.download(release.wheels[name], on_disk(release.path), advance)

    pool = ThreadPoolExecutor(_AT_A_TIME)
    try:
        downloads = [pool.submit(fetch, name) for name in chosen]
        for number, (name, pending) in enumerate(zip(chosen, downloads, strict=True), 1):
            text = f"downloading {number} of {len(chosen)}: {name}"
            while True:
                tell(Progress(text, min(sum(received.values()), total), total))
                if wait([pending], _PAUSE).done:
                    break
            pending.result()
    finally:
        # After an error or Ctrl+C, those that are under way stop and remove what they wrote.
        has_ended.set()
        pool.shutdown(cancel_futures=True)
