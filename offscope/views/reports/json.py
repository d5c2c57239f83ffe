"""JSON as every report writes it, and the document of `inspect`. The schemas are in `offscope/schemas`."""

import msgspec

from offscope import snapshot
from offscope.answers.linking import LinkInputs
from offscope.model import Build, Value
from offscope.names.demangle import readable, readable_kernel


def render(document: Value) -> bytes:
    return msgspec.json.format(snapshot.to_json(document), indent=2) + b"\n"


def inspection(build: Build, inputs: LinkInputs | None = None) -> bytes:
    from offscope.answers import export_model, sizes
    from offscope.views.wording.export_model import evidence

    document = snapshot.describe(build)
    for row, file in zip(document["files"], build.files, strict=True):
        kernels = (kernel for image in row["images"] for kernel in image["kernels"])
        for items, read in ((row["exports"], readable), (kernels, readable_kernel)):
            for item in items:
                if "name" in item and (text := read(item["name"])) != item["name"]:
                    item["display"] = text
        if file.images and build.packed:
            row["packed_by_use"] = {
                use or "rest": size for use, size in sizes.shares_of(file).items()
            }
        if inputs and inputs.files and file.is_module:
            leaked = {
                export.bare: name for export, name in inputs.leaks(file, file.exports).items()
            }
            for item in row["exports"]:
                if origin := inputs.definitions.get(item.get("name", "")):
                    item["origin"] = str(origin)
                if item.get("name") in leaked:
                    item["leaked_from"] = leaked[item["name"]]
        if file.exports:
            row["export_groups"] = export_model.group_counts(file.exports)
        if model := export_model.model_of(file):
            row["export_model"] = {
                "model": model.name,
                "evidence": "inferred",
                "basis": evidence(model),
            }
    return render(document)
