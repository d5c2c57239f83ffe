"""From a container's entries to the flat list of images of one file."""

from collections.abc import Callable, Iterable

from msgspec.structs import replace

from offscope.model import AS_DATA, Depth, Gap, Image
from offscope.names.text import first_bytes
from offscope.parsers import formats
from offscope.parsers.base import Code, Context, Entry
from offscope.parsers.image_parts import VAGUE_TARGETS, absorbed, inherited, merged
from offscope.parsers.limits import DEPTH, ENTRIES, stated_size
from offscope.parsers.window import OverLimit, ReadError, Window

OnImage = Callable[[Image], None]
"""Is told of each image as it is read, for showing progress."""

_ZSTD = b"\x28\xb5\x2f\xfd"
_GAPS = 100


class Collector:
    def __init__(self, context: Context, on_image: OnImage | None = None) -> None:
        self.images: list[Image] = []
        self.gaps: list[Gap] = []
        self._context = context
        self._on_image = on_image
        self._known = context.known.payloads
        self._room = ENTRIES
        self._units = 0
        self._knows_toolkit = False
        self.taken: list[tuple[int, int]] = []  # where in the file the entries were

    def collect(
        self,
        entries: Callable[[], Iterable[Entry | Gap]],
        source: Window,
        outer: Image,
        depth: int = 0,
    ) -> None:
        """Add what `entries` finds in `source`, as far as it gets."""
        # Entries may share a payload, but a small file must not name it a million times over.
        room = 8 * source.size + (16 << 20)
        units: dict[str, int] = {}
        try:
            if depth > DEPTH:
                raise OverLimit(f"containers are nested more than {DEPTH} deep")
            for entry in entries():
                if isinstance(entry, Gap):
                    self._gap(entry, outer.location)
                    continue
                self._room -= 1
                if self._room < 0:
                    raise OverLimit(f"more than {ENTRIES:,} images")
                if entry.data.buffer is source.buffer and (room := room - entry.data.size) < 0:
                    raise OverLimit("its entries overlap many times over")
                if entry.data.buffer is source.buffer and not depth:
                    self.taken.append((entry.data.start, entry.data.end))
                image = inherited(entry.image, outer)
                if entry.unit is not None:
                    if entry.unit not in units:
                        units[entry.unit], self._units = self._units, self._units + 1
                    image = replace(image, unit=units[entry.unit])
                if described := self._from_headers(entry, image):
                    self._found(self._with_toolkit(entry, described))
                else:
                    self._add(entry, image, depth)
                if len(self.gaps) > _GAPS:
                    raise OverLimit(f"gave up after {_GAPS} parts that could not be read")
        except ReadError as error:
            self.gaps.append(error.gap("images", outer.location))

    def _gap(self, gap: Gap, where: str) -> None:
        self.gaps.append(replace(gap, detail=f"{where}: {gap.detail}") if where else gap)

    def _found(self, image: Image) -> None:
        self.images.append(image)
        if self._on_image:
            self._on_image(image)

    def _from_headers(self, entry: Entry, image: Image) -> Image | None:
        """None if the image is to be opened: more than headers is wanted, or they name no target."""
        # A finding about an image with an empty `sycl-target` names its kernels, or its hash.
        if self._context.depth >= Depth.KERNELS or image.facts.get("sycl-target") == "":
            return None
        data, method = entry.data, entry.compression
        is_specific = image.target not in (*VAGUE_TARGETS, "spir64_gen")
        if method or (data.peek(4) == _ZSTD and not entry.opaque):
            size = stated_size(data) if entry.size is None else entry.size
            if not is_specific or size is None:
                return None
            return replace(image, compression=method or "zstd", size=size, stored_size=data.size)
        image = replace(image, size=entry.size or data.size)
        if entry.opaque or (entry.size and not data.size):
            return image
        found = next(formats.candidates(data), None)
        if not found or found.role != "image":
            return None
        if found.has_headers:
            try:
                own = found.headers(data)
            except ReadError:
                return None  # Opening it says what is wrong.
            image = replace(
                image,
                model=image.model or own.model,
                target=own.target if image.target in VAGUE_TARGETS else image.target,
                devices=own.devices,
            )
            is_specific = is_specific or bool(own.target)
        return replace(image, format=found.name) if is_specific else None

    def _with_toolkit(self, entry: Entry, image: Image) -> Image:
        """A CUDA runtime that is linked in shows in no header, but the first cubin names its toolkit."""
        if self._knows_toolkit or not image.target.startswith("sm_") or image.model != "cuda":
            return image
        from offscope.parsers.images import cubin

        self._knows_toolkit, data = True, entry.data
        try:
            if method := entry.compression:
                data = self._context.budget.inflate(method, data, entry.size, "the image").data
            return replace(image, producer=cubin.producer_of(data))
        except ReadError:
            return image  # Whoever asks for its kernels is told what is wrong with it.

    def _add(self, entry: Entry, image: Image, depth: int) -> None:
        data, method, stored = entry.data, entry.compression, None
        if method or (data.peek(4) == _ZSTD and not entry.opaque):
            method, packed = method or "zstd", data.in_memory()
            try:
                data = self._context.budget.inflate(method, packed, entry.size, "the image").data
            except ReadError as error:
                self.gaps.append(error.gap("images", image.location))
                return
            image = replace(image, compression=method, stored_size=entry.data.size)
            stored = method, packed
        elif data.size > 1 << 20:
            self._context.budget.spend(data.size)

        found = None if entry.opaque else next(formats.candidates(data), None)
        if found and found.role == "container":
            first = len(self.images)
            self.collect(lambda: found.read(data, self._context), data, image, depth + 1)
            if image.stored_size is not None:
                self._share(first, image.stored_size)
            return

        data = data.in_memory()
        if found and found.name == "ptx":  # how many NULs pad it depends on the compression
            data, stored = Window(data.copy().rstrip(b"\0")), None
        digest = data.sha256()
        if found and found.role == "image":
            if digest not in self._known:
                self._known[digest] = self._describe(found, data, depth)
            code = self._known[digest]
            image = merged(image, code.image)
            # Where only the payload could have named its targets, they are in doubt too.
            lost = not code.image.target and (
                image.target in VAGUE_TARGETS or image.target == "spir64_gen"
            )
            if code.gaps and image.container == AS_DATA:
                # It may be a template that the program fills in, so it is not called damaged.
                image = replace(image, format="opaque")
            else:
                for gap in code.gaps:
                    self._gap(replace(gap, part="images") if lost else gap, image.location)
        elif found and found.role == "host":
            image = replace(image, format=found.name)
        elif not entry.opaque:
            image = replace(image, format="opaque" if data.size else "empty")
            if data.size and not image.kernels:
                why = f"device code of an unknown kind (it starts with {first_bytes(data.peek(8))})"
                self._gap(Gap("kernels", "unrecognised", why), image.location)
        image = replace(image, size=data.size, sha256=digest)
        if store := self._context.known.store:
            store.keep(image, data, stored)
        self._found(image)

    def _share(self, first: int, stored: int) -> None:
        """Images that were packed as one stream each get their share of it."""
        total = sum(image.size for image in self.images[first:]) or 1
        self.images[first:] = [
            replace(image, stored_size=stored * image.size // total)
            for image in self.images[first:]
        ]

    def _describe(self, found: formats.Format, data: Window, depth: int) -> Code:
        try:
            if depth > DEPTH:
                raise OverLimit(f"images are nested more than {DEPTH} deep")
            code: Code = found.read(data)
            if sum(part.data.size for part in code.parts) > data.size:
                raise OverLimit("its parts overlap")
        except ReadError as error:
            return Code(Image(format=found.name), gaps=[error.gap("kernels", found.name)])
        image, gaps = replace(code.image, format=found.name), list(code.gaps)
        for part in code.parts:
            inner = next(formats.candidates(part.data), None)
            if inner and inner.role == "image":
                described = self._describe(inner, part.data, depth + 1)
                image = absorbed(image, described.image)
                gaps += [replace(g, detail=f"{part.name}: {g.detail}") for g in described.gaps]
        return Code(image, gaps=gaps)
