"""A container image, from `docker save` or an OCI layout, as the tree that its layers make."""

import os
import posixpath
import re
import tarfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TypeVar

import msgspec

from offscope.model import File
from offscope.names.paths import looks_binary
from offscope.parsers.disk import opened
from offscope.parsers.environment.records import is_record
from offscope.parsers.environment.tree import Tree, is_skipped, may_be_program
from offscope.parsers.faults import FAULTS, unread
from offscope.parsers.limits import DEPTH, ENTRIES, Budget
from offscope.parsers.packages import tar
from offscope.parsers.packages.base import HardLink, Packed, compression_of, spool, unpacked
from offscope.parsers.window import Malformed, OverLimit, Stream, Truncated, Unsupported, Window

T = TypeVar("T")
_Blobs = Callable[[str], Window | None]
_WHITEOUT, _OPAQUE = ".wh.", ".wh..wh..opq"
_SETTINGS = re.compile(r"^etc/ld|\.icd$|pyvenv\.cfg$")
_CONDA_CACHE = re.compile(r"(?:^|/)[^/]*(?:conda|forge|mamba)[^/]*/pkgs/")


class _Descriptor(msgspec.Struct):
    digest: str
    annotations: dict[str, str] = {}

    @property
    def path(self) -> str:
        if not re.fullmatch(r"\w+:\w+", self.digest):
            raise Malformed(f"the image names a blob as {self.digest}, which is no digest")
        return f"blobs/{self.digest.replace(':', '/')}"


class _Manifest(msgspec.Struct):
    """Of one image, or an index of several."""

    manifests: list[_Descriptor] = []
    config: _Descriptor | None = None
    layers: list[_Descriptor] = []


class _Image(msgspec.Struct, rename="pascal", frozen=True):
    """An entry of Docker's manifest.json."""

    config: str
    layers: tuple[str, ...]


class _Settings(msgspec.Struct, rename="pascal"):
    env: list[str] | None = None


class _Configuration(msgspec.Struct):
    config: _Settings | None = None


def image_tree(path: str, scratch: str, budget: Budget, tell: Callable[[str], None]) -> Tree | None:
    """None for an archive that is no image. Files go into `scratch`, named by number alone."""
    tree = Tree("/")
    try:
        with _blobs(path, budget) as blobs:
            if not (image := _only_image(blobs)):
                return None
            settings = _decoded(blobs, image.config, _Configuration).config or _Settings()
            variables = dict(entry.partition("=")[::2] for entry in settings.env or ())
            tree.library_path = variables.get("LD_LIBRARY_PATH", "")
            layers = _Layers(tree, scratch, tell)
            for name in image.layers:
                layers.apply(tar.read(_blob(blobs, name), budget, lambda _: True, is_layer=True))
    except FAULTS as error:
        # What a missing layer would have changed is not known, so nothing is said of the others.
        tree = Tree("/")
        tree.unread.append(unread(os.path.basename(os.path.abspath(path)), error, "package"))
    return tree


def _is_cache(path: str) -> bool:
    """It is still unpacked, since an installed file may be a hard link to one in a cache."""
    return is_skipped(path) or bool(_CONDA_CACHE.search(path))


@contextmanager
def _blobs(path: str, budget: Budget) -> Iterator[_Blobs]:
    with ExitStack() as stack:

        def in_folder(name: str) -> Window | None:
            place = os.path.join(path, name)
            if name.startswith("/") or ".." in name or not os.path.isfile(place):
                return None
            budget.admit(os.path.getsize(place))
            return stack.enter_context(opened(place))

        if os.path.isdir(path):
            yield in_folder
            return
        data = stack.enter_context(opened(path))
        budget.admit(data.size)
        if compression_of(data):
            data = spool(unpacked(data), budget, "the image")
        yield _members(data).get


def _members(data: Window) -> dict[str, Window]:
    """Docker writes a layer that occurs twice as a link to the first."""
    try:
        with tarfile.open(fileobj=Stream(data), mode="r:") as archive:  # type: ignore[call-overload]
            members = {posixpath.normpath(member.name): member for member in archive}
    except (tarfile.TarError, ValueError) as error:
        raise Truncated(f"the tar archive is cut short or damaged ({error})") from None
    found = {
        name: data.window(member.offset_data, member.size, name)
        for name, member in members.items()
        if member.isfile()
    }
    for name, member in members.items():
        target = posixpath.normpath(posixpath.join(posixpath.dirname(name), member.linkname))
        if member.issym() and target in found:
            found[name] = found[target]
    return found


def _blob(blobs: _Blobs, name: str) -> Window:
    if (data := blobs(name)) is None:
        raise Malformed(f"the image lacks {name}, which its manifest names")
    return data


