"""The gate as release reviewers use it: on real releases, in a pull request, and against a baseline."""

import difflib
import json
import os
import random
import tarfile
import tomllib
from pathlib import Path

import jsonschema
import pytest

import offscope
from offscope import snapshot
from offscope.answers import sizes
from offscope.views.reports import sarif
from tests.support.builders import SAMPLES, dll, tar_of, zip_of
from tests.support.records import function, gpu, image, saved, so

DEMO = [Path(offscope.__file__).parent / "demo" / name for name in ("tinycl-1.0", "tinycl-2.0")]
RELEASES = tomllib.loads((Path(__file__).parents[1] / "corpus/releases.toml").read_text())[
    "release"
]
NOISE = random.Random(0).randbytes(40_000)


def nvcc(name, build):
    return f"_ZN43_GLOBAL__N__{build * 8}_6_nms_cu_4d27c49f_1769{len(name)}{name}Ev"


@pytest.mark.corpus
@pytest.mark.parametrize("release", RELEASES, ids=lambda release: release["new"])
def test_release(run, corpus, tmp_path, release):
    old, new = corpus(release["old"]), corpus(release["new"])
    result = run(
        "diff", old, new, "--report", "markdown=comment.md", "--report", "json=report.json"
    )
    report, comment = (
        json.loads(Path("report.json").read_text()),
        Path("comment.md").read_text("utf-8"),
    )
    allowed = {"not incomplete": ("passed", "failed")}.get(
        release["outcome"], (release["outcome"],)
    )
    assert report["outcome"] in allowed
    assert [name for name in release.get("names", []) if name not in result.out] == []
    assert "consumer.broken" not in {finding["rule"] for finding in report["findings"]}
    assert len(result.out.splitlines()) <= 30
    assert len(comment.partition("<details>")[0].splitlines()) + 2 <= 30
    assert len(comment.encode()) < 8000 or report["outcome"] != "passed"


@pytest.mark.corpus
@pytest.mark.parametrize("name", ["torch-2.8.0-linux.whl", "nvidia-cublas-13.1.1.3-linux.whl"])
def test_these_are_not_said_to_fail_on_an_h100(run, corpus, name):
    result = run("runs", corpus(name), "--gpu", "H100", "--driver", "580.178.04", "--json")
    assert (result.status, len(result.json["answers"]) > 1) == (0, True)


@pytest.mark.corpus
def test_a_patch_that_changed_nothing(run, diff, corpus):
    old, new = (corpus(f"torchvision-0.22.{patch}-linux.whl") for patch in (0, 1))
    assert diff(old, new, "--fail-on", "warning").status == 0
    before, after = (run("snapshot", path, "-o", "-").out.splitlines() for path in (old, new))
    changed = [line for line in difflib.unified_diff(before, after, n=0) if line[0] in "+-"]
    assert len(changed) < 150
    assert sum(map(len, changed)) < 150 * 120


def test_hashes_stand_once_in_a_snapshot(write):
    def build(letter):
        names = [nvcc(name, letter) for name in "abcdef"]
        vendored = f"libz.{letter * 8}.so.1"
        module = gpu(image("sm_90", *names), needed=(vendored,))
        return offscope.load(
            write("build.json", saved([so(path=vendored), module, so(*names, path="m.so")]))
        )

    old, new = (snapshot.dump(build(letter)).decode() for letter in "ab")
    assert len(set(new.splitlines()) - set(old.splitlines())) == 2
    assert (
        snapshot.parse("saved", new.encode()).files
        == snapshot.parse("again", snapshot.dump(build("b"))).files
    )
    assert snapshot.parse("saved", new.encode()).files[2].exports[0].name == nvcc("a", "b")
    [file] = snapshot.parse("cut", new.replace('"libz.so.1":', '"other":').encode()).files
    assert "table of hashes lacks 'libz.so.1'" in file.gaps[0].detail


def test_an_accepted_change_is_still_accepted_in_the_next_build(run, diff, write):
    def builds(letter):
        vendored = so(path=f"k.libs/libg-{letter * 8}.so.1", images=(image("sm_90"),))
        old = [gpu(image("sm_90", "k", nvcc("gone", letter))), vendored]
        return write("old.json", saved(old)), write("new.json", saved([gpu("sm_90")]))

    assert run("accept", *builds("a"), "--fail-on", "warning", "--reason", "Fine.").out.startswith(
        "Added 2"
    )
    assert diff(*builds("b"), "--fail-on", "warning").status == 0


