"""Reads the environments among the inputs of one request, each as deep as the question needs."""

import os
import platform
import posixpath
import re
import tempfile
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial

from msgspec.structs import replace

from offscope.model import Build, Depth, File, HostGpu, ThisMachine
from offscope.names.paths import is_library_name
from offscope.names.text import path_text
from offscope.parsers.base import Known
from offscope.parsers.disk import digest_of, is_stamp, opened
from offscope.parsers.environment import interpreter, system
from offscope.parsers.environment.recognition import is_environment_folder, may_be_image
from offscope.parsers.environment.survey import Survey, is_surveyed
from offscope.parsers.environment.tree import Tree, is_interpreter
from offscope.parsers.faults import FAULTS, unread
from offscope.parsers.inputs import read_blob
from offscope.parsers.large import large_file
from offscope.parsers.limits import Budget
from offscope.parsers.walk import Blob
from offscope.parsers.window import Unsupported
from offscope.parsers.workers import Workers

WithTypes = Callable[[dict[str, Build], set[str]], dict[str, Build]]
"""Reads the types of builds by their paths, of which some are consumers."""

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
        """None if the path turns out to be no environment. With `here`, that is a gap."""
        tree = self._tree(path, here)
        if not tree:
            return _no_environment(path) if here else None
        # An image or a root file system brings its own libraries, and takes only the GPU from here.
        uses_system = here and tree.location != "/"
        inherited = os.environ.get("LD_LIBRARY_PATH", "") if uses_system else ""
        read = partial(self._read, self._headers)
        survey = self._surveys[path_text(path)] = Survey(path_text(path), tree, read, inherited)
        if path in self._images:
            self._images.add(survey.path)
        # One package that was installed by itself is a build, whose snapshot must have its kernels.
        in_full = in_full or (len(survey.package_names) == 1 and tree.location != "/")
        if in_full and self._known.depth >= Depth.KERNELS:
            build = self._deepened(survey, survey.paths)
            build = replace(build, size=sum(file.size or 0 for file in build.files))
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
            tree = interpreter.environment_tree(path, here)
            # `doctor` also takes a plain folder of libraries, but one without any is a mistake.
            has_libraries = any(is_library_name(posixpath.basename(own)) for own in tree.files)
            return tree if has_libraries or is_environment_folder(path) else None
        is_python = os.path.isfile(path) and is_interpreter(os.path.basename(path))
        return interpreter.interpreter_tree(path) if is_python else None

    def _read(self, known: Known, places: dict[str, str]) -> dict[str, File]:
        found, budget = {}, Budget(self._max_size)
        for path, place in places.items():
            self._tell(path)
            try:
                with opened(place) as data:
                    budget.admit(data.size)
                    found[path] = read_blob(Blob(path, data), budget, known, lambda _: None)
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

    def levelled(self, old: Build, new: Build, with_types: WithTypes) -> tuple[Build, Build]:
        """Two environments, read so that what is not known of one does not look like a change."""
        surveyed = [b.path in self._surveys and b.depth < Depth.KERNELS for b in (old, new)]
        if all(surveyed):
            return self._where_they_differ(old, new, with_types)
        if (old.depth < Depth.KERNELS) == (new.depth < Depth.KERNELS):
            return old, new
        if any(surveyed):
            return self._in_full(old), self._in_full(new)
        return _link_tables_of(old), _link_tables_of(new)

    def _in_full(self, build: Build) -> Build:
        if build.depth >= Depth.KERNELS:
            return build
        survey = self._surveys[build.path]
        return self._deepened(survey, survey.paths)

    def _where_they_differ(
        self, old: Build, new: Build, with_types: WithTypes
    ) -> tuple[Build, Build]:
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
            build, changed = self._deepened(survey, paths), set(paths)
            if survey.path in self._images:
                return build
            part = replace(build, files=tuple(file for file in build.files if file.path in changed))
            part = with_types({build.path: part}, set()).get(build.path, part)
            typed = {file.path: file for file in part.files}
            return replace(build, files=tuple(typed.get(file.path, file) for file in build.files))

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


def _no_environment(path: str) -> Build:
    name = os.path.basename(os.path.abspath(path))
    why = "it is no environment, and no Python whose packages could be found. Name the folder"
    file = unread(name, Unsupported(why) if os.path.exists(path) else FileNotFoundError())
    return Build(path=path_text(path), files=(file,), single=True)


def _link_tables_of(build: Build) -> Build:
    """All that a snapshot has in common with an environment that was loaded in full."""
    files = (
        replace(file, images=(), unread_code={}, option_sets=(), kpack=None, types=None)
        for file in build.files
        if is_surveyed(file)
    )
    return replace(build, files=tuple(files), depth=Depth.LINK_TABLES)


def _sha256(tree: Tree, path: str) -> str | None:
    if path in tree.hashed:
        return tree.hashed[path].sha256
    with opened(tree.files[path]) as data:
        return data.sha256()


def _this_machine(files: tuple[File, ...]) -> ThisMachine:
    from offscope.platforms import here
    from offscope.platforms.gpus.gpu_names import UnknownNameError

    name = f"{platform.system()} {platform.release()}"
    with suppress(OSError):
        name = platform.freedesktop_os_release()["PRETTY_NAME"]
    try:
        machines = here.machines()
    except UnknownNameError as error:
        return ThisMachine(name, why_no_gpu=error.cause, files=files)
    gpus = (
        HostGpu(product, machine.gpu.full_target, str(machine.driver or ""), machine.jit)
        for product, machine in machines.items()
    )
    return ThisMachine(name, tuple(gpus), files=files)
