"""Containers of device images, and the scanners that find them in host files."""
