"""Container images that umoci, skopeo and buildah wrote. `images/truth.txt` has what each did when run."""

import gzip
import json
import os
import tarfile
import tempfile
from pathlib import Path

import pytest

from tests.support.builders import tar_of
from tests.support.installing import FITTING, MISFITTING, SITE, put, said, venv, verdicts

HERE = Path(__file__).parent / "images"
TRUTH = dict(line.split(": ", 1) for line in (HERE / "truth.txt").read_text().splitlines())


@pytest.fixture(autouse=True)
def _images(tmp_path):
    with tarfile.open(HERE / "images.tar.xz") as archive:
        files = {own.name: archive.extractfile(own).read() for own in archive if own.isfile()}
    put(tmp_path, files)


def docker_archive(*layers):
    names = [f"{number:064x}.tar" for number in range(len(layers))]
    manifest = json.dumps([{"Config": "c.json", "Layers": names}]).encode()
    members = dict(zip(names, map(tar_of, layers), strict=True))
    return tar_of(members | {"c.json": b"{}", "manifest.json": manifest})


@pytest.mark.parametrize(("image", "outcome"), TRUTH.items())
def test_the_verdict_is_what_the_loader_said(run, image, outcome):
    result = run("check", image, "--json")
    if outcome == "runs":
        assert (result.status, verdicts(result)) == (0, [])
    elif "undefined symbol" in outcome:
        assert (verdicts(result), result.subjects()) == (["consumer.broken breaking"], ["k_free"])
    else:
        # A library that the system lacks is a warning, since it may be mounted.
        assert (verdicts(result), result.subjects()) == (["consumer.broken warning"], ["libk.so.1"])


@pytest.mark.parametrize("image", ["docker.tar", "oci.tar", "buildah.tar", "zstd", "docker.tar.gz"])
def test_each_way_of_saving_an_image(run, tmp_path, image):
    put(tmp_path, {"docker.tar.gz": gzip.compress((tmp_path / "docker.tar").read_bytes())})
    result = run("check", image)
    assert result.status == 1
    assert "out of LD_LIBRARY_PATH, which is set by the image's configuration" in said(result)
    assert run("diff", "library-path", image, "--json").findings() == []


def test_a_diff_leads_with_what_newly_fails(run):
    result = run("diff", "upgraded", "system", "--json")
    assert (result.status, result.findings()[0]["rule"]) == (1, "consumer.broken")
    assert run("diff", "system", "upgraded").status == 0


def test_a_snapshot_stands_for_an_image(run):
    assert run("snapshot", "upgraded", "-o", "good.json").status == 0
    assert run("diff", "good.json", "upgraded", "--json").findings() == []
    assert "k_free" in run("diff", "good.json", "system", "--json").subjects("consumer.broken")


def test_a_layout_of_several_images_is_a_gap(run):
    result = run("check", "two-images")
    assert (result.status, "it holds 2 images" in result.err) == (2, True)


@pytest.mark.parametrize("damage", ["a layer is gone", "a layer is cut", "the archive is cut"])
def test_a_damaged_image_is_a_gap(run, tmp_path, damage):
    image, layer = (
        "upgraded",
        max((tmp_path / "upgraded/blobs/sha256").iterdir(), key=os.path.getsize),
    )
    if damage == "a layer is gone":
        layer.unlink()
    elif damage == "a layer is cut":
        os.truncate(layer, 300)
    else:
        os.truncate(image := "docker.tar", os.path.getsize("docker.tar") // 2)
    result = run("check", image)
    assert (result.status, image in result.err) == (2, True)


def test_two_environments_of_one_image_do_not_meet(run, tmp_path):
    root = tmp_path / "root"
    venv(root / "opt/good")
    venv(root / "opt/bad", MISFITTING)
    files = (path for path in root.rglob("*") if path.is_file())
    layer = {path.relative_to(root).as_posix(): path.read_bytes() for path in files}
    put(tmp_path, {"k.tar": docker_archive(layer)})
    [change] = run("check", "k.tar", "--json").changes()
    assert change["file"] == f"opt/bad/{SITE}/attn/_core.abi3.so"


def test_nothing_is_written_outside_the_temporary_folder(run, tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch/deep").mkdir(parents=True)
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    first = {"out": str(tmp_path), "../../libup.so": FITTING, f"{tmp_path}/libabs.so": FITTING}
    put(tmp_path, {"k.tar": docker_archive(first, {"out/libthrough.so": FITTING})})
    before = set(tmp_path.rglob("*"))
    assert "3 native modules" in run("check", "k.tar").out
    assert set(tmp_path.rglob("*")) == before
