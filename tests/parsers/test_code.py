"""The code inside kernels. The answers follow from the sources of `samples/code`."""

import gc
import json
import random
import re
import shutil
import subprocess
from fnmatch import fnmatch
from pathlib import Path

import pytest

import offscope
from offscope import pipeline
from offscope.parsers.code import disassemblers, kernels
from offscope.parsers.code.amdgpu import Amdgpu
from offscope.parsers.host.elf_file import ElfFile
from offscope.parsers.store import Store, every_image
from offscope.parsers.window import Window
from offscope.pipeline import Reader
from tests.support.exercise import exercise
from tests.support.tui_driver import synchronous, tui

CODE = Path(__file__).parents[1] / "samples/code"
EXPECTED = json.loads((CODE / "expected.json").read_text())
RULES = ("kernel.code", "kernel.stub", "kernel.instructions")
OBJDUMP = next(filter(None, disassemblers._objdumps()), None)
needs_nvdisasm = pytest.mark.skipif(
    not any(disassemblers._nvdisasms()), reason="nvdisasm is not installed: pip install '.[sass]'"
)


def pair(name):
    return (CODE / name).with_stem("base"), CODE / name


def images_of(path):
    store = Store(every_image)
    build = Reader(store=store).read(str(path))
    return [(image, store.data(image)) for file in build.files for image in file.images]


def new_objdump():
    said = OBJDUMP and subprocess.run([OBJDUMP, "--version"], capture_output=True, text=True).stdout
    if not said or int(re.search(r"version (\d+)", said)[1]) < 19:
        pytest.skip("llvm-objdump 19 or later is not installed")
    return OBJDUMP


@pytest.mark.parametrize("name", EXPECTED["pairs"])
def test_sample_pair(diff, run, name):
    expected, (old, new) = EXPECTED["pairs"][name], pair(name)
    changed, result = expected["changed"], diff(old, new)
    found = {c["subject"]: sorted(c["scope"].split(", ")) for c in result.changes("kernel.code")}
    assert found == {kernel: change["targets"] for kernel, change in changed.items()}
    stubs = {c["subject"]: c["new"] for c in result.changes("kernel.stub")}
    assert stubs == {k: change["becomes"] for k, change in changed.items() if "becomes" in change}
    classes = {(c["subject"], c["old"], c["new"]) for c in result.changes("kernel.instructions")}
    wanted = {(k, None, each) for k, change in changed.items() for each in change.get("gained", ())}
    wanted |= {(k, each[:4] if each == "wide_load" else each, None) for k, c in changed.items() for each in c.get("lost", ())}  # fmt: skip
    if "wide load" in expected.get("note", ""):
        wanted.add(("matmul", "wide", None))
    assert classes == wanted
    assert {c["old"]: c["new"] for c in result.changes("kernel.renamed")} == expected.get(
        "renamed", {}
    )
    assert result.status == 0

    run("snapshot", old, "-o", "old.json")
    run("snapshot", new, "-o", "new.json")
    for sides in (("old.json", new), ("old.json", "new.json")):
        again = diff(*sides)
        assert [f["message"] for f in again.findings(*RULES)] == [
            f["message"] for f in result.findings(*RULES)
        ]


@pytest.mark.parametrize("path", sorted((CODE / "shapes").iterdir()), ids=lambda path: path.name)
def test_shapes(run, path):
    stubs = {"calls only": ("assert", "print"), "exits or traps": ("exit or trap",)}
    for kernel in run("snapshot", path, "-o", "-").json["files"][0]["images"][0]["kernels"]:
        [shape] = [s for glob, s in EXPECTED["shapes"].items() if fnmatch(kernel["name"], glob)]
        if shape.startswith(("has ", "real")):
            assert "stub" not in kernel
            assert shape == "real" or shape[4:] in kernel["body"]["uses"]
        else:
            assert kernel["stub"] in stubs.get(shape, (shape,))
        assert "unknown" not in kernel["body"]


@pytest.mark.parametrize(
    ("name", "grade"),
    [
        ("cuda/constant.fatbin", "same opcodes, different operands"),
        ("hip/table.hipfb", "different constant data"),
        ("spirv/spill.spv", "longer by a tenth or more"),
        ("cuda/sync.fatbin", "shorter by a tenth or more"),
        ("hip/trap.hipfb", "it became a stub, or ceased to be one"),
    ],
)
def test_grades(diff, name, grade):
    [finding] = diff(*pair(name)).findings("kernel.code")
    assert finding["message"].endswith(grade)


def with_other_stall_count(write):
    path = CODE / "shapes/sm_89.cubin"
    raw = bytearray(path.read_bytes())
    raw[ElfFile(Window(bytes(raw))).section(".text.real_check").offset + 13] ^= 2
    return path, write("other.cubin", bytes(raw))


