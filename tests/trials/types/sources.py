"""An interface as C. Each side checks every value that the other gives it, and exits if one is wrong."""

from tests.trials.types.interface import Enum, Signature, Struct

PRELUDE = """
#include <stdlib.h>
#include <string.h>
#include "lib.h"
#define CHECK(true) if (!(true)) exit(1)
"""


def _declaration(slot):
    if isinstance(slot.type, Signature):
        return f"{slot.type.name}_t {slot.name}"
    kind = slot.type
    if isinstance(kind, Enum | Struct):
        kind = f"{'enum' if isinstance(kind, Enum) else 'struct'} {kind.name}"
    text = f"{kind} {slot.name}"
    if slot.length:
        text += f"[{slot.length}]"
    if slot.width:
        text += f" : {slot.width}"
    return f"union {{ {text}; char {slot.name}_byte; }}" if slot.in_union else text


def _prototype(signature, name):
    result = signature.result.type if signature.result else "void"
    return f"{result} {name}({', '.join(map(_declaration, signature.parameters))})"


def _definition(signature, extra=""):
    checks = "".join(f"CHECK({slot.name} == {slot.value}); " for slot in signature.parameters)
    result = f"return {signature.result.value};" if signature.result else ""
    return f"{_prototype(signature, signature.name)} {{ {extra}{checks}{result} }}"


def _call(signature, callee):
    call = f"{callee}({', '.join(slot.value for slot in signature.parameters)})"
    return f"CHECK({call} == {signature.result.value});" if signature.result else f"{call};"


def _places(struct, prefix, with_new):
    """Each value inside a struct: the expression for it, and its value or its callback."""
    for slot in struct.members:
        place = prefix + slot.name
        if slot.is_reserved or (slot.is_new and not with_new):
            continue
        if isinstance(slot.type, Struct):
            yield from _places(slot.type, f"{place}.", with_new)
        elif isinstance(slot.type, Signature):
            yield place, slot.type
        elif isinstance(slot.type, Enum):
            yield place, slot.type.enumerators[-1 if slot.is_new else 0][0]
        elif slot.length:
            length = slot.length if with_new else slot.used_length
            yield from ((f"{place}[{index}]", f"{slot.value} + {index}") for index in range(length))
        else:
            yield place, slot.value


def _writing(struct, prefix, callbacks):
    lines = []
    for place, value in _places(struct, prefix, with_new=True):
        if not isinstance(value, Signature):
            lines.append(f"{place} = {value};")
        elif callbacks:
            lines.append(f"{place} = {value.name};")
    return " ".join(lines)


def _checking(struct, prefix, callbacks):
    lines = []
    for place, value in _places(struct, prefix, with_new=False):
        if not isinstance(value, Signature):
            lines.append(f"CHECK({place} == {value});")
        elif callbacks:
            lines.append(_call(value, place))
    return " ".join(lines)


def _struct_functions(struct):
    """The library's functions for one struct: each prototype with its body."""
    kind, key = f"struct {struct.name}", struct.key
    yield f"void check_{key}(const {kind} *p)", _checking(struct, "p->", callbacks=True)
    writing = _writing(struct, "p->", callbacks=False)
    yield f"void fill_{key}({kind} *p)", f"memset(p, 0, sizeof *p); {writing}"
    if struct.by_value:
        yield f"void take_{key}({kind} v)", f"check_{key}(&v);"
        yield f"{kind} give_{key}(void)", f"{kind} v; fill_{key}(&v); return v;"


def header(interface):
    lines = []
    for enum in interface.enums:
        names = [name for name, _ in enum.enumerators]
        if enum.has_count:
            names.append(f"{enum.name}_COUNT")
        lines.append(f"enum {enum.name} {{ {', '.join(names)} }};")
        lines.append(f"int number_{enum.name}(enum {enum.name});")
    lines += [f"typedef {_prototype(each, f'(*{each.name}_t)')};" for each in interface.callbacks]
    for struct in interface.structs:
        members = "".join(f"  {_declaration(slot)};\n" for slot in struct.members)
        packed = " __attribute__((packed))" if struct.packed else ""
        lines.append(f"struct {struct.name} {{\n{members}}}{packed};")
        lines += [f"{prototype};" for prototype, _ in _struct_functions(struct)]
    lines += [f"{_prototype(each, each.name)};" for each in interface.functions]
    return "\n".join(lines) + "\n"


def library(interface):
    lines = [PRELUDE, *map(_definition, interface.functions)]
    for enum in interface.enums:
        cases = "".join(f"if (e == {name}) return {number}; " for name, number in enum.enumerators)
        lines.append(f"int number_{enum.name}(enum {enum.name} e) {{ {cases}return 0; }}")
    for struct in interface.structs:
        lines += [f"{prototype} {{ {body} }}" for prototype, body in _struct_functions(struct)]
    return "\n".join(lines) + "\n"


def _using(struct):
    """The struct is followed by bytes that the library must leave alone."""
    yield f"{{ struct {{ struct {struct.name} v; char guard[64]; }} box;"
    yield f"memset(&box, 0x55, sizeof box); {_writing(struct, 'box.v.', callbacks=True)}"
    values = [value for _, value in _places(struct, "", with_new=False)]
    callbacks = sum(isinstance(value, Signature) for value in values)
    yield f"calls = 0; check_{struct.key}(&box.v); CHECK(calls == {callbacks});"
    if struct.by_value:
        yield f"take_{struct.key}(box.v);"
    yield f"memset(&box, 0x55, sizeof box); fill_{struct.key}(&box.v);"
    yield _checking(struct, "box.v.", callbacks=False)
    if struct.by_value:
        yield f"box.v = give_{struct.key}(); {_checking(struct, 'box.v.', callbacks=False)}"
    yield "for (int i = 0; i < 64; i++) CHECK(box.guard[i] == 0x55); }"


def program(interface):
    lines = [PRELUDE, "static int calls;"]
    lines += [f"static {_definition(each, 'calls++; ')}" for each in interface.callbacks]
    lines.append("int main(void) {")
    lines += [_call(function, function.name) for function in interface.functions]
    for enum in interface.enums:
        lines += [f"CHECK(number_{enum.name}({name}) == {n});" for name, n in enum.enumerators]
    for struct in interface.structs:
        lines += _using(struct)
    return "\n".join([*lines, "return 0; }\n"])
