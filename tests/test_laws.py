"""What holds for every input."""

import json
import random
import struct
from functools import cache
from pathlib import Path

import jsonschema
import pytest

import offscope
from offscope import snapshot
from offscope.parsers.limits import zstd
from offscope.views.comparison import comparison
from offscope.views.wording import verdict
from tests.support import builders, samples
from tests.support.exercise import exercise_build, read_with_bytes
from tests.support.spread import spread

every_pair = pytest.mark.parametrize(("old", "new"), samples.PAIRS, ids=samples.label)
SMALL_INPUTS = [p for p in samples.INPUTS if "9000" not in p.name and p.suffix != ".xz"]
# Text that is cut between lines is a shorter text, and a thin archive's members are elsewhere.
BINARIES = [
    p for p in samples.INPUTS if b"\0" in p.read_bytes()[:64] and p.suffix not in (".log", ".xz")
]
BINARIES += [
    p
    for p in samples.INPUTS
    if p.suffix in (".a", ".lib", ".ar") and p not in BINARIES and p.name != "thin.a"
]


def every(paths, quick_one_in):
    return pytest.mark.parametrize("path", spread(paths, quick_one_in), ids=samples.label)


@cache
def loaded(path):
    """A build is frozen, so the laws can share one reading of each sample."""
    return offscope.load(path)


@cache
def validator(name):
    schema = json.loads((Path(offscope.__file__).parent / f"schemas/{name}.json").read_text())
    return jsonschema.Draft202012Validator(schema)


@every(samples.INPUTS, quick_one_in=3)
def test_a_file_equals_itself_and_its_snapshot(path):
    build = loaded(path)
    assert offscope.compare(build, offscope.load(path)).findings == ()
    assert offscope.compare(snapshot.parse("s", snapshot.dump(build)), build).findings == ()


@every(SMALL_INPUTS, quick_one_in=3)
def test_inspect_fits_its_schema(run, path):
    validator("inspect").validate(run("inspect", "--json", path).json)
    assert path.name in run("inspect", "--all", path).out


@every_pair
def test_a_snapshot_finds_what_its_build_finds(diff, run, old, new):
    live = diff(old, new).json
    validator("diff").validate(live)
    run("snapshot", old, "-o", saved := Path("old.json"))
    validator("inspect").validate(json.loads(saved.read_text()))
    # Only the builds themselves can show that their bytes differ.
    notes = [note for note in live.pop("notes", []) if "only in parts that" not in note]
    from_snapshot = diff(saved, new).json
    assert from_snapshot.pop("notes", []) == notes
    assert from_snapshot | {"old": live["old"]} == live


@every_pair
def test_swapping_the_sides_swaps_added_and_removed(diff, old, new):
    def subjects(result, side):
        rules = (
            *samples.PRESENCE,
            "kernel.added",
            "kernel.removed",
            "kernel.target-lost",
            "target.added",
            "target.removed",
            "postlink.run-added",
            "postlink.run-removed",
        )
        return sorted(
            change["subject"] for change in result.changes(*rules) if change[side] is None
        )

    forward, backward = diff(old, new), diff(new, old)
    assert (subjects(forward, "old"), subjects(forward, "new")) == (
        subjects(backward, "new"),
        subjects(backward, "old"),
    )


@every(BINARIES, quick_one_in=6)
def test_a_cut_binary_is_a_gap(write, path):
    """Unless all that was cut off is padding, or a whole one of several concatenated containers."""
    content, whole = path.read_bytes(), loaded(path)
    for length in random.Random(path.name).sample(range(len(content)), 12):
        result = offscope.compare(whole, write(path.name, content[:length]))
        assert result.outcome == "incomplete" or not content[length:].strip(b"\0"), length
        assert not [f.rule for f in result.findings if f.rule.endswith((".removed", "-lost"))], (
            length
        )


@every(SMALL_INPUTS, quick_one_in=6)
def test_damage_gives_gaps_not_tracebacks(write, path):
    content, whole, chance = path.read_bytes(), loaded(path), random.Random(path.name)
    fields = [0, 1, 0x7F, 0xFF, 0xFFFF, 0x7FFFFFFF, 0xFFFFFFFF, len(content), 2**64 - 1]
    for _ in range(8):
        damaged = bytearray(content)
        for _ in range(chance.choice([1, 4, 32])):
            width = chance.choice([1, 2, 4, 8])
            at = (
                chance.randrange(min(len(content), chance.choice([128, 1024, len(content)])))
                // width
                * width
            )
            damaged[at : at + width] = struct.pack("<Q", chance.choice(fields))[:width]
        build, store = read_with_bytes(write(path.name, bytes(damaged)))
        report = exercise_build(build, store, whole)
        files, result = build.files, comparison(report)
        assert result.outcome == "incomplete" or not any(file.gaps for file in files)
        if damaged != content and build.single and (files[0].facts.type or files[0].images):
            assert "no change" not in verdict.outcome(report)
        if not any(file.whole("file") for file in files):
            assert result.findings == ()
        assert unchanged_rows_with_findings(report) == []


def unchanged_rows_with_findings(report):
    """The public form has no rows, so this alone looks at the engine's own records."""
    rows = (row for ruling in report.rulings for hit in ruling.hits for row in hit.rows)
    return [row for row in rows if row.mark == " "]


def gaps(path):
    return [(gap.reason, gap.detail) for file in offscope.load(path).files for gap in file.gaps]


def test_nested_containers_end(write):
    content = builders.spirv("k")
    for _ in range(20):
        content = builders.offload_binary((content, {}))
    assert [reason for reason, _ in gaps(write("a", content))] == ["limit"]


def test_a_compressed_image_that_states_a_huge_size(write):
    frame = b"\x28\xb5\x2f\xfd\xc0\x00" + struct.pack("<Q", 1 << 40) + b"\x01\0\0"
    [(reason, detail)] = gaps(write("a", builders.offload_binary((frame, {}))))
    assert (reason, "--max-size" in detail) == ("limit", True)


def test_a_compressed_image_that_states_no_size(run, write):
    packer = zstd.ZstdCompressor()
    frame = packer.compress(bytes(40 << 20)) + packer.flush()
    assert (
        "more than 1.0 MiB"
        in run("inspect", "--max-size", "1M", write("a", builders.offload_binary((frame, {})))).err
    )


def test_overlapping_entries_do_not_multiply_the_work(write):
    payload, count = builders.spirv("k") + bytes(1 << 20), 20_000
    start = 32 + count * 30
    table = b"".join(
        struct.pack("<QQQ", start, len(payload) - 4 * n, 6) + b"hip-sm" for n in range(count)
    )
    build = offscope.load(
        write("a", b"__CLANG_OFFLOAD_BUNDLE__" + struct.pack("<Q", count) + table + payload)
    )
    assert (len(build.files[0].images) < 50, build.files[0].gaps[-1].reason) == (True, "limit")


def test_a_name_without_end(write):
    assert [reason for reason, _ in gaps(write("a.dll", builders.dll("x" * 70_000)))] == ["limit"]
