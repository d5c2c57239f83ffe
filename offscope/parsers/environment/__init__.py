"""Installed environments and container images: their files, and the packages that own them."""