def test_scheduling_only(diff, write):
    [finding] = diff(*with_other_stall_count(write)).findings("kernel.code")
    assert finding["message"].endswith("different scheduling")
    assert [change["subject"] for change in finding["changes"]] == ["real_check"]


@needs_nvdisasm
def test_a_listing_that_hides_the_change_says_so(run, write):
    out = run("code", *with_other_stall_count(write), "--kernel", "real_check").out
    assert "which a listing hides" in out


def test_same_code_is_a_line_of_the_summary(run):
    out = run("diff", *pair("cuda/lines.fatbin")).out
    assert "all 10 kernels have the same code" in out
    assert "kernel.code" not in out


def test_an_unknown_opcode_is_not_compared(run, write):
    raw = (CODE / "spirv/base.spv").read_bytes()
    store = raw.rindex(b"\x3e\0\x05\0")
    new = write("new.spv", raw[:store] + b"\xfe\x7f" + raw[store + 2 :])
    out = run("diff", CODE / "spirv/base.spv", new).out
    assert "not compared: SPIR-V's grammar has no opcode 32766" in " ".join(out.split())
    assert "the same code" not in out


def test_an_older_snapshot_is_skipped_with_a_note(diff, run, write):
    old, new = pair("cuda/trap.fatbin")
    document = run("inspect", "--json", old).json
    document["records"].remove("code")
    result = diff(write("old.json", json.dumps(document)), new)
    assert not result.findings(*RULES)
    assert any("code was not compared" in note for note in result.json["notes"])


def test_builds_that_were_loaded_earlier_are_walked():
    comparison = offscope.compare(*map(offscope.load, pair("spirv/helper.spv")))
    [finding] = [finding for finding in comparison.findings if finding.rule == "kernel.code"]
    assert (finding.changes[0].subject, finding.message.partition(": ")[2]) == (
        "caller",
        "same opcodes, different operands",
    )


def test_a_diff_walks_only_modules_whose_quick_digest_differs(diff, write, monkeypatch):
    raw = (CODE / "spirv/base.spv").read_bytes()
    monkeypatch.setattr(kernels, "bodies", lambda *_: pytest.fail("it was walked"))
    result = diff(CODE / "spirv/base.spv", write("new.spv", raw.replace(b"helper", b"yelper")))
    assert result.rules == {"image.code"}


def test_a_diff_walks_only_the_sass_of_kernels_whose_fingerprint_differs(diff, monkeypatch):
    walked, bodies = set(), kernels.bodies

    def noted(image, data, names):
        walked.update(names if image.format == "cubin" else ())
        return bodies(image, data, names)

    monkeypatch.setattr(kernels, "bodies", noted)
    assert "kernel.code" in diff(*pair("cuda/constant.fatbin")).rules
    assert "scale" in walked
    assert len(walked) < len(images_of(CODE / "cuda/base.fatbin")[0][0].kernels)


def test_kernels_with_equal_fingerprints_have_equal_bodies():
    seen = {}
    for path in (*CODE.glob("cuda/*"), *CODE.glob("shapes/*.cubin")):
        for image, data in images_of(path):
            marked = {k.name: k.fingerprint for k in image.kernels if k.fingerprint}
            for name, body in kernels.bodies(image, data, marked).items():
                assert seen.setdefault((image.target, marked[name]), body) == body
    assert len(seen) > 30


def test_stubs_make_runs_say_partly(run):
    answers = run("runs", CODE / "cuda/trap.fatbin", "--gpu", "A100", "--gpu", "H100", "--json")
    assert [(a["verdict"], a.get("missing")) for a in answers.json["answers"]] == [
        ("partly", 1),
        ("native", None),
    ]
    assert answers.status == 0


@pytest.mark.slow
@pytest.mark.parametrize("name", ["cuda/base.fatbin", "hip/base.hipfb", "spirv/base.spv"])
def test_damaged_code_is_never_a_traceback(write, name):
    chance = random.Random(name)
    for image, data in images_of(CODE / name):
        whole = offscope.load(write("a", data.copy()))
        for _ in range(40):
            raw = bytearray(data.copy())
            for _ in range(4):
                raw[chance.randrange(64, len(raw))] = chance.choice(
                    (0, 1, 255, chance.randrange(256))
                )
            report = exercise(write("b", bytes(raw)), whole)
            assert report.rulings or report.gaps or raw == data.copy(), image.target


def test_amdgpu_instructions_start_where_llvm_says(write):
    for image, data in images_of(CODE / "hip/spill.hipfb"):
        command = [new_objdump(), "-d", write("image", data.copy())]
        text = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        starts = [int(address, 16) for address in re.findall(r"// ([0-9A-F]+):", text)]
        code = Amdgpu(ElfFile(data), image.target)
        for kernel in image.kernels:
            place = code.root(kernel.name)
            first = code.objects.elf.sections[place.section].address + place.start
            assert code.piece(place).length == sum(
                first <= at < first + place.size for at in starts
            )


def marked(out):
    return [" ".join(line.split()) for line in out.splitlines() if line[:1] in "~+-" and line]


