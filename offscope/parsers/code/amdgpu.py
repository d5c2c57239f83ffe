"""AMD's machine code. All functions share one section, and find each other relative to themselves."""

from array import array
from collections.abc import Iterator
from itertools import islice

from msgspec.structs import replace

from offscope.model import Body, Stub
from offscope.parsers.code.amdgpu_decoder import LITERAL, Decoder
from offscope.parsers.code.graph import Bodies, CodePiece, digest
from offscope.parsers.code.objects import Extent, Objects, Reference, positions
from offscope.parsers.code.stubs import Step, step_of_call, stub_of
from offscope.parsers.host.elf_file import ET_REL, ElfFile
from offscope.parsers.window import Malformed

_CLASSES = frozenset(("tensor", "fp64", "local", "barrier", "atomic", "wide", "buffer"))
_ADD, _ADD_WITH_CARRY = 0x80000000, 0x82000000
_STEPS = {"exit": Step.EXIT, "trap": Step.TRAP}
_PRIVATE_SIZE, _MODES = slice(4, 8), slice(48, 52)  # of a kernel's descriptor
_FLOAT_MODES = 0x00AFF000


class Amdgpu:
    def __init__(self, elf: ElfFile, target: str) -> None:
        self.objects, self._decoder = Objects(elf), Decoder(target)
        sections = map(self.objects.symbols_in, range(len(elf.sections)))
        self._by_name = {place.name: place for places in sections for place in places}
        self._pieces: dict[Extent, CodePiece[Extent]] = {}
        self._bodies = Bodies[Extent]()

    def root(self, kernel: str) -> Extent:
        if kernel not in self._by_name:
            raise Malformed("the kernel has no symbol")
        return self._by_name[kernel]

    def body(self, kernel: str) -> Body:
        body = self._bodies.of(self.root(kernel), self.piece)
        descriptor = self.objects.content(self._by_name.get(f"{kernel}.kd", Extent("")))
        # Before gfx940 the stack is a buffer, but so is other memory.
        local = {"local"} if any(descriptor[_PRIVATE_SIZE]) else set()
        if body.uses and "buffer" in body.uses:
            body = replace(body, uses=tuple(sorted({*body.uses, *local} - {"buffer"})))
        # How it rounds and whether it flushes denormals is set here, not by an instruction.
        modes = int.from_bytes(descriptor[_MODES], "little") & _FLOAT_MODES
        return replace(body, digest=digest(f"{body.digest} {modes}".encode()).hex())

    def stub(self, kernel: str) -> Stub | None:
        return stub_of(self._steps(self.root(kernel)))

    def symbols_in(self, place: Extent) -> dict[int, str]:
        """By position, the literals that stand for the distance to a symbol, with its name."""
        words = self._words(place)
        found: dict[int, str] = {}
        for start, opcode in self._decoder.instructions(words):
            is_start = self._decoder.roles.get(opcode) == "position"
            if is_start and (reference := self._blank_address(place, words, start)):
                found |= {4 * at: reference.target.name for at in self._literals(words, start)}
        return found

    def _words(self, place: Extent) -> "array[int]":
        if place.size % 4:
            raise Malformed("the code is not a whole number of words")
        return array("I", self.objects.content(place))

    def piece(self, place: Extent) -> CodePiece[Extent]:
        if place not in self._pieces:
            self._pieces[place] = self._piece(place)
        return self._pieces[place]

    def _piece(self, place: Extent) -> CodePiece[Extent]:
        if not self.objects.is_code(place):
            return self.objects.data_piece(place)
        if not place.name:  # Without its symbol, nothing says where a function ends.
            return CodePiece(b"", uses=None, nearby=digest(self.objects.content(place)))
        words, roles = self._words(place), self._decoder.roles
        decoded = dict(self._decoder.instructions(words))
        present = {roles.get(opcode, "") for opcode in set(decoded.values())}
        references = self.objects.relocations(place)
        if "position" in present:
            starts = (at for at, opcode in decoded.items() if roles.get(opcode) == "position")
            references += filter(None, [self._blank_address(place, words, at) for at in starts])
        return CodePiece(
            digest(words.tobytes(), positions(references)),
            [reference.target for reference in references],
            opcodes=digest(array("I", decoded.values()).tobytes()),
            length=len(decoded),
            uses=_CLASSES & present,
        )

    def _literals(self, words: "array[int]", start: int) -> list[int]:
        """`s_getpc_b64` is followed by two additions, whose literals make the distance."""
        return [
            start + at + 1
            for at, opcode in islice(self._decoder.instructions(words[start : start + 64]), 8)
            if opcode in (_ADD, _ADD_WITH_CARRY) and words[start + at] >> 8 & 255 == LITERAL
        ][:2]

    def _blank_address(self, place: Extent, words: "array[int]", start: int) -> Reference | None:
        literals = self._literals(words, start)
        if not literals or self.objects.elf.type == ET_REL:
            return None
        distance = int.from_bytes(words[literals[0]].to_bytes(4), signed=True)
        here = self.objects.elf.sections[place.section].address + place.start + 4 * start + 4
        target, offset = self.objects.at_address(here + distance)
        if not target.name and (slot := self.objects.relocations(target._replace(size=8))):
            _, target, offset, _ = slot[0]  # an entry of the global offset table
        for at in literals:
            words[at] = 0
        return Reference(4 * start, target, offset)

    def _steps(self, place: Extent) -> Iterator[Step]:
        words, callee = self._words(place), ""
        for at, opcode in self._decoder.instructions(words):
            role = self._decoder.roles.get(opcode)
            if role == "position":
                reference = self._blank_address(place, words, at)
                if reference and self.objects.is_code(reference.target):
                    callee = reference.target.name
            elif role == "call":
                yield step_of_call(callee)
            elif role == "branch":
                yield Step.WORK if words[at] & 0x8000 else Step.BRANCH  # backwards, it is a loop
            elif role and role != "fp64":
                yield _STEPS.get(role, Step.WORK)
