"""What a package says of itself is read in full."""

import json

from offscope.model import Requirement
from offscope.parsers.packages.metadata import packages_of
from offscope.parsers.window import Window


def package(texts):
    (found,) = packages_of({path: Window(text.encode()) for path, text in texts.items()}, "input")
    return found


def wheel(*lines):
    metadata = "\n".join(["Name: My_Lib", "Version: 1.2", *lines])
    return package({"a.dist-info/WHEEL": "Tag: py3-none-any", "a.dist-info/METADATA": metadata})


def test_a_wheel():
    found = wheel(
        "Requires-Python: >=3.9",
        "Requires-Dist: CUDA_Toolkit[cublas] (==12.8) ; sys_platform=='linux'",
        "Requires-Dist: pytest; extra == 'Test' or 'dev' == extra",
    )
    assert (found.name, found.version, found.requires_python) == ("my-lib", "1.2", ">=3.9")
    assert found.requirements[0] == Requirement(
        "cuda-toolkit", "==12.8", 'sys_platform == "linux"', with_extras=("cublas",)
    )
    assert [(r.name, r.extra) for r in found.requirements[1:]] == [
        ("pytest", "dev"),
        ("pytest", "test"),
    ]
    assert found.requires == ("cuda-toolkit",)


def test_a_requirement_that_is_not_valid_is_kept_as_written():
    found = wheel("Requires-Dist: torch (>=1.8.*); extra == 'gpu'", "Requires-Dist: !")
    assert found.requirements == (Requirement("torch", ">=1.8.*", "extra == 'gpu'", "gpu"),)


def test_a_conda_package():
    index = {"name": "pocl", "version": "7.0", "depends": ["__glibc >=2.17,<3.0.a0", "ocl-icd"]}
    found = package({"info/index.json": json.dumps(index)})
    assert (found.name, found.version, found.glibc) == ("pocl", "7.0", "2.17")
    assert found.requirements == (Requirement("__glibc", ">=2.17,<3.0.a0"), Requirement("ocl-icd"))


def test_a_debian_package():
    control = "Package: libk1\nVersion: 1:2.0-1\nDepends: libc6 (>= 2.34),\n a:any | b (<< 2)\n"
    found = package({"DEBIAN/control": control})
    assert (found.name, found.version, found.requires) == ("libk1", "1:2.0-1", ("a", "b", "libc6"))
    assert found.requirements == (
        Requirement("libc6", ">= 2.34"),
        Requirement("a", alternatives=("b",)),
        Requirement("b", "<< 2", alternatives=("a",)),
    )
