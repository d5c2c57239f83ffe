"""What changed between two builds of a GPU or OpenCL library, and whom it will hurt."""

__version__ = "0.1.0"
