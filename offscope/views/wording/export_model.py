"""What in an export table points to the way in which it was made."""

from offscope.answers.export_model import AUTO, EXPLICIT, MARKED, Model, Sign
from offscope.names.text import listed

# What a DLL exports under each model.
EXPORTED = {
    AUTO: "everything",
    MARKED: "only what is marked dllexport",
    EXPLICIT: "by ordinals from a .def file",
}


def evidence(model: Model) -> str:
    match model.sign:
        case Sign.UNNAMED_EXPORTS:
            return f"{model.count:,} have no name"
        case Sign.ORDINAL_GAPS:
            return "the ordinals have gaps"
        case Sign.ORDINALS_OUT_OF_ORDER:
            return "the ordinals do not follow name order"
        case Sign.MSVC:
            return "the MSVC tool chain exports nothing unasked"
        case Sign.LEAKS:
            return f"it exports symbols of {' and '.join(model.names)}"
        case Sign.STANDARD_INLINES:
            return f"it exports {model.count:,} of the C++ library's inline functions"
        case Sign.NO_CXX_EXPORTED:
            return "it holds C++ code, and exports none of it"
        case Sign.FEW_FAMILIES:
            return f"all names are like {', '.join(model.names)}"
        case Sign.VARIABLES_AND_FAMILIES:
            return f"variables and {model.count} families of names, not only an API"
        case Sign.FAMILIES_WENT:
            return f"the names in {listed(model.names)} were removed, and those in {listed(model.stayed)} stayed"
        case Sign.FAMILIES_CAME:
            return f"the names in {listed(model.names)} were added, and none was removed"
