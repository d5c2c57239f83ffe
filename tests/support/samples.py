"""Expected values from independent tools, and the terms in which they are given."""

import hashlib
import json
from pathlib import Path

from tests.support.builders import SAMPLES

_CORPUS = Path(__file__).parents[1] / "corpus"
TRUTH = json.loads((_CORPUS / "truth.json").read_text())
DEVICES = json.loads((_CORPUS / "devices.json").read_text())
SAMPLE_TRUTH = json.loads((SAMPLES / "exports/truth.json").read_text())
LOGS = json.loads((SAMPLES / "logs/expected.json").read_text())
PRESENCE = (
    "export.removed",
    "export.removed-weak",
    "export.added",
    "export.leaked",
    "export.generated",
)

_NOT_INPUTS = (
    ".md",
    ".sh",
    ".py",
    ".c",
    ".cpp",
    ".cu",
    ".cl",
    ".h",
    ".hip",
    ".def",
    ".map",
    ".json",
    ".toml",
    ".txt",
    ".spvasm",
)
INPUTS = sorted(
    path
    for path in SAMPLES.rglob("*")
    if path.is_file() and path.suffix not in (*_NOT_INPUTS, ".pyc")
)

_FAMILIES = {
    "sycl/base.so": "rebuilt.so kernels.so fp64.so split.so options.so compressed.so newdriver.so lld-stripped.so wrapped.o aot.so props.so split.dll after.syclfb demo.syclbin fat-old.o",
    "cuda/base.so": "arch-dropped.so ptx-dropped.so renamed.so heavier.so zstd.so rdc.o suffixes.fatbin",
    "hip/base.so": "arch-dropped.so renamed.so heavier.so ccob3-zstd.so clang19.so base.dll rdc.a",
    "openmp/base.so": "arch-dropped.so extra.so clang19.so mixed.so",
    "opencl/unlinked.bc": "linked.bc fast-math.bc typed64.bc native64.spv",
    "opencl/three-devices.ar": "tgllp.zebin tgllp.patchtokens",
    "opencl/pocl3.poclbin": "pocl7.poclbin",
    "sycl/before.syclfb": "after.syclfb v2.offload",
    "odd/data-size-old.so": "data-size-new.so name-bytes.so version-marker-new.so thin.a",
    "properties/before.properties": "after.properties",
}
PAIRS = [
    (SAMPLES / old, (SAMPLES / old).with_name(new))
    for old, names in _FAMILIES.items()
    for new in names.split()
]
PAIRS += [
    (SAMPLES / "exports" / p["old"], SAMPLES / "exports" / p["new"])
    for p in SAMPLE_TRUTH["pairs"].values()
]
PAIRS += [(SAMPLES / "logs" / p["before"], SAMPLES / "logs" / p["after"]) for p in LOGS["pairs"]]


def label(path):
    return path.relative_to(SAMPLES).as_posix()


def digest(items):
    return hashlib.sha256(
        b"".join(line + b"\n" for line in sorted({i.encode() for i in items}))
    ).hexdigest()


def key(export):
    if "name" not in export:
        return f"#{export['ordinal']}"
    return f"{export['name']}@{export['version']}" if "version" in export else export["name"]


def check_exports(file, truth):
    exports = file["exports"]
    assert file["gaps"] == []
    assert len(exports) == truth["exports"]
    assert digest(map(key, exports)) == truth["exports_sha256"]
    counts = {
        "ordinal_only": sum("name" not in e for e in exports),
        "forwarders": sum("forwarder" in e for e in exports),
        "versioned": sum("version" in e for e in exports),
        "non_default": sum(e.get("default") is False for e in exports),
        "weak": sum(e.get("binding") == "weak" for e in exports),
        "unique": sum(e.get("binding") == "unique" for e in exports),
    }
    assert {name: counts[name] for name in counts if name in truth} == {
        name: truth[name] for name in counts if name in truth
    }


def check_pair(result, truth):
    """Every key that went or came is in some finding, unless it moved with its version."""
    changes = result.changes(*PRESENCE)
    changes = [change for change in changes if "scope" not in change]
    removed = [change["subject"] for change in changes if change["new"] is None]
    added = [change["subject"] for change in changes if change["old"] is None]
    across_formats = not {"ordinal_changed", "bind_changed"} & truth.keys()
    moved = sum(change["count"] for change in result.changes("export.version-moved"))
    versioned = sum(
        str(c["new"]).startswith(f"{c['old']}@") for c in result.changes("export.changed")
    )
    if across_formats:
        assert (len(removed), len(added)) == (truth["names_removed"], truth["names_added"])
    elif moved or versioned:
        assert (len(removed) + moved + versioned, len(added) + moved + versioned) == (
            truth["removed"],
            truth["added"],
        )
    else:
        assert (digest(removed), digest(added)) == (truth["removed_sha256"], truth["added_sha256"])