@pytest.mark.parametrize(
    ("name", "target", "old", "new"),
    [
        ("cuda/helper.fatbin", "compute_90", "0f40400000", "0f40A00000"),
        ("spirv/helper.spv", "spir64", "3.0", "5.0"),
        pytest.param("cuda/helper.fatbin", "sm_80", ", 3", ", 5", marks=needs_nvdisasm),
        ("hip/helper.hipfb", "gfx90a", "0x40400000", "0x40a00000"),
    ],
)
def test_a_change_in_a_callee_is_the_one_marked_line(run, name, target, old, new):
    if target == "gfx90a":
        new_objdump()
    [line] = marked(run("code", *pair(name), "--kernel", "caller", "--target", target).out)
    left, right = line.split("|")
    assert (old in left, new in right) == (True, True)


def test_renumbering_marks_nothing(run):
    out = run(
        "code", *pair("cuda/order.fatbin"), "--kernel", "*", "--target", "compute*", "--all"
    ).out
    assert (out.count("the same code"), marked(out)) == (10, [])


def test_without_a_disassembler(run, monkeypatch):
    monkeypatch.setattr(shutil, "which", lambda *_, **__: None)
    out = run("code", *pair("cuda/tensor.fatbin"), "--kernel", "matmul", "--target", "sm_80").out
    assert "no longer uses tensor cores" in out
    assert "offscope[sass]" in out
    assert "llvm-objdump" in run("code", CODE / "hip/base.hipfb", "--kernel", "matmul").out


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (("--kernel", "garded"), "Did you mean guarded"),
        (("--kernel", "scale", "--target", "sm_75"), "only for compute_90, sm_80, sm_90"),
    ],
)
@pytest.mark.parametrize("command", [("code",), ("extract", "-o", "out")])
def test_nothing_matches(run, command, options, said):
    result = run(*command, CODE / "cuda/base.fatbin", *options)
    assert (result.status, said in result.err, Path("out").exists()) == (2, True, False)


def test_extract_one_kernel_for_one_target(run, write):
    build = write("build", {"a": CODE / "cuda/base.fatbin", "b": CODE / "shapes/sm_89.cubin"})
    assert run("extract", build, "--kernel", "mat*", "--target", "sm_8?", "-o", "out").status == 0
    assert [path.name[5:10] for path in Path("out").iterdir()] == ["sm_80"]


@synchronous
async def test_the_tui_opens_at_the_change_without_the_files(write):
    old, new = (write(path.name, path) for path in pair("spirv/helper.spv"))
    async with tui(old, new, size=(120, 30)) as screen:
        old.unlink()
        new.unlink()
        await screen.choose("same opcodes, different operands")
        await screen.press("v")
        code = screen.app.screen.code
        assert screen.shows("changed: same opcodes, different operands", "1 differ")
        line = code.lines[code.cursor]
        assert [t.text for t in (*line.old, *line.new) if t.differs] == ["3.0", "5.0"]
        await screen.press("slash")
        await screen.type("store")
        await screen.press("enter n")
        assert code.lines[code.cursor].new[0].text == "Store"
        await screen.press("escape n")
        assert code.lines[code.cursor] is line
        await screen.press("escape")
        assert screen.app.screen is screen.app.main


@pytest.mark.corpus
@pytest.mark.parametrize(
    ("old", "new", "changed"),
    [
        ("torchvision-0.22.0-linux.whl", "torchvision-0.22.1-linux.whl", 0),
        ("nvjpeg-12.3.5-linux.whl", "nvjpeg-12.4.0-linux.whl", 547),
    ],
)
def test_real_pairs(diff, corpus, old, new, changed):
    """Counted by kernel and target, as a prototype that shares no code with offscope did."""
    changes = diff(corpus(old), corpus(new)).changes("kernel.code")
    assert sum(len(change["scope"].split(", ")) for change in changes) == changed


def test_a_new_stub_is_no_change_in_resources(diff):
    assert {"kernel.stub", "kernel.resources"} & diff(*pair("hip/trap11.hipfb")).rules == {
        "kernel.stub"
    }


@pytest.mark.parametrize("name", ["cuda/base.so", "hip/base.so", "sycl/base.so", "sycl/aot.so"])
def test_an_image_is_freed_though_the_collector_is_off(name):
    """With a cycle that holds each image, a torch wheel takes 5 GB."""

    def read_and_decode():
        store = Store()
        return pipeline.with_bodies(
            pipeline.Reader(store=store).read(str(CODE.parent / name)), store
        )

    read_and_decode()  # Importing a module leaves cycles of its own.
    gc.collect()
    gc.disable()
    try:
        before = sum(isinstance(each, Window) for each in gc.get_objects())
        build = read_and_decode()
        assert build.files[0].images
        assert sum(isinstance(each, Window) for each in gc.get_objects()) == before
    finally:
        gc.enable()
