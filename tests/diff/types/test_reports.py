"""What a user of `diff`, `check` and `snapshot` is told about types."""

import json
from pathlib import Path

import pytest

import offscope
from offscope.diff.types.changes import Kind, TypeDifference
from offscope.parsers.debug import inputs
from offscope.views.wording import type_changes
from tests.support.types import file_of, members, unpack

DIALECTS = members("dialects")


@pytest.fixture
def pair(tmp_path):
    """A pair's old library, new library and program."""

    def unpacked(name):
        here = unpack("pairs", f"{name}/", tmp_path / "pairs")
        return here / "old/libcase.so", here / "new/libcase.so", here / "use"

    return unpacked


@pytest.fixture
def dialect(tmp_path):
    return lambda prefix: unpack("dialects", prefix, tmp_path / "dialects")


@pytest.fixture
def decoded(monkeypatch):
    """The names of the files whose debug information is read."""
    names, read = [], inputs.read_types

    def noting(file, *rest):
        names.append(file.name)
        return read(file, *rest)

    monkeypatch.setattr(inputs, "read_types", noting)
    return names


def limits(result):
    return [item["detail"] for item in result.json["not_checked"] if item["part"] == "types"]


def severities(result):
    return [(finding["rule"], finding["severity"]) for finding in result.findings()]


@pytest.mark.parametrize(
    ("first_member", "severity"), [(b"field_mask", "warning"), (b"color_mask", "breaking")]
)
def test_a_mask_of_valid_fields_lets_a_struct_grow(diff, pair, first_member, severity):
    old, new, _ = pair("struct-with-size-field-grew")
    for library in (old, new):
        library.write_bytes(library.read_bytes().replace(b"struct_size", first_member + b"\0"))
    assert severities(diff(old, new)) == [("type.changed", severity)]


def test_a_moved_member_is_said_once_with_its_path(run, diff, pair):
    old, new, _ = pair("member-inserted")
    text = run("diff", old, new).out
    assert "struct box changed: extra added after a" in text
    assert "box: 12 -> 16 bytes; everything after a moved by 4; extra added" in text
    assert "reached through parameter 1 of get" in text
    assert "types were compared for 1 export" in text
    [change] = diff(old, new).changes()
    assert (change["old"]["size"], change["new"]["size"]) == (12, 16)
    assert [(m["name"], m["offset"]) for m in change["old"]["members"]] == [("b", 4), ("c", 8)]
    assert [m["offset"] for m in change["new"]["members"]] == [4, 8, 12]


def test_one_edit_that_moves_three_structs_is_one_finding(diff, pair):
    result = diff(*pair("one-macro-moves-three-structs")[:2])
    [finding] = result.findings()
    assert finding["message"] == "3 structs changed: data added after dispatch"
    assert result.subjects() == ["a", "b", "holder"]


def test_a_signature_is_given_as_two_declarations(diff, pair):
    [change] = diff(*pair("parameter-retyped")[:2]).changes("export.signature")
    assert (change["old"], change["new"]) == ("int half(int x)", "int half(double x)")


def test_a_class_without_a_definition_is_named_as_not_compared(run, diff, pair):
    old, new, program = pair("cxx-interface-that-gcc-leaves-out")
    sentence = "Not compared, for lack of a definition in the debug information: Sink."
    assert limits(diff(old, new)) == [sentence]
    assert sentence in limits(run("check", "--json", new, "--consumer", program))


def test_a_path_does_not_count_this_as_a_parameter(run, pair):
    assert "reached through W::W()" in run("diff", *pair("cxx-class-in-the-source-only")[:2]).out


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("int, void *", "long, void *", "callback parameter 3: int -> long"),
        (
            "void (*)(char, int), ...",
            "void (*)(char, long), ...",
            "callback parameter 3: callback parameter 2: int -> long",
        ),
        ("int, int", "long, long", None),
        ("int", "int, int", None),
    ],
)
def test_two_long_callbacks_are_shown_where_they_differ(old, new, said):
    old, new = (f"int (*)(const char *, struct platform *, {rest})" for rest in (old, new))
    text = type_changes.difference(TypeDifference(Kind.RETYPED, "run", old, new))
    assert text == f"run: {said or f'{old} -> {new}'}"


