"""NVIDIA's machine code. From sm_70 on an instruction is 16 bytes, and these bits are known:

    0-11 opcode    12-15 predicate    16-23 destination    24-31 first source
    38-53 a constant's offset    54-58 its bank    105-127 scheduling

A library holds hundreds of millions of instructions, so they are looked at a column of bytes at a
time, and only the few that refer to data are decoded one by one.
"""

import re
from collections.abc import Callable, Iterator
from functools import cache, cached_property

from offscope.model import Body, Stub
from offscope.names.targets import parse_target
from offscope.parsers.code import sass_opcodes as op
from offscope.parsers.code.graph import Bodies, CodePiece, digest
from offscope.parsers.code.objects import Extent, Objects, Reference, positions
from offscope.parsers.code.stubs import Step, step_of_call, stub_of
from offscope.parsers.host.elf_file import ElfFile
from offscope.parsers.window import Malformed

_VARIABLES, _ADDRESSES = 3, 4  # the banks of `__constant__` data, and of pointers to the rest
_ZERO_REGISTER, _ALWAYS, _NEVER = 255, 7, 15
_LOOK_BACK = 64  # instructions
# It sets up its stack and exits. NOPs may come between, and every fourth word is for scheduling.
_NOP, _EXIT = rb"\0\x0f\x07\0\0\0\xb0\x50", rb"\x0f\0\x07\0\0\0\0\xe3"
_EMPTY_BEFORE_VOLTA = re.compile(
    rb".{8}\x01\0\x87\0\x80\x07\x98\x4c(?:%s|.{6}\x1f\0)*?%s" % (_NOP, _EXIT), re.DOTALL
)
# Nearly every real kernel loads or stores before any trap or call.
_WORKS = re.compile(
    rb"(?:(?!%s).{16})*+%s" % (op.as_bytes(op.MEMORY + op.TRAP + op.CALLS), op.as_bytes(op.MEMORY)),
    re.DOTALL,
)
_TO_MEMORY = re.compile(rb"(?:.{16})*?(?!.[\xf0-\xff])%s.{14}" % op.as_bytes(op.MEMORY), re.DOTALL)
_BANKS = Extent("the banks")  # It stands for a function that reads all that they hold.


def _table(function: Callable[[int], int]) -> bytes:
    return bytes(map(function, range(256)))


_LOW_HALF, _LOWEST_BIT = _table(lambda byte: byte & 15), _table(lambda byte: byte & 1)
# Three bytes of an instruction, merged into one that is 3 or 4 if it reads from that bank.
_BANK_COLUMNS = (
    (1, _table(lambda byte: 0 if byte >> 1 & 7 in op.CONSTANT_FORMS else 128)),
    (6, _table(lambda byte: byte >> 6)),
    (7, _table(lambda byte: (byte & 7) << 2)),
)
_READS_BANK = re.compile(rb"[\x03\x04]")
# These merge into 0 for a load from global or generic memory whose size, in bits 73 to 75, is 6.
_WIDE_COLUMNS = (
    (0, _table(lambda byte: byte not in (0x80, 0x81))),
    (1, _table(lambda byte: byte & 15 not in (3, 9))),
    (9, _table(lambda byte: byte >> 1 & 7 != 6)),
)


