"""Ways to break a consumer without removing an export. Answers: samples/loader/README.md."""

import pytest

from tests.support.builders import SAMPLES, device_code, tar_of

HERE = SAMPLES / "loader"
FG, PROGRAM = HERE / "a-fg.so", ("--consumer", HERE / "program.elf")


def verdicts(result):
    return [(finding["rule"], finding["severity"]) for finding in result.findings()]


def test_a_symbol_that_moved_to_a_library_that_is_not_loaded(diff, write):
    old = write("old", {"liba.so.1": FG, "libb.so.1": HERE / "b-empty.so"})
    new = write("new", {"liba.so.1": HERE / "a-g.so", "libb.so.1": HERE / "b-f.so"})
    assert diff(old, new, *PROGRAM).subjects("consumer.broken") == ["f"]


def test_a_version_that_old_consumers_do_not_get(diff, run, write):
    assert diff(FG, HERE / "a-late.so", *PROGRAM).subjects("consumer.broken") == ["f"]
    assert diff(FG, HERE / "a-late.so").status == 1
    write("offscope.toml", 'require = [{ exports = ["f", "f@V2", "g"] }]')
    assert run("check", "--json", HERE / "a-late.so").subjects("policy.required") == ["f"]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("a-runpath.so", "a-fg.so", [("dependency.changed", "warning")]),
        ("a-end.so", "a-fg.so", [("export.removed", "breaking")]),
        (
            "msvc1.obj",
            "msvc2.obj",
            [("export.removed-weak", "warning"), ("export.generated", "info")],
        ),
        ("noname1.lib", "noname2.lib", [("export.changed", "breaking")]),
    ],
)
def test_files(diff, old, new, expected):
    assert verdicts(diff(HERE / old, HERE / new)) == expected


def test_a_library_that_became_a_program(diff):
    assert "type" in diff(FG, HERE / "program.elf").subjects("file.identity")


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (
            {"liba.so.1.0": FG, "liba.so.1": "liba.so.1.0"},
            {"liba.so.1.0": FG},
            [("file.removed", "breaking")],
        ),
        ({"liba.so.1": FG, "liba.so": "liba.so.1"}, {"liba.so.1": FG}, [("file.removed", "info")]),
        (
            {"a/liba.so.1": FG, "b/liba.so.1": HERE / "a-g.so"},
            {"a/liba.so.1": FG},
            [("file.removed", "breaking")],
        ),
        ({"lib/liba.so.1": FG}, {"debug/liba.so.1": FG}, [("file.changed", "info")]),
        (
            {"libk.so.1": HERE / "nameless.so"},
            {"libk.so.2": HERE / "nameless.so"},
            [("file.identity", "warning")],
        ),
        ({"libk.so.1.0": HERE / "nameless.so"}, {"libk.so.1.1": HERE / "nameless.so"}, []),
    ],
)
def test_names_and_places(diff, write, old, new, expected):
    packed = (
        tar_of(
            {
                name: item if isinstance(item, str) else item.read_bytes()
                for name, item in side.items()
            }
        )
        for side in (old, new)
    )
    found = verdicts(diff(*(write(n, content) for n, content in zip("ab", packed, strict=True))))
    assert [verdict for verdict in found if verdict[0] != "package.size"] == expected


def test_newer_ptx_that_strands_the_gpus_between(diff, write):
    old, new = (
        write(ptx, device_code({"sm_80": ["k"], ptx: ["k"]}))
        for ptx in ("compute_80", "compute_120")
    )
    result = diff(old, new)
    assert (result.status, result.changes("target.removed")[0]["detail"]) == (
        1,
        "Jetson (Orin, Thor), Hopper (H100, H200), Blackwell (B200, B300), Rubin",
    )
