"""A C interface in which every member, parameter and enumerator has a value that both sides expect."""

from dataclasses import dataclass, field

SIGNED = {"signed char": 8, "short": 16, "int": 32, "long long": 64}
UNSIGNED = {"unsigned char": 8, "unsigned short": 16, "unsigned": 32, "unsigned long long": 64}
SCALARS = [*SIGNED, *UNSIGNED, "float", "double"]


@dataclass(eq=False)
class Slot:
    """A member, a parameter or a result."""

    name: str
    type: object  # a scalar's name, an Enum, a Struct, or the Signature of a callback
    value: str = ""
    length: int = 0
    width: int = 0
    is_new: bool = False  # The library writes a new member, but never reads it.
    used_length: int = 0  # as much of an array as the old program knows
    in_union: bool = False

    @property
    def is_reserved(self):
        return self.name.startswith("reserved")


@dataclass(eq=False)
class Enum:
    name: str
    enumerators: list  # of [name, the number by which the library recognises it]
    has_count: bool


@dataclass(eq=False)
class Signature:
    name: str
    result: Slot | None
    parameters: list


@dataclass(eq=False)
class Struct:
    key: str  # which names its functions, and stays when the tag changes
    name: str
    members: list
    by_value: bool
    packed: bool = False


@dataclass
class Interface:
    enums: list = field(default_factory=list)
    callbacks: list = field(default_factory=list)
    structs: list = field(default_factory=list)
    functions: list = field(default_factory=list)


def name(chance, prefix):
    return f"{prefix}{chance.getrandbits(32):x}"


def scalar(chance, kind=None):
    """Its value needs every bit of the type, so that another width or class shows."""
    kind = kind or chance.choice(SCALARS)
    if kind in SIGNED:
        quarter = 1 << SIGNED[kind] - 2
        value = f"{-quarter - chance.randrange(1, quarter // 2)}LL"
    elif kind in UNSIGNED:
        quarter = 1 << UNSIGNED[kind] - 2
        value = f"{3 * quarter + chance.randrange(quarter // 2)}ULL"
    else:
        value = f"{chance.randrange(1000)}.5" if kind == "float" else f"{chance.randrange(1000)}.1"
    return Slot(name(chance, "m"), kind, value)


def bit_field(chance):
    width = chance.randint(2, 12)
    return Slot(
        name(chance, "m"), "unsigned", f"{(1 << width) - chance.randint(1, 2)}", width=width
    )


def member(chance, interface):
    roll = chance.random()
    if roll < 0.1 and interface.structs:
        return Slot(name(chance, "m"), chance.choice(interface.structs))
    if roll < 0.2:
        return Slot(name(chance, "m"), chance.choice(interface.enums))
    if roll < 0.3:
        return Slot(name(chance, "m"), chance.choice(interface.callbacks))
    if roll < 0.45:
        return bit_field(chance)
    found = scalar(chance)
    if roll < 0.6:
        found.length = found.used_length = chance.randint(2, 5)
    return found


def signature(chance):
    result = scalar(chance) if chance.random() < 0.7 else None
    return Signature(
        name(chance, "f"), result, [scalar(chance) for _ in range(chance.randint(1, 7))]
    )


def invent(chance):
    found = Interface()
    for _ in range(2):
        enumerators = [[name(chance, "E"), number] for number in range(1, chance.randint(3, 6))]
        found.enums.append(Enum(name(chance, "e"), enumerators, chance.random() < 0.5))
    found.callbacks.append(signature(chance))
    found.functions += [signature(chance) for _ in range(3)]
    for _ in range(3):
        members = [member(chance, found) for _ in range(chance.randint(2, 7))]
        if chance.random() < 0.3:
            members.insert(chance.randint(1, len(members)), Slot("reserved", "int", length=3))
        tag = name(chance, "s")
        found.structs.append(Struct(tag, tag, members, by_value=chance.random() < 0.4))
    # A callback that no struct has would be no part of the interface.
    found.structs[-1].members.append(Slot(name(chance, "m"), found.callbacks[0]))
    return found