@pytest.mark.parametrize("pack", [zip_of, lambda files: tar_of(files, "w:gz")], ids=["zip", "tar"])
def test_sizes_add_up_to_the_package(write, pack):
    path = write("k", pack({"libk.so": (SAMPLES / "cuda/base.so").read_bytes(), "noise": NOISE}))
    shares = sizes.breakdown(offscope.load(path))
    assert (shares.total(), min(shares.values()) >= 0) == (path.stat().st_size, True)
    assert shares["libk.so", "sm_90"] > 0
    assert 30_000 < shares["noise", ""] < 41_000


@pytest.mark.parametrize(("size", "reported"), [(43_000, False), (45_000, True), (35_000, True)])
def test_a_tenth_is_reported(diff, write, size, reported):
    old, new = (write(str(n), zip_of({"noise": (NOISE + NOISE[::-1])[:n]})) for n in (40_000, size))
    assert diff(old, new).subjects("package.size") == (["noise"] if reported else [])


def test_a_limit_on_the_packed_size(run, write):
    path = write("k.whl", zip_of({"noise": NOISE}))
    for limit, status in (("39K", 1), ("0.5M", 0), ("big", 2)):
        write("offscope.toml", f'require = [{{ packed-size = "{limit}" }}]')
        assert run("check", path).status == status


def test_several_reports_from_one_run(run):
    result = run("diff", *DEMO, "--report", "json=a.json", "--report", "junit=a.xml")
    assert (result.status, result.out) == (1, run("diff", *DEMO).out)
    assert Path("a.json").read_text() == run("diff", *DEMO, "--json").out
    assert Path("a.xml").read_text().startswith("<?xml")
    for wrong in (["pdf=a"], ["json"], ["json=b", "--report", "text=b"]):
        assert run("diff", *DEMO, "--report", *wrong).status == 2


def test_a_report_is_written_when_there_is_a_gap(run):
    assert run("diff", DEMO[0], "absent", "--report", "junit=a.xml").status == 2
    assert 'errors="1"' in Path("a.xml").read_text()


def test_a_comment_is_short(run, write):
    def comment(*arguments):
        return run("diff", "--format", "markdown", *arguments).out

    old, new = (
        write(side, {f"m{n}.dll": dll(name=f"{side}{n}.dll") for n in range(40)}) for side in "ab"
    )
    assert (
        len(comment(old, new, "--fail-on", "info").partition("<details>")[0].splitlines()) + 2 <= 30
    )
    many = write("many.dll", dll(*(f"name_{n:040}" for n in range(9000))))
    passing = comment(write("none.dll", dll()), many)
    assert (len(passing.encode()) < 8000, "PASSED" in passing) == (True, True)


def test_sarif_as_github_takes_it(run, write, monkeypatch):
    write("dist/old", {"k.dll": dll(*"abcde")})
    write("dist/new", {"k.dll": dll("f")})
    write("offscope.toml", '[[accept]]\nrule = "export.removed"\nsubject = "a"\nreason = "Fine."')
    monkeypatch.setattr(sarif, "MOST_RESULTS", 4)
    [found] = run("diff", "--format", "sarif", "dist/old", os.path.abspath("dist/new")).json["runs"]
    places = [result["locations"][0] for result in found["results"]]
    assert [place["logicalLocations"][0]["name"] for place in places] == list("bcde")
    assert {place["physicalLocation"]["artifactLocation"]["uri"] for place in places} == {
        "dist/new/k.dll"
    }
    assert len({r["partialFingerprints"]["primaryLocationLineHash"] for r in found["results"]}) == 4
    notices = [n["message"]["text"] for n in found["invocations"][0]["toolExecutionNotifications"]]
    assert [text.split()[0] for text in notices] == ["Accepted:", "The"]


@pytest.mark.corpus
@pytest.mark.parametrize("new", [DEMO[1], "absent"])
def test_sarif_fits_its_schema(run, corpus, new):
    with tarfile.open(corpus("jest-sarif.tgz")) as archive:
        schema = json.load(archive.extractfile("package/lib/schemas/sarif-2.1.0-rtm.5.json"))
    jsonschema.validate(run("diff", "--format", "sarif", DEMO[0], new).json, schema)


def test_the_role_is_named_in_the_finding(diff, write):
    old, new = (saved([so(function("PyInit_m"), *names, path="m.so")]) for names in (["f"], []))
    [finding] = diff(write("old.json", old), write("new.json", new)).findings()
    assert finding["message"] == "1 internal symbol removed from a Python extension"


def test_stale_entries_with_one_subject_count_apart(diff, write):
    entry = '[[accept]]\nrule = "{}"\nsubject = "f"\nreason = "r"\n'
    policy = write("p.toml", entry.format("export.removed") + entry.format("export.changed"))
    library = write("a.dll", dll("f"))
    [finding] = diff(library, library, "--policy", policy).findings()
    assert finding["message"] == "2 policy entries matched nothing"