def test_check_holds_a_consumer_against_its_library(run, pair):
    old, new, driver = pair("handle-of-a-driver")
    result = run("check", "--json", new, "--consumer", driver)
    assert (result.status, severities(result)) == (1, [("consumer.mismatch", "breaking")])
    assert result.findings()[0]["message"] == "use was built with other types than libcase.so"
    assert (
        "1 module has the same types as its library" in run("check", old, "--consumer", driver).out
    )


def test_a_package_is_checked_unasked(run, diff, pair, write):
    old, new, driver = pair("handle-of-a-driver")
    sound = write("sound", {"libcase.so": old, "use": driver})
    mixed = write("mixed", {"libcase.so": new, "use": driver})
    assert run("check", sound).status == 0
    assert run("check", "--json", mixed).subjects("consumer.mismatch") == ["device"]
    assert severities(diff(sound, mixed)) == [
        ("consumer.mismatch", "breaking"),
        ("type.changed", "warning"),
    ]
    assert diff(mixed, mixed).findings() == []
    [change] = diff(sound, mixed).changes("type.changed")
    assert change["detail"].endswith("seen by the old use")


def test_the_modules_of_a_package_lower_no_severity(diff, pair, write):
    old, new, program = pair("unused-function-changed")
    sides = (
        write(name, {"libcase.so": lib, "use": program}) for name, lib in (("a", old), ("b", new))
    )
    assert severities(diff(*sides)) == [("export.signature", "breaking")]


def test_a_stripped_consumer_decides_by_its_imports(diff, pair, write):
    for name, severity in (("member-inserted", "breaking"), ("unused-function-changed", "warning")):
        old, new, program = pair(name)
        stripped = write("use", program.read_bytes().replace(b".debug_info", b".gone_away_"))
        result = diff(old, new, "--consumer", stripped)
        assert [found for _, found in severities(result)] == [severity]
        assert limits(result) == ["No types to compare in use."]


@pytest.mark.parametrize(
    ("name", "policy", "severity"),
    [
        ("handle-of-an-application", 'public = ["dev*"]', "breaking"),
        ("struct-of-a-source-file", 'public = ["*"]', "breaking"),
        ("member-inserted", 'private = ["box"]', "info"),
        ("member-inserted", 'private = ["get"]', "info"),
        ("parameter-retyped", 'private = ["half"]', "info"),
        ("behind-a-void-pointer", 'public = ["box"]', "breaking"),
        ("behind-a-void-pointer", 'public = ["*"]', None),
    ],
)
def test_a_policy_names_types(diff, pair, write, name, policy, severity):
    result = diff(*pair(name)[:2], "--policy", write("policy.toml", policy))
    assert [found for _, found in severities(result)] == ([severity] if severity else [])


def test_accept_takes_a_type_by_its_name(run, pair):
    old, new, _ = pair("member-inserted")
    run("accept", old, new, "--reason", "Nobody uses it yet.")
    assert 'subject = "box"' in Path("offscope.toml").read_text()
    assert run("diff", old, new).status == 0


@pytest.mark.parametrize(
    ("name", "sentence"),
    [
        ("stripped.so", "Types were not compared (no debug information)."),
        ("g1.so", "Types were not compared (built with -g1 or line tables only)."),
        ("32-bit.so", "Types were not compared (the two are for different platforms)."),
        ("split.so", "Types were not compared (split DWARF is not read)."),
        (
            "link/libshapes.so",
            "Types were not compared (the debug file was not found; see --debug).",
        ),
    ],
)
def test_why_types_were_not_compared(diff, dialect, name, sentence):
    assert limits(diff(dialect("gcc-5.so"), dialect(name))) == [sentence]


def test_each_reason_has_its_count(diff, dialect):
    assert limits(diff(dialect("mixed.so"), dialect("mixed.so"))) == [
        "Types were compared for 4 exports, and not for 2 "
        "(for 1, built with -g1 or line tables only; for 1, not in the debug information)."
    ]


@pytest.mark.parametrize("folder", ["build-id/", "link/", "mingw-link/", "dwz/", "dsym/"])
def test_a_debug_file_in_the_input_is_found(diff, dialect, folder):
    result = diff(dialect(folder), dialect(folder))
    assert (result.status, limits(result)) == (0, [])


