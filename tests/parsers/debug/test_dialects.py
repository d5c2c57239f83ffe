"""One source in every dialect of DWARF. The layouts are those that shapes.c asserts."""

import pytest

from offscope.answers.types.layout import Layouts
from offscope.answers.types.spelling import prototype
from tests.support.types import members, table_of

FILES = members("dialects")
WIDE = [
    *(f"{compiler}-{version}.so" for compiler in ("gcc", "clang") for version in (2, 3, 4, 5)),
    *"type-units-4.so type-units-5.so dwarf64.so lto.so big-endian.so object.o mingw.dll".split(),
    *"zlib.so zlib-gnu.so zstd.so".split(),
]
NARROW = ["32-bit.so", "arm.so", "mingw-32.dll"]
SEPARATE = [
    "build-id/libshapes.so",
    "link/libshapes.so",
    "mingw-link/shapes.dll",
    "dwz/libshapes.so",
    "dsym/libshapes.dylib",
]
DRAW = "int {}(canvas_t canvas, const struct shape *shape, double scale, ...)"


def beside(name):
    folder = name.partition("/")[0] + "/"
    return {path: data for path, data in FILES.items() if path.startswith(folder) and path != name}


def declarations(table):
    return {key: prototype(table, index, key) for key, index in table.exports.items()}


@pytest.mark.parametrize("name", WIDE + NARROW + SEPARATE)
def test_signatures_and_layouts(name):
    table, pointer = table_of(FILES[name], beside(name)), 32 if name in NARROW else 64
    assert declarations(table).items() >= {
        ("shapes_canvas", "canvas_t shapes_canvas(void)"),
        ("shapes_default", "struct shape shapes_default"),
        ("shapes_draw", DRAW.format("shapes_draw")),
    }
    layouts = Layouts(table)
    shape = layouts.composite(table.exports["shapes_default"])
    assert (shape.size, shape.file) == (32 + pointer // 4, "shapes.h")
    assert {field.name: (field.offset, layouts.bits(field)) for field in layouts.fields(shape)} == {
        "filled": (0, 1),
        "depth": (1, 7),
        "colour": (8, 20),
        "origin": (32, 64),
        "sides": (96, 96),
        "radius": (192, 32),
        "corners": (192, 32),
        "kind": (224, 32),
        "draw": (256, pointer),
        "next": (256 + pointer, pointer),
    }
    kind, point, canvas = (table.types[layouts.by_name[n][0]] for n in ("kind", "point", "canvas"))
    assert kind.values == (("NONE", -1), ("CIRCLE", 0), ("SQUARE", 200))
    assert (point.size, canvas.file) == (8, "shapes.c")


@pytest.mark.parametrize("name", ["gcc-5.so", "clang-5.so", "arm.so", "mingw.dll", "mingw-32.dll"])
def test_an_alias_has_the_type_of_what_is_at_its_address(name):
    assert declarations(table_of(FILES[name]))["shapes_paint"] == DRAW.format("shapes_paint")


def test_the_table_does_not_depend_on_the_dialect():
    names = ["gcc-2.so", "gcc-5.so", "type-units-4.so", "dwarf64.so", "lto.so", "zstd.so"]
    first, *others = (table_of(FILES[name]) for name in names)
    assert others == [first] * len(others)


@pytest.mark.parametrize(
    ("name", "why"),
    [
        ("g1.so", "lines only"),
        ("line-tables.so", "lines only"),
        ("split.so", "split"),
        ("stripped.so", "stripped"),
        ("link/libshapes.so", "separate"),
        ("dwz/libshapes.so", "separate"),
    ],
)
def test_why_a_module_has_no_types(name, why):
    table = table_of(FILES[name])
    assert (table.absent, table.exports) == (why, {})


def test_why_some_exports_have_no_types():
    table = table_of(FILES["mixed.so"])
    assert table.untyped == {"shapes_plain": "undescribed", "shapes_terse": "lines only"}
    assert len(table.exports) == 4


def test_the_debug_file_of_another_build_is_not_taken_for_its_name():
    impostor = {"libshapes.debug": FILES["build-id/other-name.debug"]}
    assert table_of(FILES["link/libshapes.so"], impostor).absent == "separate"


def test_a_consumer_has_its_imports_and_what_it_holds():
    table = table_of(members("pairs")["member-inserted/use"], as_consumer=True)
    assert prototype(table, table.uses.imports["get"], "get") == "int get(const struct box *)"
    assert [table.types[index].name for index in table.uses.held] == ["box"]
