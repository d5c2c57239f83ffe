"""Reads the environments among the inputs of one request, each as deep as the question needs."""

import os
import platform
import re
import tempfile
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial

from msgspec.structs import replace

from offscope.model import Build, Depth, File, Host, HostGpu
from offscope.names.text import path_text
from offscope.parsers.base import Known
from offscope.parsers.disk import digest_of, is_stamp, opened
from offscope.parsers.environment import interpreter, system
from offscope.parsers.environment.recognition import may_be_image
from offscope.parsers.environment.survey import Survey
from offscope.parsers.environment.tree import Tree
from offscope.parsers.inputs import read_blob
from offscope.parsers.large import large_file
from offscope.parsers.limits import Budget
from offscope.parsers.walk import FAULTS, Blob, unread
from offscope.parsers.workers import Workers

_PYTHON_FOLDER = re.compile(r"python3\.\d+t?/")


class EnvironmentReader:
    """`known` and `workers` are those of the request, and read to its full depth."""

    def __init__(
        self, known: Known, workers: Workers, max_size: int | None, tell: Callable[[str], None]
    ) -> None:
        self._known, self._workers, self._max_size, self._tell = known, workers, max_size, tell
        self._headers = Known(depth=min(known.depth, Depth.DEVICE_HEADERS))
        self._headers.hashes = known.hashes
        self._surveys: dict[str, Survey] = {}
        self._images: set[str] = set()
        self._scratch = ExitStack()

    def close(self) -> None:
        self._scratch.close()

    def read(self, path: str, in_full: bool, here: bool = False) -> Build | None:
        """None if the path turns out to be no environment."""
        if not (tree := self._tree(path, here)):
            return None
        # An image or a root file system brings its own libraries, and takes only the GPU from here.
        uses_system = here and tree.location != "/"
        inherited = os.environ.get("LD_LIBRARY_PATH", "") if uses_system else ""
        read = partial(self._read, self._headers)
        survey = self._surveys[path_text(path)] = Survey(path_text(path), tree, read, inherited)
        if path in self._images:
            self._images.add(survey.path)
        if in_full and self._known.depth >= Depth.KERNELS:
            build = self._deepened(survey, survey.paths)
        else:
            build = self._finished(survey.build(self._headers.depth))
        return self._on_this_machine(build, tree, uses_system) if here else build

    def _tree(self, path: str, here: bool) -> Tree | None:
        if may_be_image(path):
            from offscope.parsers.environment.image import image_tree

            self._images.add(path)
            scratch = self._scratch.enter_context(tempfile.TemporaryDirectory(prefix="offscope-"))
            return image_tree(path, scratch, Budget(self._max_size), self._tell)
        if os.path.isdir(path):
            return interpreter.environment_tree(path, here)
        return interpreter.interpreter_tree(path)

    def _read(self, known: Known, places: dict[str, str]) -> dict[str, File]:
        found, budget = {}, Budget(self._max_size)
        for path, place in places.items():
            self._tell(path)
            try:
                with opened(place) as data:
                    budget.admit(data.size)
                    blob = Blob(path, data)
                    found[path] = read_blob(blob, budget, known, lambda _: self._tell(blob.path))
            except FAULTS as error:
                found[path] = unread(path, error)
        return found

    def _read_in_full(self, places: dict[str, str]) -> dict[str, File]:
        large = [file for path, place in places.items() if (file := large_file(path, place))]
        self._workers.expect(large)
        apart = {file.label for file in large}
        found = self._read(self._known, {p: place for p, place in places.items() if p not in apart})
        for file in large:
            found[file.label] = self._workers.read(file, partial(self._tell, file.label))
        return found

    def _deepened(self, survey: Survey, paths: list[str]) -> Build:
        depth = Depth.CODE if self._known.store else Depth.KERNELS
        return self._finished(survey.build(depth, survey.read(paths, self._read_in_full)))

    def _finished(self, build: Build) -> Build:
        """An image's files will be gone from the temporary folder, so their stamps will not do."""
        if build.path not in self._images:
            return build
        files = (
            replace(file, digest=self._known.hashes.of(file.digest))
            if file.digest and is_stamp(file.digest)
            else file
            for file in build.files
        )
        return replace(build, files=tuple(files))

    def _on_this_machine(self, build: Build, tree: Tree, uses_system: bool) -> Build:
        environment, known = build.environment, Known(depth=Depth.LINK_TABLES)
        assert environment
        files: tuple[File, ...] = ()
        if uses_system and (folders := system.own_system_folders()):
            environment = replace(environment, system_folders=folders)
            finder = system.SystemFiles(environment, lambda p: self._read(known, {p: p})[p])
            files = finder.for_modules(build.files, tree)
        return replace(build, environment=replace(environment, host=_this_machine(files)))

    def has_read(self, build: Build) -> bool:
        return build.path in self._surveys

    def in_full(self, build: Build) -> Build:
        survey = self._surveys[build.path]
        return self._deepened(survey, survey.paths)

    def where_they_differ(self, old: Build, new: Build) -> tuple[Build, Build]:
        """Both with the files that differ read in full, unless they came or went with a package."""
        before, after = self._surveys[old.path], self._surveys[new.path]
        # A package that is installed for another Python lies in another folder.
        earlier = {_PYTHON_FOLDER.sub("", path): path for path in before.paths}
        equal_before, equal_after = set(), set()
        for path in after.paths:
            was = earlier.get(_PYTHON_FOLDER.sub("", path))
            if was and self._are_equal(before.tree, was, after.tree, path):
                equal_before.add(was)
                equal_after.add(path)
        kept = {None, *(before.package_names & after.package_names)}

        def deepened(survey: Survey, equal: set[str]) -> Build:
            paths = [p for p in survey.paths if p not in equal and survey.package_of(p) in kept]
            return self._deepened(survey, paths)

        return deepened(before, equal_before), deepened(after, equal_after)

    def _are_equal(self, old: Tree, was: str, new: Tree, now: str) -> bool:
        self._tell(now)
        with suppress(*FAULTS):
            if was in old.hashed or now in new.hashed:
                return _sha256(old, was) == _sha256(new, now)
            before, after = os.stat(old.files[was]), os.stat(new.files[now])
            if before.st_size != after.st_size:
                return False
            if before.st_ino and os.path.samestat(before, after):
                return True
            with opened(old.files[was]) as one, opened(new.files[now]) as other:
                return self._known.hashes.same(digest_of(one), digest_of(other))
        return False


def _sha256(tree: Tree, path: str) -> str | None:
    if path in tree.hashed:
        return tree.hashed[path].sha256
    with opened(tree.files[path]) as data:
        return data.sha256()


def _this_machine(files: tuple[File, ...]) -> Host:
    from offscope.platforms import here
    from offscope.platforms.gpus.gpu_names import UnknownNameError

    name = f"{platform.system()} {platform.release()}"
    with suppress(OSError):
        name = platform.freedesktop_os_release()["PRETTY_NAME"]
    try:
        machines = here.machines()
    except UnknownNameError as error:
        return Host(name, why_no_gpu=str(error).partition(". ")[0], files=files)
    gpus = (
        HostGpu(product, machine.gpu.full_target, str(machine.driver or ""), machine.jit)
        for product, machine in machines.items()
    )
    return Host(name, tuple(gpus), files=files)
