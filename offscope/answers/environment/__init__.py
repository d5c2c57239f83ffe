"""An environment as one Python process: which imports fail, and which packages are at fault."""
