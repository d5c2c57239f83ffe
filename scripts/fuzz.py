"""Fuzz the parsers with atheris, starting from the samples. Needs `pip install atheris`.

Usage: python scripts/fuzz.py WORK_FOLDER [libFuzzer flags, such as -max_total_time=900]

A fault's input is left in WORK_FOLDER. Mend its kind, then make it a test.
"""

import importlib
import pkgutil
import sys
from pathlib import Path

import atheris

sys.path.insert(0, str(Path(__file__).parents[1]))

with atheris.instrument_imports(
    include=["offscope.parsers", "offscope.snapshot", "offscope.names"]
):
    import offscope.parsers
    from offscope import snapshot

    for module in pkgutil.walk_packages(offscope.parsers.__path__, "offscope.parsers."):
        importlib.import_module(module.name)

from offscope.parsers.store import Store, every_image
from offscope.pipeline import Reader
from tests.support import builders, samples
from tests.support.exercise import exercise

LARGEST = 66_000


def seed(folder: Path) -> None:
    small = {path.name: path.read_bytes() for path in samples.INPUTS if path.stat().st_size < 2500}
    members = dict(list(small.items())[:3])
    made = [
        builders.zip_of(members),
        builders.tar_of(members | {"link": "a"}),
        builders.tar_of(members, "w:gz"),
    ]
    made.append(builders.archive({"debian-binary": b"2.0\n", "data.tar": made[1]}))
    made.append(snapshot.dump(offscope.load(builders.SAMPLES / "sycl/wrapped.o")))
    # Packed, an image would take no change that leaves it an image.
    for name in ("cuda/message.fatbin", "hip/base.hipfb"):
        build = Reader(store=(store := Store(every_image))).read(
            str(builders.SAMPLES / "code" / name)
        )
        made += [store.packed(image).unpacked().copy() for image in build.files[0].images]
    made += [
        b'EXPORTS\nf @1 NONAME\n"g" = k.h DATA\n',
        b"V1 { global: f; local: *; };\nV2 { g; } V1;",
    ]
    for number, content in enumerate([*made, *(path.read_bytes() for path in samples.INPUTS)]):
        if len(content) <= LARGEST:
            (folder / f"seed-{number}").write_bytes(content)


def main(work: Path, flags: list[str]) -> None:
    (corpus := work / "corpus").mkdir(parents=True, exist_ok=True)
    seed(corpus)
    other = offscope.load(builders.SAMPLES / "sycl/wrapped.o")

    def one(content: bytes) -> None:
        (path := work / "input").write_bytes(content)
        exercise(path, other)

    limits = [
        f"-max_len={LARGEST}",
        "-timeout=10",
        "-rss_limit_mb=2048",
        f"-artifact_prefix={work}/",
    ]
    atheris.Setup([sys.argv[0], str(corpus), *limits, *flags], one)
    atheris.Fuzz()


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
