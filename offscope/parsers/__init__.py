"""Bytes to model. `loader` walks and recurses; `formats` is the table of what it can read."""
