"""The edits that a release makes. Whether one breaks the program is for the run to say."""

from tests.trials.types.interface import SCALARS, SIGNED, UNSIGNED, Slot, bit_field, name, scalar

OTHER_SIGN = dict(zip([*SIGNED, *UNSIGNED], [*UNSIGNED, *SIGNED], strict=True))


def _members(chance, interface):
    return chance.choice(interface.structs).members


def _one(chance, slots, wanted=lambda slot: True):
    """Raises IndexError if there is none, and then another edit is tried."""
    return chance.choice([slot for slot in slots if not slot.is_reserved and wanted(slot)])


def _is_scalar(slot):
    return slot.type in SCALARS and not slot.width


def _fresh(chance):
    slot = bit_field(chance) if chance.random() < 0.2 else scalar(chance)
    slot.is_new = True
    return slot


def _signature(chance, interface):
    return chance.choice(interface.functions + interface.callbacks)


def _slots(signature):
    return signature.parameters + ([signature.result] if signature.result else [])


def _retype(chance, slot):
    slot.type = chance.choice(
        [k for k in SCALARS if k not in (slot.type, OTHER_SIGN.get(slot.type))]
    )


def _flip_sign(slot):
    slot.type = OTHER_SIGN[slot.type]
    slot.value = f"({slot.type}){slot.value}"


def insert_member(chance, interface):
    members = _members(chance, interface)
    members.insert(chance.randrange(len(members)), _fresh(chance))


def append_member(chance, interface):
    _members(chance, interface).append(_fresh(chance))


def remove_member(chance, interface):
    members = _members(chance, interface)
    members.remove(_one(chance, members, lambda slot: len(members) > 2))


def swap_members(chance, interface):
    members = _members(chance, interface)
    first, second = chance.sample(range(len(members)), 2)
    members[first], members[second] = members[second], members[first]


def retype_member(chance, interface):
    _retype(chance, _one(chance, _members(chance, interface), _is_scalar))


def widen_bit_field(chance, interface):
    _one(chance, _members(chance, interface), lambda slot: slot.width).width += chance.randint(1, 3)


def lengthen_array(chance, interface):
    _one(chance, _members(chance, interface), lambda slot: slot.length).length += 1


def pack(chance, interface):
    chance.choice(interface.structs).packed = True


def rename_member(chance, interface):
    _one(chance, _members(chance, interface)).name = name(chance, "m")


def rename_struct(chance, interface):
    chance.choice(interface.structs).name = name(chance, "s")


def wrap_in_union(chance, interface):
    _one(chance, _members(chance, interface), _is_scalar).in_union = True


def change_sign_of_member(chance, interface):
    members = _members(chance, interface)
    _flip_sign(_one(chance, members, lambda slot: _is_scalar(slot) and slot.type in OTHER_SIGN))


def use_reserve(chance, interface):
    members = _members(chance, interface)
    reserve = chance.choice([slot for slot in members if slot.is_reserved and slot.length > 1])
    reserve.length -= 1
    members.insert(members.index(reserve), Slot(name(chance, "m"), "int", "7", is_new=True))


def insert_enumerator(chance, interface):
    enumerators = chance.choice(interface.enums).enumerators
    enumerators.insert(chance.randrange(1, len(enumerators)), [name(chance, "E"), 0])


def append_enumerator(chance, interface):
    chance.choice(interface.enums).enumerators.append([name(chance, "E"), 0])


def remove_enumerator(chance, interface):
    enumerators = chance.choice(interface.enums).enumerators
    enumerators.remove(chance.choice(enumerators[1:] if len(enumerators) > 2 else []))


def rename_enumerator(chance, interface):
    chance.choice(chance.choice(interface.enums).enumerators)[0] = name(chance, "E")


def add_parameter(chance, interface):
    parameters = _signature(chance, interface).parameters
    parameters.insert(chance.randint(0, len(parameters)), scalar(chance))


def remove_parameter(chance, interface):
    parameters = _signature(chance, interface).parameters
    parameters.remove(_one(chance, parameters, lambda slot: len(parameters) > 1))


def retype_in_signature(chance, interface):
    _retype(chance, _one(chance, _slots(_signature(chance, interface))))


def change_sign_in_signature(chance, interface):
    slots = _slots(_signature(chance, interface))
    _flip_sign(_one(chance, slots, lambda slot: slot.type in OTHER_SIGN))


def add_result(chance, interface):
    chance.choice([f for f in interface.functions if not f.result]).result = scalar(chance)


EDITS = [
    insert_member,
    append_member,
    remove_member,
    swap_members,
    retype_member,
    widen_bit_field,
    lengthen_array,
    pack,
    rename_member,
    rename_struct,
    wrap_in_union,
    change_sign_of_member,
    use_reserve,
    insert_enumerator,
    append_enumerator,
    remove_enumerator,
    rename_enumerator,
    add_parameter,
    remove_parameter,
    retype_in_signature,
    change_sign_in_signature,
    add_result,
]


def apply(chance, interface):
    """One or two edits, whose names it returns."""
    made, wanted = [], chance.choice([1, 1, 2])
    while len(made) < wanted:
        edit = chance.choice(EDITS)
        try:
            edit(chance, interface)
        except IndexError:
            continue
        made.append(edit.__name__)
    return made
