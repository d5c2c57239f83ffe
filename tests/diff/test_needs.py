"""What `offscope export-list` lists, on builds made of records."""

import pytest
from msgspec.structs import replace

from offscope.model import Export, Import
from tests.support.host_records import object_file
from tests.support.records import coff, function, pe, saved, so


def user(*imports, needed=("libk.so",), path="d.so"):
    return so(path=path, imports=tuple(map(Import, imports)), needed=needed)


@pytest.fixture
def export_list(run, write):
    def invoke(library, consumers=(), inputs=(), keep=(), form="list"):
        arguments = [write("library.json", saved(library)), "--format", form]
        # The snapshot of a lone consumer goes by its own name, so it is named like its file.
        for file in consumers:
            arguments += ["--consumer", write(f"consumers/{file.path}", saved(file))]
        for file in inputs:
            arguments += ["--link-input", write(f"inputs/{file.path}", saved(file))]
        for glob in keep:
            arguments += ["--keep", glob]
        return run("export-list", *arguments)

    return invoke


def test_an_elf_import_that_only_the_link_inputs_define_is_listed(export_list):
    def names(*consumers, keep=()):
        inputs = [object_file(defines=["hidden", "unused"])]
        return export_list(so("f"), consumers, inputs, keep).out.split()

    assert names(user("f", "hidden", "printf")) == ["f", "hidden"]
    assert names(user("f"), user("hidden", needed=(), path="e.so")) == ["f"]
    assert names(user("f"), keep=["un*"]) == ["f", "unused"]


def test_an_elf_import_that_another_library_supplies_is_not_listed(export_list):
    consumers = [user("f", "g", needed=("libk.so", "libg.so")), so("g", path="libg.so")]
    assert export_list(so("f"), consumers, [object_file(defines=["g"])]).out.split() == ["f"]


def test_an_elf_import_that_is_missing_is_listed_and_raises_no_doubt(export_list):
    assert export_list(so("f"), [user("f", "g")]) == (0, "f\ng\n", "")


def test_an_ordinal_is_listed_if_any_consumer_imports_by_it(export_list):
    by_name, by_number = Import("f", "k.dll"), Import(None, "k.dll", ordinal=1)
    for imports, line in (((by_number, by_name), "f @1"), ((by_name, by_name), "f")):
        consumers = [pe(path=f"d{n}.dll", imports=(item,)) for n, item in enumerate(imports)]
        assert export_list(pe("f"), consumers, form="def").out == f"EXPORTS\n{line}\n"


def test_the_library_says_what_is_a_variable(export_list):
    library = pe(Export("v", kind="data", ordinal=1))
    result = export_list(library, [object_file("v")], [object_file(defines=["v"])], form="def")
    assert result.out == "EXPORTS\nv DATA\n"


def test_in_a_folder_the_list_is_for_the_library_that_is_used(export_list):
    library, driver = so("f", "g"), user("f")
    build = [library, replace(library, path="libk.so.1", copy_of="libk.so"), coff("f"), driver]
    assert export_list(build, [driver]).out == "f\n"
    two_libraries = [library, so(function("h"), path="libh.so")]
    assert export_list(two_libraries, [driver]).out == "f\n"
    refused = export_list(two_libraries, keep=["f"])
    assert (refused.status, refused.out, "give one library" in refused.err) == (2, "", True)


def test_what_nobody_supplies_is_expected_of_the_library_that_supplies_most(export_list):
    build = [pe("k_a", "k_b"), pe("x", "y", "z", path="x.dll")]
    result = export_list(build, [object_file("k_a", "k_c")])
    assert (result.out.split(), "k.dll lacks 1 name" in result.err) == (["k_a", "k_c"], True)


def test_it_says_what_the_list_leaves_out(export_list):
    said = export_list(so("f", "api", "_init"), [user("f")]).err
    assert "leaves out 1 export that no consumer needs: api." in " ".join(said.split())
