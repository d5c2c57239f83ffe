"""Types from DWARF. `read.py` is the way in; nothing here is imported for a stripped file."""