@pytest.mark.parametrize(
    ("module", "debug"),
    [
        ("build-id/libshapes.so", "build-id/other-name.debug"),
        ("build-id/libshapes.so", "libshapes-dbgsym.deb"),
        ("link/libshapes.so", "link/"),
        ("mingw-link/shapes.dll", "mingw-link/shapes.debug"),
        ("dwz/libshapes.so", "dwz/shared.debug"),
        ("dsym/libshapes.dylib", "dsym/libshapes.dylib.dSYM/"),
    ],
)
def test_debug_gives_a_stripped_file_a_typed_baseline(run, diff, dialect, write, module, debug):
    library, given = write("elsewhere/library", DIALECTS[module]), dialect(debug)
    assert limits(diff(library, library)) != []
    assert run("snapshot", library, "--debug", given, "-o", "typed.json").status == 0
    assert limits(diff("typed.json", library, "--debug", given)) == []
    assert limits(diff("typed.json", "typed.json")) == []


@pytest.mark.parametrize("module", ["link/libshapes.so", "dsym/libshapes.dylib"])
def test_a_debug_file_beside_a_lone_file_is_found(diff, dialect, module):
    dialect(module.partition("/")[0])
    assert limits(diff(dialect(module), dialect(module))) == []


@pytest.mark.parametrize(
    ("debug", "cause"),
    [
        ("absent", "no such file"),
        ("stripped.so", "holds no file with debug information"),
        ("link/libshapes.debug", "no debug file there belongs"),
    ],
)
def test_a_useless_debug_path_is_a_gap(run, dialect, debug, cause):
    library = dialect("build-id/libshapes.so")
    result = run("diff", library, library, "--debug", dialect(debug))
    assert result.status == 2
    assert f"{Path(debug).name}: " in result.err
    assert cause in result.err


def test_damaged_debug_information_is_a_gap(run, diff, dialect, write):
    data = bytearray(DIALECTS["gcc-5.so"])
    info = next(s for s in file_of(bytes(data)).sections if s.name == ".debug_info")
    data[info.offset + 12 : info.offset + 20] = b"\x7f" * 8
    result = diff(dialect("gcc-5.so"), write("damaged.so", bytes(data)))
    [gap] = result.json["gaps"]
    assert (result.status, gap["part"], gap["file"]) == (2, "types", "damaged.so")
    assert run("snapshot", "damaged.so", "-o", "baseline.json").status == 2
    assert not Path("baseline.json").exists()


def test_a_snapshot_without_types_skips_them_with_a_note(run, diff, pair, write):
    old, new, _ = pair("member-inserted")
    run("snapshot", old, "-o", "old.json")
    document = json.loads(Path("old.json").read_text())
    del document["files"][0]["types"]
    result = diff(write("older.json", json.dumps(document)), new)
    assert (result.status, result.findings()) == (0, [])
    assert "Types were not compared: the snapshot" in result.json["notes"][0]


def test_a_program_that_begins_to_use_a_library_is_no_snapshot_without_types(diff, pair, write):
    library, _, program = pair("member-inserted")
    old = write("before", {"use": program})
    new = write("after", {"use": program, "libcase.so": library})
    assert not any("snapshot" in note for note in diff(old, new).json["notes"])


def test_a_snapshot_with_a_type_that_holds_itself_is_damaged(run, pair, write):
    old, new, _ = pair("member-inserted")
    run("snapshot", old, "-o", "old.json")
    document = json.loads(Path("old.json").read_text())
    types = document["files"][0]["types"]["types"]
    index = next(index for index, found in enumerate(types) if found[0] == "composite")
    types[index][5][0][1] = index
    result = run("diff", write("edited.json", json.dumps(document)), new)
    assert (result.status, "holds itself" in result.err) == (2, True)


def test_snapshots_of_one_source_have_the_same_types(run, dialect):
    for name in ("gcc-2.so", "lto.so"):
        run("snapshot", dialect(name), "-o", f"{name}.json")
    first, second = (Path(f"{n}.json").read_text() for n in ("gcc-2.so", "lto.so"))
    assert first.partition('"types"')[2] == second.partition('"types"')[2] != ""


def test_debug_sections_are_read_only_when_needed_and_once(run, pair, write, decoded):
    library, _, program = pair("member-inserted")
    run("inspect", library)
    run("check", library)
    run("diff", *(write(name, {"use": program}) for name in "ab"))
    assert decoded == []
    run("diff", library, write("copy/libcase.so", library))
    assert decoded == ["libcase.so"]


def test_a_loaded_build_keeps_its_types_when_its_file_is_replaced(pair):
    old, new, _ = pair("member-inserted")
    before = offscope.load(old)
    old.write_bytes(new.read_bytes())
    assert [f.rule for f in offscope.compare(before, old).findings] == ["type.changed"]
