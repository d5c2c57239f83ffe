"""Several inputs as one build, as if a folder held them all."""

import os
import posixpath
from collections.abc import Sequence

from msgspec.structs import replace

from offscope.model import Build, File
from offscope.parsers.inputs import with_copies


def together(builds: Sequence[Build]) -> Build:
    """Several builds as one. Each lies under its path from the nearest folder that they share."""
    paths = [build.path.replace(os.sep, "/").rstrip("/") for build in builds]
    if any(path.startswith(("/", "..")) for path in paths):
        paths = [os.path.abspath(build.path).replace(os.sep, "/") for build in builds]
    folders = os.path.commonprefix([posixpath.normpath(path).split("/")[:-1] for path in paths])
    files, packages = [], []
    for build, path in zip(builds, paths, strict=True):
        name = "/".join(posixpath.normpath(path).split("/")[len(folders) :])
        files += [_moved(file, build, name) for file in build.files]
        packages += [replace(own, root=f"{name}/{own.root}") for own in build.packages]
    return Build(
        path="/".join(folders) or ".",
        files=with_copies(sorted(files, key=lambda file: file.path)),
        packages=tuple(packages),
        size=sum(build.size or 0 for build in builds),
        formats=min((build.formats for build in builds), key=len),
        records=min((build.records for build in builds), key=len),
        depth=min(build.depth for build in builds),
    )


def _moved(file: File, build: Build, name: str) -> File:
    if build.single or (file.is_listing and file.path == posixpath.basename(name)):
        return replace(file, path=name, copy_of=None)
    leads_to = file.facts.leads_to and f"{name}/{file.facts.leads_to}"
    return replace(
        file,
        path=f"{name}/{file.path}",
        links=tuple(f"{name}/{link}" for link in file.links),
        copy_of=None,
        facts=replace(file.facts, leads_to=leads_to),
    )