def _decoded(blobs: _Blobs, name: str, kind: type[T]) -> T:
    try:
        return msgspec.json.decode(_blob(blobs, name).peek(1 << 24), type=kind)
    except (ValueError, RecursionError) as error:
        raise Malformed(f"the image's {name} is damaged: {error}") from None


def _only_image(blobs: _Blobs) -> _Image | None:
    docker = blobs("manifest.json")
    if docker is not None and b'"Layers"' in docker.peek(1 << 24):
        images = set(_decoded(blobs, "manifest.json", list[_Image]))
    elif blobs("oci-layout") is not None:
        images = set(_listed(blobs, "index.json", DEPTH))
    else:
        return None
    if len(images) != 1:
        raise Unsupported(
            f"it holds {len(images)} images. Save one by itself, for one platform, "
            "as with: skopeo copy oci:FOLDER:TAG oci-archive:image.tar"
        )
    return images.pop()


def _listed(blobs: _Blobs, name: str, depth: int) -> Iterator[_Image]:
    """An index also names the platforms that were not saved, and the records of how it was built."""
    if not depth:
        raise OverLimit(f"the image's indexes are nested more than {DEPTH} deep")
    manifest = _decoded(blobs, name, _Manifest)
    if manifest.config:
        yield _Image(manifest.config.path, tuple(layer.path for layer in manifest.layers))
    images = (e for e in manifest.manifests if "vnd.docker.reference.type" not in e.annotations)
    for path in {entry.path for entry in images}:
        if blobs(path) is not None:
            yield from _listed(blobs, path, depth - 1)


class _Layers:
    """Lays each layer over those before it."""

    def __init__(self, tree: Tree, scratch: str, tell: Callable[[str], None]) -> None:
        self._tree, self._scratch, self._tell = tree, scratch, tell
        self._count = 0

    def apply(self, members: Iterator[Packed]) -> None:
        tree, layer = self._tree, Tree("/")
        hidden: set[str] = set()  # with all that is under them
        emptied: set[str] = set()
        for name, content, _ in members:
            path = posixpath.normpath(f"/{name}").lstrip("/")
            folder, base = posixpath.split(path)
            if base == _OPAQUE:
                emptied.add(folder)
            elif base.startswith(_WHITEOUT):
                hidden.add(posixpath.join(folder, base.removeprefix(_WHITEOUT)))
            else:
                hidden.add(path)
                self._add(layer, path, content)
        # A folder of this layer replaces a file or a link of that name.
        folders = {folder for path in hidden for folder in _folders_of(path)}
        covered = hidden | emptied

        def remains(path: str) -> bool:
            return not (path in hidden or path in folders) and covered.isdisjoint(_folders_of(path))

        def stacked(lower: dict[str, T], upper: dict[str, T]) -> dict[str, T]:
            kept = {path: value for path, value in lower.items() if remains(path)}
            return kept | {p: value for p, value in upper.items() if not _is_cache(p)}

        tree.programs = set(filter(remains, tree.programs)) | layer.programs
        tree.files = stacked(tree.files, layer.files)
        tree.hashed = stacked(tree.hashed, layer.hashed)
        tree.links = stacked(tree.links, layer.links)

    def _add(self, layer: Tree, path: str, content: object) -> None:
        self._count += 1
        if self._count > ENTRIES:
            raise OverLimit(f"more than {ENTRIES:,} files")
        self._tell(path)
        if isinstance(content, str):
            layer.add_link(path, content)
        elif isinstance(content, HardLink):
            target = posixpath.normpath(f"/{content.target}").lstrip("/")
            source = layer if target in layer.files or target in layer.hashed else self._tree
            if target in source.files:
                layer.files[path] = source.files[target]
                if may_be_program(path):
                    layer.programs.add(path)
            elif target in source.hashed:
                layer.hashed[path] = source.hashed[target]
        elif isinstance(content, Window):
            self._keep(layer, path, content)

    def _keep(self, layer: Tree, path: str, data: Window) -> None:
        is_program = data.peek(4) == b"\x7fELF" and may_be_program(path)
        if not (is_program or looks_binary(path) or is_record(path) or _SETTINGS.search(path)):
            layer.hashed[path] = File(path="", format="other", size=data.size, sha256=data.sha256())
            return
        layer.files[path] = place = os.path.join(self._scratch, str(self._count))
        with open(place, "wb") as file:
            file.writelines(data.chunks())
        if is_program:
            layer.programs.add(path)


def _folders_of(path: str) -> Iterator[str]:
    while path:
        path = path.rpartition("/")[0]
        yield path
