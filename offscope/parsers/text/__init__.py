"""Text inputs: build logs, compiler lists and stand-ins for binaries."""
