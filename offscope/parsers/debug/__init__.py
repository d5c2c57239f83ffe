"""Types from DWARF. `inputs.py` is the way in, and `wanted.py` says whether to take it."""