def _merged(code: bytearray, columns: tuple[tuple[int, bytes], ...]) -> bytes:
    """One byte for each instruction. A very long integer does the OR for all of them at once."""
    merged = 0
    for column, table in columns:
        merged |= int.from_bytes(code[column::16].translate(table))
    return merged.to_bytes(len(code) // 16)


def _opcodes(code: bytearray) -> str:
    """One character each, so that a regular expression can search them."""
    if len(code) % 16:
        raise Malformed("the code is not a whole number of instructions")
    pairs = bytearray(len(code) // 8)
    pairs[0::2], pairs[1::2] = code[0::16], code[1::16].translate(_LOW_HALF)
    # A function ends with a branch to itself, and is filled up with NOPs.
    return pairs.decode("utf-16-le").rstrip(op.NOP).removesuffix(op.BRANCH)


class Sass:
    def __init__(self, elf: ElfFile, target: str) -> None:
        self.objects = Objects(elf)
        # Before sm_70 the encoding is another, and only bytes are compared.
        self._decodable = parse_target(target).capability >= (7, 0)
        self._sections = {section.name: index for index, section in enumerate(elf.sections)}
        banks = {
            bank: self._sections.get(f".nv.constant{bank}") for bank in (_VARIABLES, _ADDRESSES)
        }
        self._banks = {bank: index for bank, index in banks.items() if index}
        self._pieces: dict[Extent, CodePiece[Extent]] = {}
        self._bodies = Bodies[Extent]()
        self._constants: dict[tuple[int, int], tuple[Extent, int] | None] = {}

    def _text(self, kernel: str) -> int:
        if not (index := self._sections.get(f".text.{kernel}")):
            raise Malformed("the kernel has no section of code")
        return index

    def root(self, kernel: str) -> Extent:
        return self.objects.whole(self._text(kernel))

    def body(self, kernel: str) -> Body:
        return self._bodies.of(self.root(kernel), self.piece)

    def stub(self, kernel: str) -> Stub | None:
        code = self.objects.elf.content(self.objects.elf.sections[self._text(kernel)]).view()
        if not self._decodable:
            return "empty" if _EMPTY_BEFORE_VOLTA.match(code) else None
        if _WORKS.match(code):
            return None
        # What follows the first load or store does not matter.
        start = _TO_MEMORY.match(code)
        head = bytearray(start[0] if start else code)
        opcodes, references = _opcodes(head), self._relocations(self.root(kernel))
        del head[16 * len(opcodes) :]
        if any(call in opcodes for call in op.CALLS):
            self._blank_constants(head, opcodes, references)  # That finds out what is called.
        return stub_of(_steps(head, opcodes, references))

    def fingerprint(self, kernel: str, own: str) -> bytes | None:
        """From `own`, a digest of its bytes, and all that they can read. It needs no decoding.

        A kernel that has relocations gets none.
        """
        objects, constants = self.objects, self._sections.get(f".nv.constant2.{kernel}", 0)
        if objects.is_relocated(self._text(kernel)) or objects.is_relocated(constants):
            return None
        tables = objects.content(objects.whole(constants)) if constants else b""
        return digest(own.encode(), self._surroundings, tables)

    @cached_property
    def _surroundings(self) -> bytes:
        """What is in the banks, and where."""
        references = [reference._replace(at=-at) for at, reference in self._slots.items()]
        if index := self._banks.get(_VARIABLES):
            places = (self.objects.whole(index), *self.objects.symbols_in(index))
            references += [Reference(place.start, place, place.size) for place in places]
        targets = [reference.target for reference in references]
        self._pieces[_BANKS] = CodePiece(digest(positions(references)), targets)
        body = Bodies[Extent]().of(_BANKS, self.piece)
        return digest(repr((list(self._banks), body)).encode())

    def piece(self, place: Extent) -> CodePiece[Extent]:
        if place not in self._pieces:
            if self.objects.is_code(place):
                self._pieces[place] = self._function(self.objects.whole(place.section))
            else:
                self._pieces[place] = self.objects.data_piece(place)
        return self._pieces[place]

    def _relocations(self, place: Extent) -> list[Reference]:
        """A function has a section to itself, which also holds the static functions that it calls."""
        found = self.objects.relocations(place)
        for number, (at, target, offset, kind) in enumerate(found):
            if self.objects.is_code(target):
                whole = self.objects.whole(target.section)
                found[number] = Reference(at, whole, target.start + offset, kind)
        return found

    def _function(self, place: Extent) -> CodePiece[Extent]:
        code, references = bytearray(self.objects.content(place)), self._relocations(place)
        # The compiler's own constants and jump tables.
        if index := self._sections.get(place.name.replace(".text", ".nv.constant2", 1)):
            references.append(Reference(-1, self.objects.whole(index), 0))
        if not self._decodable:
            targets = [reference.target for reference in references]
            own = digest(code, positions(references))
            nearby = b"".join(self._all_data.values())
            return CodePiece(own, targets, length=len(code) // 8, uses=None, nearby=nearby)
        opcodes = _opcodes(code)
        del code[16 * len(opcodes) :]
        nearby = self._blank_constants(code, opcodes, references) if self._banks else b""
        where = positions(references)
        own = digest(code, where)
        code[13::16] = code[13::16].translate(_LOWEST_BIT)
        code[14::16] = code[15::16] = bytes(len(opcodes))
        uses, unknown = _classes(frozenset(op.NOTABLE.findall(opcodes)))
        if 0 in _merged(code, _WIDE_COLUMNS):
            uses |= {"wide"}
        return CodePiece(
            own,
            [reference.target for reference in references],
            unscheduled=digest(code, where),
            opcodes=digest(opcodes.encode("utf-16-le")),
            length=len(opcodes),
            uses=uses,
            unknown=unknown,
            nearby=nearby,
        )

    def _blank_constants(self, code: bytearray, opcodes: str, references: list[Reference]) -> bytes:
        """Turns offsets into references, since they move when variables do. Gives `nearby`."""
        relocated, in_doubt = {reference.at for reference in references}, set()
        words = memoryview(code).cast("Q")
        for found in _READS_BANK.finditer(_merged(code, _BANK_COLUMNS)):
            number, bank = found.start(), found[0][0]
            at, opcode = 16 * number, opcodes[number]
            if bank not in self._banks or at in relocated or opcode in op.NOT_CONSTANT:
                continue
            shift = 37 if opcode == op.LOAD_UNIFORM_CONSTANT else 38
            offset = words[2 * number] >> shift & 0xFFFF
            words[2 * number] ^= offset << shift
            if opcode in op.INDEXED and code[at + 3] != _ZERO_REGISTER and not offset:
                is_address = bank == _ADDRESSES and opcode == op.LOAD_CONSTANT
                known = _take_constant(code, opcodes, number) if is_address else None
                if known is None:
                    in_doubt.add(bank)  # The register may hold an index, or the whole offset.
                offset = known or 0
            if (bank, offset) not in self._constants:
                self._constants[bank, offset] = self._constant(bank, offset)
            if target := self._constants[bank, offset]:
                references.append(Reference(at, *target))
            else:
                references.append(Reference(at, Extent(f"bank {bank}"), offset))
                in_doubt.add(bank)
        return b"".join(self._all_data[bank] for bank in sorted(in_doubt))

    def _constant(self, bank: int, offset: int) -> tuple[Extent, int] | None:
        if bank == _VARIABLES:
            place = self.objects.at(self._banks[bank], offset)
            return (place, offset - place.start) if place.name else None
        # An address may be read in two halves.
        slot = self._slots.get(offset - offset % 8)
        return (slot.target, 8 * slot.offset + offset % 8) if slot else None

    @cached_property
    def _slots(self) -> dict[int, Reference]:
        bank = self._banks.get(_ADDRESSES)
        return {r.at: r for r in self._relocations(self.objects.whole(bank))} if bank else {}

    @cached_property
    def _all_data(self) -> dict[int, bytes]:
        """By bank, a digest of all that it holds or points to, whatever the order."""
        found = {}
        for bank, index in self._banks.items():
            places = self.objects.symbols_in(index) or [self.objects.whole(index)]
            if bank == _ADDRESSES:
                places = [slot.target for slot in self._slots.values()]
            pieces = map(self.objects.data_piece, places)
            found[bank] = digest(*sorted(piece.digest + piece.nearby for piece in pieces))
        return found


def _take_constant(code: bytearray, opcodes: str, number: int) -> int | None:
    """Blanks and gives the number that was moved into an instruction's index register, if one was.

    That is how the addresses of `printf` and `assert` are read.
    """
    register, earlier = code[16 * number + 3], number
    while (earlier := opcodes.rfind(op.MOVE_IMMEDIATE, max(number - _LOOK_BACK, 0), earlier)) >= 0:
        at = 16 * earlier
        if code[at + 2] == register:
            value = int.from_bytes(code[at + 4 : at + 8], "little")
            code[at + 4 : at + 8] = bytes(4)
            return value
    return None


@cache
def _classes(notable: frozenset[str]) -> tuple[frozenset[str], frozenset[str]]:
    uses = frozenset(op.CLASSES[each] for each in notable if each in op.CLASSES)
    return uses, frozenset(f"{ord(each):03x}" for each in notable if each not in op.CLASSES)


def _steps(code: bytearray, opcodes: str, references: list[Reference]) -> Iterator[Step]:
    for found in op.NOT_PLAIN.finditer(opcodes):
        opcode, at = found[0], 16 * found.start()
        if code[at + 1] >> 4 == _NEVER:
            continue  # On sm_70 every kernel starts with such an instruction.
        if code[at + 1] >> 4 != _ALWAYS:
            yield Step.BRANCH
        if opcode == op.BRANCH:
            # Bit 81 is the sign of the distance, and a branch backwards is a loop.
            yield Step.WORK if code[at + 10] & 2 else Step.BRANCH
        elif opcode in op.CALLS:
            imports = [r for r in references if r.at <= at and not r.target.section]
            callee = max(imports).target.name if imports else ""
            yield step_of_call(callee)
        else:
            yield {op.EXIT: Step.EXIT, op.TRAP: Step.TRAP}.get(opcode, Step.WORK)
