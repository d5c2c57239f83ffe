"""Bytes to model. `inputs` makes a build of a path; `formats` is the table of what it can read."""
