"""The instructions inside a kernel: a digest of them, their classes, stubs, and listings."""
